"""Parsers written in Python. Each may refuse its input, but only with an OidoError."""

import io
import struct
import tarfile
import zipfile
from contextlib import suppress
from functools import cache

import numpy as np

from oido.convert.conversion import Options, convert
from oido.convert.tnm import read_tlm
from oido.core import link
from oido.core.errors import OidoError
from oido.core.frame import Frame, FrameDecoder
from tests.convert.tiny import CTC

CHECKPOINT = "./model_weights.ckpt"


def pieces(data, size):
    return [data[start : start + size] for start in range(0, len(data), size)]


def replies(data):
    """What a client makes of a device's reply."""
    with suppress(OidoError):
        link.Info.read(link.open_reply(data))
    with suppress(OidoError):
        reader = link.open_reply(data)
        reader.choice(link.Phase), reader.fields("I"), reader.result()
    with suppress(OidoError):
        link.action_reply(data.decode(errors="replace"))


def lines(data):
    """After anything at all, however it is cut, the next message arrives."""
    message, decoder = data[:64] or b"empty", link.LineDecoder()
    stream = data + link.pack_line(message, link.REPLY_MARKER)
    found = [each for piece in pieces(stream, 1 + message[0]) for each in decoder.feed(piece)]
    assert found[-1] == message
    assert found == link.LineDecoder().feed(stream)


def _decoded(audio, size):
    decoder = FrameDecoder()
    try:
        for piece in pieces(audio, size):
            if (found := decoder.feed(piece)) is not None:
                return found if isinstance(found, Frame) else "audio"
        decoder.finish()
    except OidoError as error:
        return str(error)
    return "audio"


def frames(data):
    """As samples, and as the body of a frame with a right checksum. Cutting changes nothing."""
    framed = b"OIDF" + struct.pack("<BH", link.VERSION, len(data)) + data
    bits = np.unpackbits(np.frombuffer(framed + link.checksum(framed), "u1"), bitorder="little")
    for audio in (data, np.where(bits, 4096, -4096).astype("<i2").tobytes()):
        assert _decoded(audio, 1 << 16) == _decoded(audio, 255 + sum(data[:4]))


def _convert(data, **options):
    """Its closing check runs the engine on whatever has been accepted."""
    with suppress(OidoError):
        convert(data, Options("fuzzed", "MIT", "en", **options))


@cache
def _nemo_members():
    with tarfile.open(CTC) as tar:
        members = {each.name: tar.extractfile(each).read() for each in tar if each.isfile()}
    with zipfile.ZipFile(io.BytesIO(members.pop(CHECKPOINT))) as checkpoint:
        return members, {name: checkpoint.read(name) for name in checkpoint.namelist()}


def nemo_parts():
    """The archive itself, and those of its members that are parsed, by name."""
    members = {name: data for files in _nemo_members() for name, data in files.items()}
    parsed = (name for name in members if name.endswith((".yaml", ".model", ".pkl", "/data/0")))
    return {"": CTC.read_bytes()} | {name: members[name] for name in parsed}


def nemo(data):
    """The first byte chooses a part, and the rest takes its place, with right checksums around."""
    names = list(nemo_parts())
    chosen, part = names[sum(data[:1]) % len(names)], data[1:]
    if not chosen:
        return _convert(part)
    members, stored = _nemo_members()
    with zipfile.ZipFile(checkpoint := io.BytesIO(), "w") as inner:
        for name, contents in stored.items():
            inner.writestr(name, part if name == chosen else contents)
    with tarfile.open(fileobj=(archive := io.BytesIO()), mode="w") as outer:
        for name, contents in (members | {CHECKPOINT: checkpoint.getvalue()}).items():
            entry = tarfile.TarInfo(name)
            entry.size = len(contents := part if name == chosen else contents)
            outer.addfile(entry, io.BytesIO(contents))
    return _convert(archive.getvalue())


def tnm(data):
    _convert(data)


cact = tnm


def tlm(data):
    with suppress(OidoError):
        _convert(CTC.read_bytes(), language_model=read_tlm(data))


def damaged(data, rng):
    """A copy with one change that moves nothing, mostly near the start, where headers are."""
    words = np.frombuffer(data + bytes(4), "<u4", len(data) // 4 + 1).copy()
    at = rng.randrange(min(len(words), rng.choice([16, 256, len(words)])))
    word = int(words[at])
    edges = [0, 1, 0x7F7FFFFF, 0x7F800000, 0xFFFFFFFF, word + 1, word - 1, 2 * word, word // 2]
    words[at] = rng.choice([rng.choice(edges), word ^ 1 << rng.randrange(32)]) % 2**32
    return words.tobytes()[: len(data)]
