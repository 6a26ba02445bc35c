"""Whistle's kernels give the right whole numbers, here and on the chip, within their arrays."""

import ctypes
import struct

import numpy as np
import pytest

from oido.binding import library
from tests.arguments import pointer
from tests.simulator.test_kernels import chip, codes, program  # noqa: F401

ROWS, GROUP = 16, 128
BOOK_BYTES = 1024 + 8 + 16

codebook_cases = pytest.mark.parametrize(
    ("bits", "frames", "values"),
    [(b, f, v) for b in (2, 4) for f in (1, 2, 20) for v in ("random", "lowest", "either end")],
)
fine_cases = pytest.mark.parametrize(
    ("rows", "depth", "slabs"), [(1, 512, 1), (1, 8, 64), (16, 32, 4), (40, 16, 16), (8, 8, 1)]
)


def codebook_case(bits, frames, values):
    """The codebook, indices, codes, and the right sums."""
    rng = np.random.default_rng(frames)
    levels, book = codes(rng, values, 16, -127), np.zeros(BOOK_BYTES, np.uint8)
    library.oido_fill_codebook(pointer(book), bits, pointer(levels), ctypes.c_float(1))
    chosen = rng.integers(2**bits, size=(ROWS, GROUP))
    indices = np.packbits(chosen[..., None] >> np.arange(bits) & 1, bitorder="little")
    inputs = codes(rng, values, frames * GROUP + 96, -127)
    sums = inputs[:-96].reshape(frames, GROUP).astype(int) @ levels[chosen].T
    return book, indices, inputs, sums


def fine_case(rows, depth, slabs):
    """Both factors with their slack, and the right product. One sum is as large as can be."""
    rng = np.random.default_rng(depth)
    left, right = rng.normal(size=(rows, depth)), rng.normal(size=(depth, slabs * 8))
    right[:, 0] = -left[0]
    left = np.rint(32_000 * left / np.linalg.norm(left, axis=1, keepdims=True)).astype(int)
    right = np.rint(32_752 * right / np.linalg.norm(right, axis=0)).astype(int)
    product = (left @ right + 16_384) >> 15
    right, product = (x.reshape(len(x), slabs, 8).swapaxes(0, 1).ravel() for x in (right, product))
    return *(np.pad(x.ravel(), (0, 8)).astype(np.int16) for x in (left, right)), product


@codebook_cases
@pytest.mark.parametrize("kernel", ["oido_codebook_sums_plain", "oido_codebook_sums"])
def test_codebook_sums(kernel, bits, frames, values):
    *arrays, expected = codebook_case(bits, frames, values)
    sums = np.zeros((frames, ROWS), np.int32)
    getattr(library, kernel)(*map(pointer, arrays), frames, pointer(sums))
    assert (sums == expected).all()


@codebook_cases
def test_codebook_sums_pie(chip, bits, frames, values):  # noqa: F811
    book, indices, inputs, expected = codebook_case(bits, frames, values)
    sums = chip.put(bytes(8 * expected.size))
    addresses = chip.put(book), chip.put(indices), chip.put(inputs)
    chip.call("oido_codebook_sums_pie", *addresses, frames, sums)
    found = [low for low, _ in struct.iter_unpack("<ii", chip.read(sums, 8 * expected.size))]
    assert found == expected.ravel().tolist()


@fine_cases
@pytest.mark.parametrize("kernel", ["oido_fine_product_plain", "oido_fine_product"])
def test_fine_product(kernel, rows, depth, slabs):
    left, right, expected = fine_case(rows, depth, slabs)
    out = np.zeros(len(expected), np.int16)
    getattr(library, kernel)(pointer(left), pointer(right), pointer(out), rows, depth, slabs)
    assert (out == expected).all()


@fine_cases
def test_fine_product_pie(chip, rows, depth, slabs):  # noqa: F811
    left, right, expected = fine_case(rows, depth, slabs)
    out = chip.put(bytes(2 * len(expected)))
    chip.call("oido_fine_product_pie", chip.put(left), chip.put(right), out, rows, depth, slabs)
    assert (np.frombuffer(chip.read(out, 2 * len(expected)), np.int16) == expected).all()
