"""Every opcode of pie.tab, from its assembler macro to its effect, against pie_model.py."""

import random
import re
import struct
import subprocess
from dataclasses import replace

import pytest

from simulator.engine import Chip, Region, build
from simulator.tables import read_table
from tests.simulator import pie_model
from tests.simulator.pie_model import State, join, split
from tests.simulator.programs import link

OPCODES = read_table("pie.tab")
VARIANTS, STATES, MEMORY_BYTES = 6, 12, 512
# a0 to a2 are for the harness.
FREE = range(3, 16)
QACC_WORDS = [f"qacc_{half}_{word}" for half in "lh" for word in range(5)]
SPECIALS = [*(f"ur.{name}" for name in (*QACC_WORDS, "accx_0", "accx_1", "sar_byte")), "sr.sar"]
LAYOUT = struct.Struct(f"<128s16I16I{len(SPECIALS)}I")


def transfers(loading):
    """Between the registers and the state at a2."""
    word, real, vector = ("l32i", "lsi", "ld.qr") if loading else ("s32i", "ssi", "st.qr")
    scalars = [f"{word} a{n}, a2, {128 + 4 * n}" for n in FREE]
    others = [f"{vector} q{n}, a2, {16 * n}" for n in range(8)]
    others += (f"{real} f{n}, a2, {192 + 4 * n}" for n in range(16))
    for index, name in enumerate(SPECIALS):
        move = f"{word} a3, a2, {256 + 4 * index}"
        others.append(f"{move}; w{name} a3" if loading else f"r{name} a3; {move}")
    return "\n".join(others + scalars if loading else scalars + others)


def pack(state):
    specials = *split(state.qacc, 32, total=320), *split(state.accx, 32, total=64)
    vectors = join(state.q, 128).to_bytes(128, "little")
    return LAYOUT.pack(vectors, *state.a, *state.f, *specials, state.sar_byte, state.sar)


def random_lanes(rng, bits, total):
    edges = [0, 1, -1, 2 ** (bits - 1), 2 ** (bits - 1) - 1, 2 ** (bits - 1) + 1]
    small = rng.randrange(2, bits + 1)
    share = rng.choice([0, 0.5, 1])
    return join(
        [
            rng.choice(edges)
            if rng.random() < share
            else rng.getrandbits(small) * rng.choice([1, -1])
            for _ in range(total // bits)
        ],
        bits,
    )


def random_operands(opcode, rng):
    """A register is repeated only where the hardware allows it: never among those written."""
    pools = {"a": rng.sample(FREE, 4), "f": rng.sample(range(16), 4), "q": rng.sample(range(8), 5)}
    operands = [
        pools[field.kind].pop() if field.kind in pools else rng.choice(field.values)
        for field in opcode.fields
    ]
    vectors = [index for index, field in enumerate(opcode.fields) if field.kind == "q"]
    if len(vectors) > 1 and "zip" not in opcode.name and rng.random() < 0.5:
        operands[vectors[-1]] = operands[rng.choice(vectors[:-1])]
    return operands


def random_state(opcode, operands, rng, base):
    bits = 16 if "16" in opcode.name else 32 if "32" in opcode.name else 8
    state = State(
        a=[rng.choice([rng.getrandbits(32), rng.randrange(20)]) for _ in range(16)],
        f=[rng.getrandbits(32) for _ in range(16)],
        q=[random_lanes(rng, bits, 128) for _ in range(8)],
        qacc=random_lanes(rng, 40 if bits == 16 else 20, 320),
        accx=random_lanes(rng, 40, 40),
        sar=rng.randrange(rng.choice([9, 32, 64])),
        sar_byte=rng.randrange(16),
        memory=bytearray(rng.randbytes(MEMORY_BYTES)),
        base=base,
    )
    if re.search(r"\bv?(ld|st)", opcode.name):
        pointer = next(
            n for n, field in zip(operands, opcode.fields, strict=True) if field.kind == "a"
        )
        state.a[pointer] = base + rng.randrange(128, 256)
    if "xq" in opcode.name:
        state.q[operands[1]] = join([rng.randrange(60) for _ in range(8)], 16)
    return state


def spell(opcode, operands):
    prefixes = (field.kind * (field.kind in "afq") for field in opcode.fields)
    return f"{opcode.name} {', '.join(map('{}{}'.format, prefixes, operands, strict=True))}"


@pytest.fixture(scope="module")
def rig(cross_tools, tmp_path_factory):
    """A chip with a function for each list of instructions, and those lists by name."""
    rng = random.Random(0)
    cases = {
        opcode.name: [[(opcode, random_operands(opcode, rng))] for _ in range(VARIANTS)]
        for opcode in OPCODES
    }
    # QACC is seen as bits, as 16 lanes or as 8, in any order.
    views = [op for op in OPCODES if "qacc" in op.name and not re.search(r"\b(ld|st)", op.name)]
    cases["mixed"] = [
        [(opcode, random_operands(opcode, rng)) for opcode in rng.choices(views, k=6)]
        for _ in range(50)
    ]
    lines = [f".align 4; load: {transfers(True)}; ret; .align 4; save: {transfers(False)}; ret"]
    for name, variants in cases.items():
        for index, steps in enumerate(variants):
            body = "\n".join(spell(*step) for step in steps)
            lines.append(
                f".align 4; .global case.{name}.{index}; case.{name}.{index}: entry sp, 32\n"
                f"s32i a0, sp, 0; call0 load\n{body}\ncall0 save; l32i a0, sp, 0; retw"
            )
    folder = tmp_path_factory.mktemp("pie")
    (folder / "cases.S").write_text("\n".join(lines) + "\n")
    return Chip(build([folder / "cases.S"], folder / "build")), cases


@pytest.mark.parametrize("name", [*(opcode.name for opcode in OPCODES), "mixed"])
def test_effect(rig, name):
    chip, cases = rig
    rng = random.Random(name)
    registers = chip.allocate(Region.SRAM, LAYOUT.size)
    memory = chip.allocate(Region.SRAM, MEMORY_BYTES)
    for index, steps in enumerate(cases[name]):
        for _ in range(STATES):
            state = random_state(*steps[0], rng, memory)
            chip.write(registers, pack(state))
            chip.write(memory, bytes(state.memory))
            chip.call(f"case.{name}.{index}", registers)
            for opcode, operands in steps:
                lists = {part: getattr(state, part).copy() for part in ("a", "f", "q", "memory")}
                old, state = state, replace(state, **lists)
                pie_model.execute(old, state, opcode.name, operands)
            text = [spell(*step) for step in steps]
            assert LAYOUT.unpack(chip.read(registers, LAYOUT.size)) == LAYOUT.unpack(pack(state)), (
                text
            )
            assert chip.read(memory, MEMORY_BYTES) == state.memory, text


def test_no_two_opcodes_share_an_encoding():
    opcodes = [*OPCODES, *read_table("scalar.tab")]
    clashes = [
        (one.name, other.name)
        for index, one in enumerate(opcodes)
        for other in opcodes[:index]
        if one.size == other.size and not (one.pattern ^ other.pattern) & one.mask & other.mask
    ]
    assert clashes == []


@pytest.mark.parametrize(
    "line",
    [
        "ee.vld.128.ip q0, a2, 8",
        "ee.vld.128.ip q0, a2, 2048",
        "ee.vldbc.8.ip q0, a2, -1",
        "ee.zero.q q8",
        "ee.zero.q a1",
        "ee.andq q0, q1",
    ],
)
def test_assembler_refuses_a_bad_operand(cross_tools, tmp_path, line):
    with pytest.raises(subprocess.CalledProcessError):
        link(cross_tools, tmp_path, line)
