"""Each PIE kernel gives the bits of its plain twin, and keeps within its arrays."""

import itertools
import re
import struct
from pathlib import Path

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


def test_every_kernel_has_a_test_here(chip):
    """But for Whistle's, which are with its other tests."""
    symbols = [s for s in chip.program.symbols if s.exported and s.name.endswith("_pie")]
    kernels = {s.name for s in symbols if not chip.file_at(s.address).startswith("whistle")}
    assert kernels
    assert kernels <= set(re.findall(r'"(oido_\w+)"', Path(__file__).read_text()))


def codes(rng, values, count, lowest):
    """Bytes of a kind: random, all at one end of their range, or each at either end."""
    choices = {"random": range(lowest, 128), "lowest": [lowest], "highest": [127]}
    return rng.choice(choices.get(values, [lowest, 127]), count).astype(np.int8)


@pytest.mark.parametrize("values", ["random", "lowest", "highest", "either end"])
@pytest.mark.parametrize(
    ("packing", "columns"),
    [
        *itertools.product(["grouped"], [32, 64, 96, 128, 160, 192, 992, 1024]),
        *itertools.product(["bytes", "paired"], [16, 32, 48, 64, 80, 96, 112, 176, 1008, 1024]),
    ],
)
def test_product_pie(chip, packing, columns, values):
    bits = 8 if packing == "bytes" else 4
    rng = np.random.default_rng([bits, columns])

    def floats(count):
        sizes = 10.0 ** rng.integers(*((-3, 3) if values == "random" else (-25, 15)), count)
        return (rng.normal(size=count) * sizes).astype(np.float32)

    for count, padding, add in [(1, 0, False), (2, 16, True), (7, 48, False), (13, 0, True)]:
        stride, out_stride = columns + padding, ROWS + padding
        multipliers = codes(rng, values, ROWS * columns // GROUP, -128).clip(-15, 15)
        block = struct.pack(
            "<6I",
            chip.put(codes(rng, values, ROWS * columns * bits // 8, -128)),
            chip.put(multipliers) if packing == "grouped" else 0,
            chip.put(floats(ROWS)),
            chip.put(floats(ROWS)),
            columns,
            packing == "paired",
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


ROW_KINDS = ["random", "large", "piece edges", "extreme"]
# The kernels for rows may read this many floats past the end.
SLACK = 8


def row_of(kind, count):
    rng = np.random.default_rng(count)
    extremes = np.array([0, 1e-45, 1e-38, 0.5, 1.5, 2.5, 127, 2**27, 3e38, np.inf])
    values = {
        "random": rng.normal(0, 3, count + SLACK),
        "large": rng.normal(0, 1000, count + SLACK),
        "piece edges": rng.integers(-132, 133, count + SLACK) / 16,
        "extreme": rng.choice([*extremes, *-extremes], count + SLACK),
    }[kind].astype(np.float32)
    values[count:] = np.nan
    return values


def assert_twins(chip, kernel, *arguments, returns=False):
    """Arrays are copied to the chip, and compared afterwards. A tuple becomes their addresses."""
    results = []
    for name in (kernel, kernel.replace("_pie", "_plain")):
        arrays = []

        def place(value, arrays=arrays):
            if isinstance(value, tuple):
                return chip.put(struct.pack(f"<{len(value)}I", *map(place, value)))
            if isinstance(value, np.ndarray):
                arrays.append((chip.put(value), value))
                return arrays[-1][0]
            return value

        returned = chip.call(name, *map(place, arguments))
        after = [chip.read(address, value.nbytes) for address, value in arrays]
        assert returns or after != [bytes(value) for _, value in arrays]
        results.append((returns and returned, after))
    assert results[0] == results[1]


def random_curve(chip):
    """The address of its middle."""
    return chip.put(np.random.default_rng(0).normal(size=(256, 2)).astype(np.float32)) + 128 * 8


@pytest.mark.parametrize("kind", ROW_KINDS)
@pytest.mark.parametrize("count", [4, 8, 44, 1024])
def test_curve_pie(chip, kind, count):
    assert_twins(chip, "oido_curve_pie", random_curve(chip), row_of(kind, count), count)


@pytest.mark.parametrize("kind", ROW_KINDS)
@pytest.mark.parametrize("count", [16, 48, 1024])
def test_peak_bits_pie(chip, kind, count):
    values = row_of(kind, count)
    for _ in range(16):
        values[:count] = np.roll(values[:count], 1)
        peak = np.abs(values[:count]).max().view(np.uint32)
        for kernel in ("oido_peak_bits_pie", "oido_peak_bits_plain"):
            assert chip.call(kernel, chip.put(values), count) == peak


@pytest.mark.parametrize("kind", ROW_KINDS)
@pytest.mark.parametrize("count", [16, 48, 1024])
@pytest.mark.parametrize("in_place", [False, True])
def test_round_row_pie(chip, kind, count, in_place):
    values = row_of(kind, count)
    for gain in (1.0, 8.0, 0.0371):
        results = []
        for kernel in ("oido_round_row_pie", "oido_round_row_plain"):
            row = chip.put(values)
            rounded = row if in_place else chip.put(bytes(count))
            chip.call(kernel, row, rounded, count, gain)
            results.append(chip.read(rounded, count) + chip.read(row, values.nbytes))
        assert results[0] == results[1]


@pytest.mark.parametrize("kind", ["random", "large", "piece edges"])
@pytest.mark.parametrize("count", [8, 48, 176])
def test_the_other_float_kernels(chip, kind, count):
    row = row_of(kind, count)
    other, third = (np.concatenate([np.roll(row[:count], n), row[count:]]) for n in (1, 2))
    shorts = np.random.default_rng(0).integers(-32768, 32768, count + SLACK, np.int16)
    out = np.ones(count, np.float32)
    assert_twins(chip, "oido_moments_pie", row, count, out[:8])
    assert_twins(chip, "oido_standardize_pie", (other, third), row, out, count, 0.3, 1.7)
    assert_twins(chip, "oido_weigh_pie", random_curve(chip), row, other, count, 0.7, out[:4])
    assert_twins(chip, "oido_add_pie", row, other, 0.3, out, count)
    assert_twins(chip, "oido_multiply_pie", row, other, out, count)
    assert_twins(chip, "oido_multiply_add_pie", row, other, out, count)
    assert_twins(chip, "oido_gate_pie", row, other, shorts[:count], count)
    assert_twins(chip, "oido_widen_pie", shorts, row, other, out, count)


@pytest.mark.parametrize("run", [1, 4, 16, 64])
def test_the_transform(chip, run):
    points, twiddles = row_of("large", 512)[:512], row_of("random", 768)[:768]
    assert_twins(chip, "oido_transform_pass_pie", points, np.zeros_like(points), run, twiddles)


@pytest.mark.parametrize("shift", [0, -100, 100])
@pytest.mark.parametrize("count", [4, 44])
def test_the_largest_float_is_found_wherever_it_is(chip, shift, count):
    values = row_of("random", count) + np.float32(shift)
    for _ in range(8):
        values[:count] = np.roll(values[:count], 1)
        for kernel in ("oido_largest_bits_pie", "oido_largest_bits_plain"):
            assert chip.call(kernel, chip.put(values), count) == values[:count].max().view(
                np.uint32
            )


@pytest.mark.parametrize("extreme", [False, True])
@pytest.mark.parametrize(("channels", "taps"), [(8, 1), (16, 2), (48, 16), (176, 31)])
def test_the_filters(chip, channels, taps, extreme):
    rng = np.random.default_rng(taps)

    def draw(reach, count):
        values = (
            rng.choice([-reach, reach], count) if extreme else rng.integers(-reach, reach, count)
        )
        return values.astype(np.int16)

    out, size = np.ones(channels, np.int16), (taps + 2) * channels
    weights = draw(min(65535 // taps, 32767), size)
    assert_twins(chip, "oido_depthwise_pie", draw(32767, size), weights, out, channels, taps)
    weights = draw(6553, 10 * channels + 16)
    assert_twins(chip, "oido_spread_pie", draw(32767, 16), weights, out, channels)


@pytest.mark.parametrize("peak", [1, 2, 127, 1000, 16384, 32767])
@pytest.mark.parametrize("count", [16, 528])
def test_narrowing(chip, peak, count):
    row = np.random.default_rng(peak).integers(0, peak, count + 16).astype(np.int16)
    row[count:], shift = 32767, peak.bit_length() - 1
    for place in range(16):
        peaked = row.copy()
        peaked[place] = peak
        assert_twins(chip, "oido_highest_pie", peaked, count, returns=True)
    gain, narrow = (127 * 256 << shift) // peak, np.zeros(count, np.int8)
    assert_twins(chip, "oido_narrow_pie", peaked, narrow, count, gain, shift)
    codes = chip.put(narrow)
    chip.call("oido_narrow", chip.put(peaked), codes, count)
    found = np.frombuffer(chip.read(codes, count), np.int8)
    assert np.abs(found - peaked[:count] / peak * 127).max() < 0.52
