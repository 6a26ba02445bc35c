"""The text frame: a satellite's result, carried in the signs of audio samples (docs/link.md)."""

import struct
from dataclasses import dataclass
from enum import StrEnum

from .link import SAMPLE_RATE, VERSION, LinkError, Reader, check_version, checksum
from .result import Kind, Reason, Result

_MAGIC = b"OIDF"
_HEADER = struct.Struct("<4sBH")
_MAX_BODY_BYTES = 880
_DETAIL_BYTES = 159
_LEVEL = 4096
_MIN_LEVEL = 256
_MAX_LEADING_SAMPLES = 2 * SAMPLE_RATE
_TRAILING_SAMPLES = 512


class FrameError(LinkError):
    """The stream began as a text frame, but can't be trusted."""

    def __init__(self) -> None:
        super().__init__(
            "a satellite's text frame arrived damaged; "
            "set its noise_suppression_level and auto_gain to 0"
        )


class Fault(StrEnum):
    """What kept the device from recognising, in the order of the frame's field."""

    NONE = "none"
    NO_MODEL = "no_model"
    MUTED = "muted"
    BUSY = "busy"
    STOPPED = "stopped"
    AUDIO_LOST = "audio_lost"
    TIMED_OUT = "timed_out"


@dataclass(frozen=True, slots=True)
class Frame:
    result: Result
    mac: str = "00:00:00:00:00:00"
    """The satellite's: lower case, with colons."""
    handled: bool = False
    """The satellite has acted on the text itself."""
    fault: Fault = Fault.NONE
    latency_ms: int = 0
    """From the last word to the result, by the satellite's clock."""

    def to_audio(self) -> bytes:
        """The samples that a satellite would send."""
        result = self.result
        body = struct.pack(
            "<6sBBHBBBIII",
            bytes.fromhex(self.mac.replace(":", "")),
            self.handled,
            list(Fault).index(self.fault),
            self.latency_ms,
            list(Kind).index(result.kind),
            list(Reason).index(result.reason),
            result.confidence,
            result.grammar_hash,
            round(result.end_s * SAMPLE_RATE),
            round(result.speech_end_s * SAMPLE_RATE),
        )
        details = (text.encode()[:_DETAIL_BYTES] for text in (result.heard, result.nearest))
        body += b"\0".join((result.text.encode(), *details, b""))
        data = _HEADER.pack(_MAGIC, VERSION, len(body)) + body
        samples = [_LEVEL if bit else -_LEVEL for bit in _bits(data + checksum(data))]
        return struct.pack(f"<{len(samples)}h{2 * _TRAILING_SAMPLES}x", *samples)


class FrameDecoder:
    """Tells a text frame from real audio, at the start of a 16 kHz mono 16-bit stream."""

    def __init__(self) -> None:
        self._stream = bytearray()
        self._start = 0

    def feed(self, chunk: bytes) -> Frame | bytes | None:
        """The frame, or all of the stream so far if it is real audio, or None if more is needed."""
        self._stream += chunk
        self._start = (len(self._stream) - len(self._stream.lstrip(b"\0"))) // 2
        pairs = zip(self._samples(len(_MAGIC)), _bits(_MAGIC), strict=False)
        if self._start > _MAX_LEADING_SAMPLES or any(
            (sample if bit else -sample) < _MIN_LEVEL for sample, bit in pairs
        ):
            return bytes(self._stream)

        if (header := self._bytes(_HEADER.size)) is None:
            return None
        _, version, size = _HEADER.unpack(header)
        if size > _MAX_BODY_BYTES:
            raise FrameError
        if (data := self._bytes(_HEADER.size + size + 4)) is None:
            return None
        if data[-4:] != checksum(data[:-4]):
            raise FrameError
        check_version(version)
        reader = Reader(data[_HEADER.size : -4])
        mac, handled = reader.fields("6s?")
        fault = reader.choice(Fault)
        (latency_ms,) = reader.fields("H")
        return Frame(reader.result(), mac.hex(":"), handled, fault, latency_ms)

    def finish(self) -> bytes:
        """The stream as real audio, when it has ended with `feed` still undecided."""
        if self._bytes(len(_MAGIC)) is not None:
            raise FrameError
        return bytes(self._stream)

    def _samples(self, size: int) -> tuple[int, ...]:
        """Those that have arrived of the frame's first `size` bytes."""
        count = min(8 * size, len(self._stream) // 2 - self._start)
        return struct.unpack_from(f"<{count}h", self._stream, 2 * self._start)

    def _bytes(self, size: int) -> bytes | None:
        if len(self._stream) // 2 - self._start < 8 * size:
            return None
        digits = "".join("1" if sample > 0 else "0" for sample in reversed(self._samples(size)))
        return int(digits, 2).to_bytes(size, "little")


def _bits(data: bytes) -> list[int]:
    return [byte >> shift & 1 for byte in data for shift in range(8)]
