"""This computer's fastest product kernel against the plain one."""

import ctypes
import itertools

import numpy as np
import pytest

from oido.binding import library
from tests.arguments import pointer, structure

ROWS, FRAMES = 16, 5


@pytest.mark.parametrize("extreme", [False, True])
@pytest.mark.parametrize(
    ("packing", "columns"),
    [
        *itertools.product(["bytes", "paired", "grouped"], [32, 96, 384, 1024]),
        *itertools.product(["bytes", "paired"], [16, 176]),
    ],
)
@pytest.mark.parametrize("add", [False, True])
def test_the_product_equals_its_plain_twin(add, packing, columns, extreme):
    rng = np.random.default_rng(columns)

    def draw(low, high, count):
        return rng.choice([low, high] if extreme else range(low, high + 1), count).astype(np.int8)

    weights, multipliers = draw(-128, 127, ROWS * columns), draw(-15, 15, ROWS * columns // 32)
    codes = draw(-127, 127, (FRAMES + 1) * columns)
    scales, biases, frame_scales = rng.normal(size=(3, ROWS)).astype(np.float32)
    multipliers = multipliers if packing == "grouped" else None
    block = structure(weights, multipliers, scales, biases, columns, int(packing == "paired"))
    frames = structure(codes, frame_scales, columns, FRAMES)
    before = rng.normal(size=(FRAMES, ROWS)).astype(np.float32)
    fast, plain = before.copy(), before.copy()
    for kernel, out in ((library.oido_product, fast), (library.oido_product_plain, plain)):
        kernel(block, frames, pointer(out), ROWS, add, None)
    assert fast.tobytes() == plain.tobytes() != before.tobytes()


@pytest.mark.skipif(not hasattr(library, "oido_curve_avx2"), reason="not an x86-64 computer")
@pytest.mark.parametrize("count", [16, 80, 384])
def test_the_loops_on_a_row_equal_their_plain_twins(count):
    rng = np.random.default_rng(count)
    curve = rng.normal(size=(256, 2)).astype(np.float32)
    given = rng.normal(0, 6, count).astype(np.float32)
    given[:4] = 8, -8, -0.0, 7.99

    def outcome(twin):
        row, codes = given.copy(), np.zeros(count, np.int8)
        at, to, middle = map(pointer, (row, codes, curve[128:]))
        peak = getattr(library, f"oido_peak_bits_{twin}")(at, count)
        getattr(library, f"oido_round_row_{twin}")(at, to, count, ctypes.c_float(4.5))
        getattr(library, f"oido_curve_{twin}")(middle, at, count - 4)
        return peak, codes.tobytes(), row.tobytes()

    assert outcome("avx2") == outcome("plain")
