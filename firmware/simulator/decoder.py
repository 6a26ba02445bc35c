"""Finds an instruction in the tables. Each is decoded once, when execution first comes near it."""

from dataclasses import replace
from functools import cache

from . import scalar, vector
from .errors import SimulatorError
from .instruction import Instruction, Unit
from .prices import Prices
from .tables import Opcode, read_table

# pie.tab lists these for the assembler's sake, and doesn't say which operand they write.
SCALAR_IN_PIE_TABLE = ("muluh", "mulsh")


def size_of(first_byte: int) -> int:
    return 3 if first_byte & 15 < 8 else 2 if first_byte & 15 < 14 else 4


@cache
def _opcodes() -> tuple[tuple[Opcode, bool], ...]:
    """Every opcode, and whether it belongs to the vector extension."""
    opcodes = [(opcode, False) for opcode in read_table("scalar.tab")]
    for opcode in read_table("pie.tab"):
        if opcode.name in SCALAR_IN_PIE_TABLE:
            result, *sources = opcode.fields
            opcodes.append((replace(opcode, fields=(replace(result, kind="A"), *sources)), False))
        else:
            opcodes.append((opcode, True))
    return tuple(opcodes)


@cache
def actions(unit: Unit) -> tuple[str, ...]:
    """In the order in which the inner loop numbers them."""
    classes = (
        (vector if is_vector else scalar).classify(opcode.name) for opcode, is_vector in _opcodes()
    )
    return tuple(dict.fromkeys(action for owner, action in classes if owner is unit))


@cache
def _patterns(size: int) -> dict[int, dict[int, tuple[Opcode, bool]]]:
    """By mask, then by pattern."""
    index: dict[int, dict[int, tuple[Opcode, bool]]] = {}
    for opcode, is_vector in _opcodes():
        if opcode.size == size:
            index.setdefault(opcode.mask, {})[opcode.pattern] = opcode, is_vector
    return index


def decode(code: bytes, pc: int, prices: Prices) -> Instruction:
    """The one instruction that is in `code`."""
    word = int.from_bytes(code, "little")
    for mask, patterns in _patterns(len(code)).items():
        if word & mask in patterns:
            opcode, is_vector = patterns[word & mask]
            break
    else:
        raise SimulatorError("unknown instruction")
    if is_vector:
        instruction = vector.prepare(opcode, word, prices)
    else:
        instruction = scalar.prepare(opcode, word, pc, prices)
    op = instruction.op
    op.pc, op.size, op.unit = pc, len(code), instruction.unit
    op.action = actions(instruction.unit).index(instruction.action)
    return instruction
