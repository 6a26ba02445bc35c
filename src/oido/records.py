"""The container of a `.oido` file: a prefix, then records. See docs/model-format.md."""

import struct
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

ALIGNMENT = 16
BLOCK_ROWS = 16
GROUP = 32

_PREFIX = struct.Struct("<4sIII")
_HEADER = struct.Struct("<8I")


class RecordKind(IntEnum):
    INFO = 1
    FRONT_END = 2
    CURVES = 3
    VOCABULARY = 4
    THRESHOLDS = 5
    PIECES = 6
    CTC = 7
    LANGUAGE_MODEL = 8
    TRANSDUCER = 9
    CENTRED_FRONT_END = 10
    STEM = 16
    FEED_FORWARD = 17
    ATTENTION = 18
    CONVOLUTION = 19
    NORM = 20
    POOL = 21
    PROJECT = 22
    SUBSAMPLING = 23
    STACK = 24
    WHISTLE = 32


@dataclass(frozen=True)
class Record:
    kind: RecordKind
    values: tuple[int, ...]
    payload: bytes

    @property
    def size(self) -> int:
        return _HEADER.size + len(self.payload)


def record(kind: RecordKind, values: Iterable[int], *arrays: NDArray[Any] | bytes) -> Record:
    parts = [bytes(array) for array in arrays]
    payload = b"".join(part + bytes(-len(part) % ALIGNMENT) for part in parts)
    return Record(kind, (*values, *[0] * 6)[:6], payload)


def pack(records: Iterable[Record], version: int = 1) -> bytes:
    body = b"".join(_HEADER.pack(r.kind, r.size, *r.values) + r.payload for r in records)
    return _PREFIX.pack(b"OIDO", version, _PREFIX.size + len(body), zlib.crc32(body)) + body


def unpack(data: memoryview) -> Iterator[Record]:
    """The records of a model that the engine has accepted."""
    at = _PREFIX.size
    while at < len(data):
        kind, size, *values = _HEADER.unpack_from(data, at)
        yield Record(RecordKind(kind), tuple(values), bytes(data[at + _HEADER.size : at + size]))
        at += size


def block_type(columns: int, bits: int, grouped: bool = True) -> np.dtype[np.void]:
    """Sixteen rows of a matrix, as the kernels read them. `columns` includes the padding."""
    groups = columns // GROUP if grouped and bits == 4 else 0
    return np.dtype(
        [
            ("scales", "<f4", BLOCK_ROWS),
            ("biases", "<f4", BLOCK_ROWS),
            ("multipliers", "i1", (BLOCK_ROWS, groups)),
            ("codes", "i1", (BLOCK_ROWS, columns * bits // 8)),
        ]
    )
