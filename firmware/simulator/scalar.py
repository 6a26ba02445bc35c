"""Turns the operands of a scalar instruction into what the inner loop needs, prices included."""

import re
from collections.abc import Callable
from functools import cache

from .errors import SimulatorError
from .instruction import Instruction, Unit, register_bit
from .prices import Prices
from .tables import Field, Opcode

# A register's name in the instruction set goes by where its number lies.
SLOTS = {12: "r", 8: "s", 4: "t"}
CONSTANTS = (-1, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 32, 64, 128, 256)
UNSIGNED_CONSTANTS = (32768, 65536, *CONSTANTS[2:])
SPECIAL_REGISTERS = {
    0: "LBEG",
    1: "LEND",
    2: "LCOUNT",
    3: "SAR",
    4: "BR",
    12: "SCOMPARE1",
    16: "ACCLO",
    17: "ACCHI",
    234: "CCOUNT",
}

SYNONYMS = {
    **{f"{name}.n": name for name in ("add", "l32i", "s32i", "beqz", "bnez", "ret", "retw", "nop")},
    **dict.fromkeys(("memw", "extw", "isync", "rsync", "esync", "dsync"), "nop"),
    "addmi": "addi",
    "l32ai": "l32i",
    "s32ri": "s32i",
    "s32nb": "s32i",
}
CONTROL = r"b\w+|loop\w*|jx?|callx?\d+|entry|movsp|retw?|syscall|simcall|[rwx]sr"
FLOAT = r"\w+\.s|[rw]fr|[ls]s[ix]p?"
LATENCIES = {
    r"l(8|16|32)\w+|s32c1i|ls[ix]p?": "load_result",
    r"mul(l|16[su]|[su]h)": "multiply_result",
    r"(add|sub|mul|madd|msub)\.s": "float_result",
    r"(round|u?trunc|floor|ceil|u?float)\.s": "conversion_result",
    r"[rw]fr": "float_transfer_result",
}
# Branches and direct jumps pay when they are taken.
DURATIONS = {r"(quo|rem)[su]": "divide", r"loop\w*": "loop_setup"}


def _signed(value: int, field: Field) -> int:
    span = field.step << len(field.bits)
    return value - span if value >= span // 2 else value


def _special(number: int) -> int:
    if number not in SPECIAL_REGISTERS:
        raise SimulatorError(f"special register {number} is not simulated")
    return list(SPECIAL_REGISTERS).index(number)


# Each is given the stored value, its field and the instruction's address.
IMMEDIATES: dict[str, Callable[[int, Field, int], int]] = {
    "s": lambda value, field, pc: value,
    "u": lambda value, field, pc: value,
    "left": lambda value, field, pc: (32 - value) % 32,
    "mask": lambda value, field, pc: (2 << value) - 1,
    "sign": lambda value, field, pc: value + 7,
    "small": lambda value, field, pc: value - 128 if value >= 96 else value,
    "nonzero": lambda value, field, pc: value or -1,
    "constant": lambda value, field, pc: CONSTANTS[value],
    "uconstant": lambda value, field, pc: UNSIGNED_CONSTANTS[value],
    "special": lambda value, field, pc: _special(value),
    "literal": lambda value, field, pc: (pc + 3 & ~3) + value - (1 << 18),
    "near": lambda value, field, pc: pc + 4 + _signed(value, field),
    "ahead": lambda value, field, pc: pc + 4 + value,
    "callee": lambda value, field, pc: (pc & ~3) + 4 + _signed(value, field),
}
TARGETS = ("near", "ahead", "callee")


@cache
def classify(name: str) -> tuple[Unit, str]:
    """The unit that executes an opcode, and what it calls the action."""
    action = SYNONYMS.get(name, name)
    if re.fullmatch(CONTROL, action):
        return Unit.CONTROL, action
    return Unit.FLOAT if re.fullmatch(FLOAT, action) else Unit.INTEGER, action


@cache
def _timing(action: str, prices: Prices) -> tuple[int, int]:
    latency, duration = (
        next(
            (getattr(prices, key) for names, key in table.items() if re.fullmatch(names, action)), 1
        )
        for table in (LATENCIES, DURATIONS)
    )
    return latency, duration


def prepare(opcode: Opcode, word: int, pc: int, prices: Prices) -> Instruction:
    instruction = Instruction(*classify(opcode.name))
    op = instruction.op
    latency, duration = _timing(instruction.action, prices)
    op.extra = duration - 1
    op.macs = instruction.action in ("madd.s", "msub.s", "mula.aa", "muls.aa")
    if instruction.action in ("ret", "retw"):
        op.reads = register_bit("a", 0)
    for field in opcode.fields:
        value = field.read(word)
        if field.kind in IMMEDIATES:
            slot = "imm2" if field.kind in (*TARGETS, "mask") else "imm"
            setattr(op, slot, IMMEDIATES[field.kind](value, field, pc))
            continue
        setattr(op, SLOTS[field.bits[0]], value)
        if field.kind == "b":
            continue
        bit = register_bit(field.kind[0].lower(), value)
        if field.kind not in ("A", "F"):
            op.reads |= bit
        if field.kind.isupper():
            instruction.delay(bit, latency)
    return instruction
