"""Turns the operands of a PIE instruction into what the inner loop needs, prices included."""

import re
from dataclasses import dataclass
from functools import cache

from .errors import SimulatorError
from .instruction import ACCUMULATORS, VECTOR_ADDERS, Fused, Instruction, Unit, register_bit
from .prices import Prices
from .tables import REGISTER_FILES, Opcode

# The field of `Op` that takes each operand, in assembler order: a capital if it is written, and
# two if it is read as well. "step" is what the pointer moves by, be it immediate or a register.
OPERANDS = {
    r"v(adds|subs|mul|max|min|cmp)\..*|(and|or|xor)q|src\.q": "Z x y",
    r"src\.q\.qup": "Z XX y",
    r"notq|mv\.qr|vs[lr]\.32": "Z x",
    r"vmulas\..*": "x y",
    r"vsmulas\..*": "x y imm2",
    r"vrelu\..*": "ZZ s t",
    r"vprelu\..*": "Z x y t",
    r"v(un)?zip\..*": "XX YY",
    r"zero\.q": "Z",
    r"zero\.(accx|qacc)|none": "",
    r"mov\..*": "x",
    r"srcmb\..*": "Z s imm2",
    r"srs\.accx": "R s imm2",
    r"movi\.32\.q": "Z s imm2",
    r"movi\.32\.a": "x R imm2",
    r"rur\..*": "R",
    r"wur\..*": "s",
    r"vld.*|ld\.128\.usar|ld\.qr": "U s step",
    r"vst\..*|st\.qr": "u s step",
    r"ldqa\..*|(ld|st)\.(qacc_.*|accx)": "s step",
    r"ldf\.128": "W Z Y X s step",
    r"stf\.128": "w z y x s step",
    r"ldf\.64": "Y X s step",
    r"stf\.64": "y x s step",
    r"ldxq\.32": "U x s imm imm2",
    r"stxq\.32": "u x s imm imm2",
}
UNITS = {"accx": Unit.ACCX, "qacc|ldqa": Unit.QACC, r"^v?(ld|st)": Unit.TRANSFER, "": Unit.LANES}
MULTIPLIES = r"v(s?mulas|mul|p?relu)\..*"
ADDS = r"v(s?mulas|mul|p?relu|adds|subs|max|min|cmp)\..*"
ACCUMULATES = r"vs?mulas\..*|ldqa\..*|ld\.(qacc|accx).*|mov\..*"
SHIFTS_ACCUMULATOR = r"srs\..*|srcmb\..*"
READS_ACCUMULATOR = rf"{SHIFTS_ACCUMULATOR}|(st|rur)\.(qacc|accx).*"


@dataclass(frozen=True, slots=True)
class Form:
    """What an opcode's name says about it."""

    action: str
    operands: tuple[str, ...]
    fused: Fused = Fused.NONE
    slides: bool = False
    step: int = 0
    """Of the pointer, where no operand gives it."""
    word: int = 0
    """Of QACC, for its transfers to and from scalar registers."""


def _operands(action: str) -> list[str]:
    return next(text for names, text in OPERANDS.items() if re.fullmatch(names, action)).split()


def _fused_form(action: str, access: str, stepping: str, qup: str | None) -> Form:
    slides = bool(qup) or action == "src.q"
    action = "none" if action == "src.q" else action
    fused, step = Fused.STORE if access == "st" else Fused.LOAD, 16
    if access == "ldbc":
        fused, step = (Fused.BROADCAST_16, 2) if "16" in action else (Fused.BROADCAST_8, 1)
    operands = ["u" if access == "st" else "U", "s", *["step"] * (stepping != "incp")]
    operands += [*_operands(action), *["VV", "w"] * slides]
    return Form(action, tuple(operands), fused, slides, step)


@cache
def _form(name: str) -> Form:
    name = name.removeprefix("ee.")
    if match := re.fullmatch(r"(.*)\.(ld|st|ldbc)\.(ip|xp|incp)(\.qup)?", name):
        return _fused_form(*match.groups())
    if match := re.fullmatch(r"([rw]ur\.qacc)_([lh])_(\d)", name):
        word = 5 * (match[2] == "h") + int(match[3])
        return Form(match[1], tuple(_operands(name)), word=word)
    action = re.sub(r"\.[ix]p$", "", name)
    return Form(action, tuple(_operands(action)))


@cache
def classify(name: str) -> tuple[Unit, str]:
    """The unit that executes an opcode, and what it calls the action."""
    action = _form(name).action
    return next(unit for sign, unit in UNITS.items() if re.search(sign, action)), action


def _schedule(instruction: Instruction, results: dict[str, int], prices: Prices) -> None:
    """`results` has the bit of each register that is written, by its field."""
    op = instruction.op

    def does(names: str) -> bool:
        return bool(re.fullmatch(names, instruction.action))

    for slot, bit in results.items():
        if slot == "u" or does(r"ldf\..*"):
            instruction.delay(bit, prices.load_result)
        elif slot == "z" and does(MULTIPLIES):
            instruction.delay(bit, prices.vector_multiply_result)
    if does(MULTIPLIES):
        op.extra = prices.vector_multiply - 1
    if does(r"vs?mulas\..*"):
        op.macs = 8 if "16" in instruction.action else 16
    if does(ADDS):
        instruction.delay(VECTOR_ADDERS, prices.vector_adders_free)
    if does(ACCUMULATES):
        instruction.delay(ACCUMULATORS, prices.accumulator_result)
    if does(SHIFTS_ACCUMULATOR):
        op.reads |= VECTOR_ADDERS
    if does(READS_ACCUMULATOR):
        op.reads |= ACCUMULATORS


def prepare(opcode: Opcode, word: int, prices: Prices) -> Instruction:
    shape = _form(opcode.name)
    instruction = Instruction(*classify(opcode.name))
    op = instruction.op
    op.fused, op.slides, op.imm, op.imm2 = shape.fused, shape.slides, shape.step, shape.word
    results: dict[str, int] = {}
    # A broadcast load may leave out its step.
    for role, field in zip(shape.operands, opcode.fields, strict=False):
        value = field.read(word)
        if field.kind not in REGISTER_FILES:
            setattr(op, "imm" if role == "step" else role, value)
            continue
        if role == "step":
            role, op.indexed = "t", True
        slot, bit = role[0].lower(), register_bit(field.kind, value)
        setattr(op, slot, value)
        if role.islower() or len(role) == 2:
            op.reads |= bit
        if role.isupper():
            if bit in results.values():
                raise SimulatorError(f"{opcode.name} writes {field.kind}{value} twice")
            results[slot] = bit
    _schedule(instruction, results, prices)
    return instruction
