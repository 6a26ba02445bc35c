"""Turns pie.tab into macros for the GNU assembler, which knows none of its opcodes."""

from collections.abc import Iterator

from .tables import REGISTER_FILES, Opcode, read_table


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
    """Source to assemble ahead of any other."""
    lines = [".set .Lfile_a_sp, 1"]
    for file, count in REGISTER_FILES.items():
        lines += (f".set .Lfile_{file}_{file}{number}, {number}" for number in range(count))
    for opcode in read_table("pie.tab"):
        lines += _macro(opcode)
    return "\n".join(lines) + "\n"
