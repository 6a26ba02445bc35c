"""Reads the tables of instruction encodings, pie.tab and scalar.tab."""

import string
from dataclasses import dataclass
from functools import cache
from pathlib import Path

REGISTER_FILES = {"a": 16, "f": 16, "q": 8}


@dataclass(frozen=True, slots=True)
class Field:
    """Where an operand lies in an instruction."""

    kind: str
    """As the table's heading explains it."""
    step: int
    bits: tuple[int, ...]

    @property
    def values(self) -> range:
        lowest = -(1 << len(self.bits) - 1) if self.kind == "s" else 0
        return range(lowest * self.step, (lowest + (1 << len(self.bits))) * self.step, self.step)

    def read(self, word: int) -> int:
        stored = sum((word >> bit & 1) << place for place, bit in enumerate(self.bits))
        if self.kind == "s" and stored >> len(self.bits) - 1:
            stored -= 1 << len(self.bits)
        return stored * self.step


@dataclass(frozen=True, slots=True)
class Opcode:
    name: str
    size: int
    pattern: int
    mask: int
    """The bits that belong to no operand."""
    fields: tuple[Field, ...]


def _field(text: str) -> Field:
    kind, spans = text.split(":")
    bits: list[int] = []
    for span in spans.split(","):
        first, _, last = span.partition("-")
        bits += range(int(first), int(last or first) + 1)
    letters = kind.rstrip(string.digits)
    return Field(letters, int(kind[len(letters) :] or 1), tuple(bits))


@cache
def read_table(file: str) -> tuple[Opcode, ...]:
    table = []
    fields: tuple[Field, ...] = ()
    for line in Path(__file__).with_name(file).read_text().splitlines():
        if not line or line.startswith("#"):
            continue
        layout, entries = line.split("|")
        if not line.startswith(" "):
            fields = tuple(map(_field, layout.split()))
        operand_bits = sum({1 << bit for field in fields for bit in field.bits})
        for entry in entries.split():
            name, digits = entry.split("=")
            mask = (1 << 4 * len(digits)) - 1 & ~operand_bits
            name = f"ee{name}" if name.startswith(".") else name
            table.append(Opcode(name, len(digits) // 2, int(digits, 16), mask, fields))
    return tuple(table)
