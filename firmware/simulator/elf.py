"""Reads a static Xtensa executable."""

import struct
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .errors import SimulatorError

MAGIC = b"\x7fELF\x01\x01"  # 32 bits, little-endian
EXECUTABLE, XTENSA = 2, 94
LOAD, INTERPRETER = 1, 3
SYMBOL_TABLE = 2
SECTION_SYMBOL, FILE_SYMBOL = 3, 4
ABSOLUTE = 0xFFF1


@dataclass(frozen=True, slots=True)
class Segment:
    address: int
    data: bytes
    size: int
    """In memory, where zeros follow the data."""
    writable: bool
    executable: bool


@dataclass(frozen=True, order=True, slots=True)
class Symbol:
    address: int
    exported: bool
    name: str


@dataclass(frozen=True, slots=True)
class Program:
    entry: int
    segments: tuple[Segment, ...]
    symbols: tuple[Symbol, ...]
    """In the order of their addresses."""

    @classmethod
    def load(cls, path: Path) -> Program:
        try:
            data = path.read_bytes()
            kind, machine, entry = struct.unpack_from("<HH4xI", data.ljust(28), 16)
            if not data.startswith(MAGIC) or (kind, machine) != (EXECUTABLE, XTENSA):
                raise ValueError("not an Xtensa executable")
            return cls(entry, tuple(_segments(data)), tuple(sorted(_symbols(data))))
        except OSError as error:
            raise SimulatorError(f"{path}: {error.strerror}") from None
        except struct.error, IndexError:
            raise SimulatorError(f"{path}: cut off or damaged") from None
        except ValueError as error:
            raise SimulatorError(f"{path}: {error}") from None

    def address_of(self, name: str) -> int:
        for symbol in self.symbols:
            if symbol.exported and symbol.name == name:
                return symbol.address
        raise SimulatorError(f"the program exports no {name}")

    def symbol_before(self, address: int) -> Symbol | None:
        place = bisect_right(self.symbols, address, key=lambda symbol: symbol.address)
        return self.symbols[place - 1] if place else None


def _records(layout: str, data: bytes, offset: int, count: int) -> list[tuple[int, ...]]:
    size = struct.calcsize(layout)
    return [struct.unpack_from(layout, data, offset + index * size) for index in range(count)]


def _segments(data: bytes) -> Iterator[Segment]:
    table, count = struct.unpack_from("<I12xH", data, 28)
    for kind, offset, address, _, stored, size, flags, _ in _records("<8I", data, table, count):
        if kind == INTERPRETER:
            raise ValueError("not linked statically")
        if kind == LOAD and size:
            if stored > size or address + size > 1 << 32:
                raise ValueError("a segment does not fit in memory")
            (content,) = struct.unpack_from(f"{stored}s", data, offset) if stored else (b"",)
            yield Segment(address, content, size, bool(flags & 2), bool(flags & 1))


def _symbols(data: bytes) -> Iterator[Symbol]:
    table, count = struct.unpack_from("<I12xH", data, 32)
    sections = _records("<4xI8xIII12x", data, table, count)
    for kind, offset, size, link in sections:
        if kind != SYMBOL_TABLE:
            continue
        names = sections[link][1]
        for name, address, info, section in _records("<II4xBxH", data, offset, size // 16):
            if section not in (0, ABSOLUTE) and info & 15 not in (SECTION_SYMBOL, FILE_SYMBOL):
                text = data[names + name : data.find(0, names + name)].decode(errors="replace")
                yield Symbol(address, info >> 4 != 0, text)
