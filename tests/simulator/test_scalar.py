"""Scalar instructions do what they do in QEMU. The real assembler encodes them."""

import random
import re
from pathlib import Path

import numpy as np
import pytest

from simulator.tables import read_table
from tests.simulator.programs import EXIT, emulate, link, simulate, write

# These change the flow in ways that a random operand can't follow. Later tests have them.
STRUCTURAL = r"callx?\d+|entry|movsp|retw?(\.n)?|s(ys|im)call"
OPCODES = [
    opcode for opcode in read_table("scalar.tab") if not re.fullmatch(STRUCTURAL, opcode.name)
]
SPECIALS = ("sar", "br", "acclo", "acchi", "scompare1")
# A state has a2 to a15, f0 to f15, the special registers, the thread pointer and some memory.
WORDS = [*(f"a{n}" for n in range(2, 16)), *(f"f{n}" for n in range(16)), *SPECIALS, "threadptr"]
MEMORY = 4 * len(WORDS)
WORDS += [f"memory{n}" for n in range(4)]
STATE_BYTES = 4 * len(WORDS)
STATES = 96

CONSTANTS = [2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 32, 64, 128, 256]
EDGES = [0, 1, -1, 31, 32, 33, 127, -128, 0x7FFF, 0x8000, 0xFFFF, 2**31 - 1, 2**31, *CONSTANTS]
FLOAT_EDGES = [
    0.0,
    -0.0,
    0.5,
    -0.5,
    1.5,
    2.5,
    -1.0,
    2.0**31,
    -(2.0**31),
    2.0**32,
    1e-40,
    3e38,
    np.inf,
]
OPERANDS = {
    "left": range(1, 32),
    "sign": range(7, 23),
    "small": range(-32, 96),
    "nonzero": [-1, *range(1, 16)],
    "constant": [-1, 1, *CONSTANTS],
    "uconstant": [32768, 65536, *CONSTANTS],
    "mask": range(1, 17),
    "special": SPECIALS,
    "literal": [".Lliteral"],
    "near": ["1f"],
    "ahead": ["1f"],
    "a": WORDS[:14],
    "f": WORDS[14:30],
    "b": [f"b{n}" for n in range(16)],
}


def random_states(rng):
    def integer():
        return rng.choice(EDGES) if rng.random() < 0.5 else rng.getrandbits(32)

    def real():
        kind = rng.random()
        if kind < 0.1:
            return rng.getrandbits(32) | 0x7F800000
        if kind < 0.2:
            return rng.getrandbits(32)
        value = rng.choice(FLOAT_EDGES) if kind < 0.5 else rng.gauss(0, 10 ** rng.randrange(5))
        return int(np.float32(value * rng.choice([1, -1])).view(np.uint32))

    def word(name):
        return rng.randrange(33) if name == "sar" else real() if name[0] == "f" else integer()

    return [word(name) & 0xFFFFFFFF for _ in range(STATES) for name in WORDS]


def snippet(opcode, rng):
    """One instruction with random operands, and whatever it needs around it."""
    name = opcode.name
    operands = [
        rng.choice(OPERANDS.get(field.kind) or OPERANDS.get(field.kind[0].lower(), field.values))
        for field in opcode.fields
    ]
    before, after = "", ""
    if re.fullmatch(r"[ls](8|16|32)(?!r$).*|[ls]s[ix]p?", name):
        operands[1], other = rng.sample(OPERANDS["a"], 2)
        offset = operands[2] if isinstance(operands[2], int) else 4 * rng.randrange(-9, 9)
        if "x" in name:
            operands[2], before = other, f"movi {other}, {offset}; "
        before += (
            f"movi {operands[1]}, memory + {4 * rng.randrange(4) - offset * (name[-1] != 'p')}"
        )
        if name == "s32c1i" and rng.random() < 0.5:
            before += f"; l32i {other}, {operands[1]}, {offset}; wsr.scompare1 {other}"
    elif re.fullmatch(r"(quo|rem)[su]", name):
        before = f"bnez {operands[2]}, 2f; movi {operands[2]}, 3; 2:"
    elif name.startswith("loop"):
        lowest = {"loop": 1, "loopnez": 0, "loopgtz": -2}[name]
        before = (
            f"extui {operands[0]}, {operands[0]}, 0, 2; addi {operands[0]}, {operands[0]}, {lowest}"
        )
    elif name == "jx":
        before = f"movi {operands[0]}, 1f"
    elif name == "extui":
        operands[2] = rng.randrange(33 - operands[3])
    elif name.endswith(".aa"):
        name += rng.choice([".ll", ".hl", ".lh", ".hh"])
        operands.pop()
    elif name in ("any4", "all4", "any8", "all8"):
        operands[1] = f"b{rng.randrange(0, 16, int(name[-1]))}"
    elif name in ("wsr", "xsr") and operands[1] == "sar":
        before = f"extui {operands[0]}, {operands[0]}, 0, 5"
    if name == "jx" or "1f" in operands:
        after = "addi a9, a9, 77; xor a8, a8, a9; 1: nop"
    return f"{before}\n_{name} {', '.join(map(str, operands))}\n{after}"


def transfers(loading):
    """Between the registers and the state at a1, by way of a2."""
    lines = []
    for index, name in enumerate(WORDS):
        place = f"a1, {4 * index}"
        get, put = f"l32i a2, {place}", f"s32i a2, {place}"
        if re.fullmatch(r"a\d+", name):
            lines.append(f"{'l32i' if loading else 's32i'} {name}, {place}")
        elif name[0] == "f":
            lines.append(f"{'lsi' if loading else 'ssi'} {name}, {place}")
        elif name.startswith("memory"):
            there = f"a3, {4 * index - MEMORY}"
            copy = f"{get}; s32i a2, {there}" if loading else f"l32i a2, {there}; {put}"
            lines.append(f"movi a3, memory; {copy}")
        else:
            file = "ur" if name == "threadptr" else "sr"
            lines.append(f"{get}; w{file}.{name} a2" if loading else f"r{file}.{name} a2; {put}")
    return "\n".join(reversed(lines) if loading else lines)


def assert_same_as_qemu(tools, folder, cases, rng):
    """Runs each piece of code from each of some random states."""
    calls = "\n".join(f"movi a2, case{n}; call0 run_case" for n in range(len(cases)))
    bodies = "\n".join(f".align 4; case{n}:\n{code}\nret" for n, code in enumerate(cases))
    program = link(
        tools,
        folder,
        f"""
        {calls}
        movi a6, 0; {EXIT}
        .literal .Lliteral, 0x89abcdef
        .align 4; run_case:
            movi a3, saved; s32i a0, a3, 0; s32i a2, a3, 4; movi a1, states
        9:  movi a3, saved; s32i a1, a3, 8; l32i a0, a3, 4
            {transfers(loading=True)}
            callx0 a0
            movi a1, result
            {transfers(loading=False)}
            {write("result", STATE_BYTES)}
            movi a3, saved; l32i a1, a3, 8; addmi a1, a1, 256; addi a1, a1, {STATE_BYTES - 256}
            movi a2, saved; bne a1, a2, 9b
            l32i a0, a3, 0; ret
        {bodies}
        .data; .align 4
        states: .word {", ".join(map(str, random_states(rng)))}
        saved: .space 12; memory: .space 16; result: .space {STATE_BYTES}
        """,
    )
    results = [simulate(program), emulate(tools, program)]
    assert [status for status, _ in results] == [0, 0]
    ours, theirs = (np.frombuffer(out, "<u4").reshape(len(cases), STATES, -1) for _, out in results)
    differences = {
        cases[case].strip(): f"{WORDS[word]} is {ours[case, state, word]:#x}, "
        f"not {theirs[case, state, word]:#x}"
        for case, state, word in np.argwhere(ours != theirs)
    }
    assert not differences, "\n".join(f"{code!r}: {fault}" for code, fault in differences.items())


def test_every_instruction_with_random_operands(cross_tools, tmp_path):
    rng = random.Random(1)
    cases = [snippet(opcode, rng) for opcode in OPCODES for _ in range(10)]
    assert_same_as_qemu(cross_tools, tmp_path, cases, rng)


def test_random_programs(cross_tools, tmp_path):
    rng = random.Random(2)
    cases = ["\n".join(snippet(op, rng) for op in rng.choices(OPCODES, k=30)) for _ in range(150)]
    assert_same_as_qemu(cross_tools, tmp_path, cases, rng)


def test_calls_of_every_size_keep_registers_through_spills(cross_tools, tmp_path):
    ring = [("call", 4), ("callx", 12), ("call", 8), ("callx", 4), ("call", 12), ("callx", 8)]
    functions = []
    for index, (call, size) in enumerate(ring):
        callee, kept = f"function{(index + 1) % len(ring)}", range(3, size)
        functions.append(f"""
            .align 4; function{index}: entry sp, 64
            beqz a2, 1f
            {"; ".join(f"addi a{n}, a{n - 1}, {n + index}" for n in kept)}
            addi a{size + 2}, a2, -1
            movi a{size}, {callee}
            {call}{size} {f"a{size}" if call == "callx" else callee}
            addx8 a2, a{size + 2}, a2
            {"; ".join(f"addx2 a2, a2, a{n}; xor a2, a2, a{size + 2}" for n in kept)}
            1: {"_retw" if index % 2 else "retw.n"}""")
    main = f"movi a6, 100; call4 function0; movi a3, sum; s32i a6, a3, 0; {write('sum', 4)}"
    code = f"{main}; movi a6, 0; {EXIT}; {''.join(functions)}; .data; sum: .word 0"
    program = link(cross_tools, tmp_path, code)
    assert simulate(program) == emulate(cross_tools, program)
    assert simulate(program)[1] != bytes(4)


@pytest.mark.parametrize("level", ["-O0", "-Os", "-O2", "-O3"])
def test_compiled_c(cross_tools, tmp_path, level):
    source = Path(__file__).with_name("workout.c")
    start = f"call8 main; mov a6, a10; {EXIT}"
    program = link(cross_tools, tmp_path, start, source, level, "-fwrapv", mul_high=False)
    status, output = simulate(program)
    assert (status, output) == emulate(cross_tools, program)
    assert (status, len(output)) == (42, 4 * 6 * 20)
