"""Reads pie.tab, and turns it into assembler macros."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

REGISTER_FILES = {"a": 16, "f": 16, "q": 8}


@dataclass(frozen=True, slots=True)
class Field:
    """Where an operand lies in an instruction."""

    kind: str
    """A register file, or "s" or "u" for a signed or unsigned immediate."""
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
    return Field(kind[0], int(kind[1:] or 1), tuple(bits))


def read_table(path: Path) -> tuple[Opcode, ...]:
    """The opcodes in a file of the form that pie.tab describes."""
    table = []
    fields: tuple[Field, ...] = ()
    for line in path.read_text().splitlines():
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


@cache
def opcodes() -> tuple[Opcode, ...]:
    return read_table(Path(__file__).with_name("pie.tab"))


def _macro(opcode: Opcode) -> Iterator[str]:
    parameters = ", ".join(f"operand{index}:req" for index in range(len(opcode.fields)))
    yield f".macro {opcode.name} {parameters}"
    yield f".set .Lword, {opcode.pattern:#x}"
    for index, field in enumerate(opcode.fields):
        operand = f"\\operand{index}"
        if field.kind in REGISTER_FILES:
            yield f".set .Lfield, .Lfile_{field.kind}_{operand}"
        else:
            low, high, step = field.values[0], field.values[-1], field.step
            yield f".if (({operand}) % {step}) || (({operand}) < {low}) || (({operand}) > {high})"
            yield f'.error "{opcode.name} takes {low} to {high} in steps of {step}"'
            yield ".endif"
            yield f".set .Lfield, ({operand}) / {step}"
        placed = (f"(((.Lfield >> {n}) & 1) << {bit})" for n, bit in enumerate(field.bits))
        yield f".set .Lword, .Lword | {' | '.join(placed)}"
    yield ".byte " + ", ".join(f"(.Lword >> {8 * n}) & 255" for n in range(opcode.size))
    yield ".endm"


def macros() -> str:
    """Source that teaches the GNU assembler every opcode in the table."""
    lines = [".set .Lfile_a_sp, 1"]
    for file, count in REGISTER_FILES.items():
        lines += (f".set .Lfile_{file}_{file}{number}, {number}" for number in range(count))
    for opcode in opcodes():
        lines += _macro(opcode)
    return "\n".join(lines) + "\n"
