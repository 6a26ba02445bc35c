import zlib
from dataclasses import replace

import numpy as np
import pytest

from oido.core.frame import Fault, Frame, FrameDecoder, FrameError
from oido.core.link import LinkError
from oido.core.result import Kind, Reason, Result
from tests.speech import quiet, say

RESULT = Result(Kind.COMMAND, "turn on Küche", Reason.ACCEPTED, 97, 0xA1B2C3D4, "a", "b", 1.5, 1.25)
FRAME = Frame(RESULT, "02:00:00:00:00:ff", latency_ms=410)
# Put together from docs/link.md.
BODY = bytes.fromhex("0200000000ff 00 00 9a01 01 00 61 d4c3b2a1 c05d0000 204e0000")
BODY += "turn on Küche\0a\0b\0".encode()


def as_audio(body, version=1):
    data = b"OIDF" + bytes([version]) + len(body).to_bytes(2, "little") + body
    data += zlib.crc32(data).to_bytes(4, "little")
    bits = np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little")
    return np.append(np.where(bits, 4096, -4096), np.zeros(512)).astype("<i2").tobytes()


def decode(audio, size=320):
    decoder = FrameDecoder()
    for start in range(0, len(audio), size):
        if (outcome := decoder.feed(audio[start : start + size])) is not None:
            return outcome
    return decoder.finish()


def test_the_bytes_are_as_documented():
    assert FRAME.to_audio() == as_audio(BODY)


@pytest.mark.parametrize("size", [1, 7, 320, 100_000])
@pytest.mark.parametrize("leading_samples", [0, 161])
def test_a_frame_is_read_however_it_is_cut(size, leading_samples):
    assert decode(bytes(2 * leading_samples) + FRAME.to_audio(), size) == FRAME


@pytest.mark.parametrize("volume", [0.1, 2, 10])
def test_a_frame_survives_a_change_of_volume(volume):
    samples = np.clip(np.frombuffer(FRAME.to_audio(), "<i2") * float(volume), -32768, 32767)
    assert decode(samples.astype("<i2").tobytes()) == FRAME


@pytest.mark.parametrize("fault", Fault)
def test_faults_and_the_handled_mark_arrive(fault):
    frame = replace(FRAME, fault=fault, handled=True)
    assert decode(frame.to_audio()) == frame


def test_the_longest_result_fits_one_burst_and_loses_only_detail():
    result = replace(RESULT, text="x" * 511, heard="é" * 250, nearest="y" * 511)
    audio = Frame(result).to_audio()
    assert len(audio) <= 16_384
    assert decode(audio).result == replace(result, heard="é" * 79, nearest="y" * 159)


def test_fields_of_a_later_release_are_ignored():
    assert decode(as_audio(BODY + b"more")) == FRAME


def test_another_version_is_refused():
    with pytest.raises(LinkError, match="link version 2"):
        decode(as_audio(BODY, version=2))


def test_no_damaged_frame_becomes_text():
    samples = np.frombuffer(FRAME.to_audio(), "<i2")
    for index in range(32, len(samples) - 512):
        flipped = samples.copy()
        flipped[index] *= -1
        for damaged in (flipped, samples[:index]):
            with pytest.raises(FrameError):
                decode(damaged.tobytes(), 4096)


@pytest.mark.parametrize("source", ["speech", "quiet", "offset"])
def test_real_audio_is_known_from_its_first_chunk(source):
    samples = {"speech": say("turn on the kitchen light")[4000:], "quiet": quiet(1)}.get(
        source, np.full(160, 4096, np.int16)
    )
    chunk = samples.tobytes()[:320]
    assert FrameDecoder().feed(chunk) == chunk


def test_digital_silence_is_audio_after_two_seconds():
    assert decode(bytes(100_000)) == bytes(64_320)
    assert decode(b"") == b""
