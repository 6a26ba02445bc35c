"""Reads Lokutor's `.tnm` acoustic models and `.tlm` language models.

Neither has names, lengths or a checksum: after a header, arrays follow in a fixed order, each at a
multiple of 16 bytes. So the only checks are that the values are numbers and the file ends on time.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..conformer.description import (
    Attention,
    Block,
    Convolution,
    Encoder,
    FeedForward,
    FrontEnd,
    Norm,
    Stem,
    Streaming,
)
from ..core.errors import OidoError
from ..matrices import Floats, Linear
from ..subwords import Ctc, Decoder, Gru, Transducer

TNM_MAGIC = b"TNM1"
TLM_MAGIC = b"TLM1"

_FIXED_NORMALISATION, _STREAMS = 1, 2
# The header doesn't give the width of a transducer's predictor.
_PREDICTOR = 320


class _Cursor:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._at = len(TNM_MAGIC)

    def _take(self, size: int) -> bytes:
        self._at += size
        if self._at > len(self._data):
            raise OidoError("cut off, or its header is damaged; download it again")
        return self._data[self._at - size : self._at]

    def _array(self, kind: str, *shape: int) -> NDArray[Any]:
        self._at += -self._at % 16
        data = self._take(np.dtype(kind).itemsize * math.prod(shape))
        return np.frombuffer(data, kind).reshape(shape)

    def header(self, count: int) -> list[int]:
        return [int(value) for value in np.frombuffer(self._take(4 * count), "<u4")]

    def floats(self, *shape: int) -> Floats:
        values = self._array("<f4", *shape)
        # No sound model comes near this, and so no later product overflows.
        if not (np.abs(values) < 1e9).all():
            raise OidoError("damaged: it holds a value that is no weight; download it again")
        return values

    def norm(self, width: int) -> Norm:
        return Norm(self.floats(width), self.floats(width))

    def _codes(self, rows: int, columns: int, bits: int) -> NDArray[Any]:
        if bits == 8:
            return self._array("i1", rows, columns + -columns % 16)
        if rows % 16:
            raise OidoError("it has a 4-bit matrix whose rows are not a multiple of 16")
        # [16 rows, pair of columns, row], with the even column in the low nibble, and 8 for zero.
        pairs = self._array("u1", rows // 16, -(-columns // 16) * 8, 16).transpose(0, 2, 1)
        return np.stack([pairs & 15, pairs >> 4], -1).reshape(rows, -1).astype(np.int8) - 8

    def linear(self, rows: int, columns: int, bits: int = 8) -> Linear:
        codes, scales = self._codes(rows, columns, bits)[:, :columns], self.floats(rows)
        return Linear(codes * scales[:, None], self.floats(rows), bits, scales)

    def tokens(self, count: int) -> list[str]:
        self._at += -self._at % 16
        try:
            return [self._take(self._take(1)[0]).decode() for _ in range(count)]
        except UnicodeDecodeError as error:
            raise OidoError("damaged: a token is not text; download it again") from error

    def end(self) -> None:
        if extra := len(self._data) - self._at:
            raise OidoError(f"it is {extra:,} bytes longer than its header says; download it again")


def _block(file: _Cursor, width: int, heads: int, hidden: int, taps: int, bits: int) -> Block:
    def linear(rows: int, columns: int = width) -> Linear:
        return file.linear(rows, columns, bits)

    def feed_forward() -> FeedForward:
        return FeedForward(file.norm(width), linear(hidden), linear(width, hidden))

    first, norm, joined = feed_forward(), file.norm(width), linear(3 * width)
    query, key, value = map(joined.rows, np.arange(3 * width).reshape(3, width))
    out, position = linear(width), file.linear(width, width)
    u, v = (file.floats(heads, width // heads) for _ in range(2))
    attention = Attention(norm, query, key, value, out, position, u, v)
    norm, gated, kernel = file.norm(width), linear(2 * width), file.floats(width, taps)
    convolution = Convolution(norm, gated, kernel, file.floats(width), linear(width))
    return Block(first, attention, convolution, feed_forward(), file.norm(width))


def _transducer(file: _Cursor, count: int, width: int) -> Transducer:
    embedding = file.linear(count + 1, _PREDICTOR).weight
    inputs, recurrent = (file.linear(4 * _PREDICTOR, _PREDICTOR) for _ in range(2))
    from_encoder, from_predictor = (file.linear(_PREDICTOR, n) for n in (width, _PREDICTOR))
    output, tokens = file.linear(count + 1, _PREDICTOR), file.tokens(count)
    return Transducer(tokens, embedding, inputs, recurrent, from_encoder, from_predictor, output)


def read_tnm(data: bytes) -> tuple[Encoder, Decoder]:
    file = _Cursor(data)
    version, *sizes = file.header(8)
    bits, transducer, flags, chunk, left, stacking, _ = file.header(7)
    if version != 1 or bits not in (4, 8) or transducer > 1 or flags > 3 or stacking > 2:
        raise OidoError("a later kind of .tnm file than this release reads, or damaged")
    width, heads, hidden, taps, depth, channels, count = sizes
    if not all(sizes) or width % heads:
        raise OidoError("its header is damaged; download it again")

    front_end = FrontEnd(file.floats(400), file.floats(257, 80).T)
    stem = Stem(
        Linear(file.floats(channels, 9), file.floats(channels)),
        file.linear(channels, 9 * channels),
        file.linear(width, 20 * channels),
        file.linear(width, 2 * width) if stacking == 2 else None,
    )
    blocks = [_block(file, width, heads, hidden, taps, bits) for _ in range(depth)]
    decoder: Decoder = (
        _transducer(file, count, width)
        if transducer
        else Ctc(head=file.linear(count + 1, width), tokens=file.tokens(count))
    )
    streaming = None
    if flags & _FIXED_NORMALISATION:
        means, deviations = file.floats(80), file.floats(80)
        if deviations.min() < 1e-6:
            raise OidoError("damaged: a band's deviation is not above zero; download it again")
        front_end = replace(front_end, means=means, deviations=deviations)
        streaming = Streaming(chunk, left) if flags & _STREAMS and chunk else None
    file.end()
    return Encoder(front_end, stem, blocks, streaming), decoder


def read_tlm(data: bytes) -> Gru:
    if not data.startswith(TLM_MAGIC):
        raise OidoError("not a .tlm language model")
    file = _Cursor(data)
    entries, width, hidden, weight, bonus, _, _ = file.header(7)
    if not (entries and width and hidden):
        raise OidoError("its header is damaged; download it again")
    gru = Gru(
        file.linear(entries, width).weight,
        file.linear(3 * hidden, width),
        file.linear(3 * hidden, hidden),
        file.linear(entries, hidden),
    )
    file.end()
    # In hundredths, and zero where the file leaves them to the reader.
    return replace(gru, weight=weight / 100 or gru.weight, bonus=bonus / 100 or gru.bonus)
