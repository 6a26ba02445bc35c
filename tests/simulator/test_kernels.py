"""Each PIE kernel gives the bits of its plain twin, and keeps within its arrays."""

import itertools
import struct

import numpy as np
import pytest

from simulator.engine import Chip, build_engine

ROWS, GROUP = 16, 32


class GuardedChip(Chip):
    """Each array ends where its memory does, so going past one is a fault."""

    def __init__(self, program):
        super().__init__(program)
        self._ends = itertools.count(0x10000000, 1 << 20)

    def put(self, array):
        data = bytes(array)
        address = next(self._ends) - len(data)
        self.map(address, len(data), writable=True)
        self.write(address, data)
        return address


@pytest.fixture(scope="module")
def program(cross_tools):
    return build_engine()


@pytest.fixture
def chip(program):
    return GuardedChip(program)


def test_every_kernel_has_a_test_here(program):
    names = {symbol.name for symbol in program.symbols if symbol.exported}
    kernels = {name.removeprefix("oido_") for name in names if name.endswith("_pie")}
    assert kernels
    assert {f"test_{kernel}" for kernel in kernels} <= set(globals())


def codes(rng, values, count, lowest):
    """Bytes of a kind: random, all at one end of their range, or each at either end."""
    choices = {"random": range(lowest, 128), "lowest": [lowest], "highest": [127]}
    return rng.choice(choices.get(values, [lowest, 127]), count).astype(np.int8)


@pytest.mark.parametrize("values", ["random", "lowest", "highest", "either end"])
@pytest.mark.parametrize("columns", [32, 64, 96, 128, 160, 192, 256, 992, 1024])
@pytest.mark.parametrize("bits", [4, 8])
def test_product_pie(chip, bits, columns, values):
    rng = np.random.default_rng([bits, columns])

    def floats(count):
        sizes = 10.0 ** rng.integers(*((-3, 3) if values == "random" else (-25, 15)), count)
        return (rng.normal(size=count) * sizes).astype(np.float32)

    for count, padding, add in [(1, 0, False), (2, 16, True), (7, 48, False), (13, 0, True)]:
        stride, out_stride = columns + padding, ROWS + padding
        multipliers = codes(rng, values, ROWS * columns // GROUP, -128)
        block = struct.pack(
            "<5I",
            chip.put(codes(rng, values, ROWS * columns * bits // 8, -128)),
            chip.put(multipliers) if bits == 4 else 0,
            chip.put(floats(ROWS)),
            chip.put(floats(ROWS)),
            columns,
        )
        activations = chip.put(codes(rng, values, (count + 1) * stride, -127))
        frames = struct.pack("<4I", activations, chip.put(floats(count)), stride, count)
        before = floats(count * out_stride)
        results = []
        for kernel in ("oido_product_pie", "oido_product_plain"):
            out, sums = chip.put(before), chip.put(rng.bytes(8 * ROWS * (count + 1)))
            chip.call(kernel, chip.put(block), chip.put(frames), out, out_stride, add, sums)
            results.append(chip.read(out, before.nbytes))
        assert results[0] == results[1] != bytes(before)
