"""Linear maps, rounded and laid out as the engine's kernels read them. See docs/model-format.md."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .records import BLOCK_ROWS, GROUP, block_type

Floats = NDArray[np.floating[Any]]

VECTOR = 16
# Added to a matrix's bits to name the layouts of version 2, whose columns are padded only to 16.
TIGHT = 16


@dataclass(frozen=True)
class Linear:
    """y = weight @ x + bias."""

    weight: Floats
    """[outputs, inputs]"""
    bias: Floats
    bits: int = 8
    """4 or 8. Codes are within -8..7 or -127..127."""
    scales: Floats | None = None
    """What a code of 1 stands for in each row; by default the largest weight gets the largest code.
    A matrix that is quantised already keeps its codes if its scales are given."""

    @property
    def layout(self) -> int:
        """What the engine must be told about `matrix(self)`, besides its shape."""
        return TIGHT + self.bits

    def rounded(self) -> tuple[NDArray[np.int8], Floats]:
        """The codes, and each row's scale."""
        highest = 2 ** (self.bits - 1) - 1
        scales = np.abs(self.weight).max(1) / highest if self.scales is None else self.scales
        codes = np.rint(self.weight / np.where(scales, scales, 1)[:, None])
        return codes.clip(max(-highest - 1, -127), highest).astype(np.int8), scales

    def times(self, gains: float | Floats) -> Self:
        """With every output, or each, multiplied."""
        scales = None if self.scales is None else self.scales * gains
        weight = self.weight * np.reshape(gains, (-1, 1))
        return replace(self, weight=weight, bias=self.bias * gains, scales=scales)

    def rows(self, chosen: NDArray[np.integer[Any]]) -> Self:
        """These outputs, in this order. -1 gives one that is always zero."""
        scales = None if self.scales is None else self.scales[chosen]
        taken = replace(self, weight=self.weight[chosen], bias=self.bias[chosen], scales=scales)
        return taken.times((chosen >= 0).astype(np.float32))

    def columns(self, chosen: NDArray[np.integer[Any]], bias: bool = True) -> Self:
        """These inputs, in this order. -1 gives one that counts for nothing."""
        return replace(self, weight=self.weight[:, chosen] * (chosen >= 0), bias=self.bias * bias)


def _blocks(kind: np.dtype[np.void], **fields: NDArray[Any]) -> bytes:
    blocks = np.zeros(len(fields["scales"]) // BLOCK_ROWS, kind)
    for name, values in fields.items():
        blocks[name] = values.reshape(blocks[name].shape)
    return blocks.tobytes()


def _padded(values: NDArray[Any], *steps: int) -> NDArray[Any]:
    return np.pad(values, [(0, -n % step) for n, step in zip(values.shape, steps, strict=False)])


def matrix(linear: Linear) -> bytes:
    """In the layout `linear.layout`, with rows and columns padded to multiples of 16."""
    codes, scales = linear.rounded()
    codes, scales = _padded(codes, BLOCK_ROWS, VECTOR), _padded(scales, BLOCK_ROWS)
    kind = block_type(codes.shape[1], linear.bits, grouped=False)
    if linear.bits == 4:
        # A block's halves share their bytes. The kernels take low codes at 16 times their worth.
        halves = codes.reshape(-1, 2, BLOCK_ROWS // 2, codes.shape[1])
        codes = halves[:, 1] * 16 + (halves[:, 0] & 15)
        scales = scales.reshape(halves.shape[:3]) / [[16], [1]]
    biases = _padded(linear.bias, BLOCK_ROWS)
    return _blocks(kind, scales=scales.flatten(), biases=biases, codes=codes)


def grouped_matrix(
    codes: NDArray[np.int8], multipliers: NDArray[np.int8] | None, scales: Floats, biases: Floats
) -> bytes:
    """In a layout of version 1: 4 bits with multipliers, or else 8. All must be padded already."""
    codes = codes.reshape(len(codes), -1, GROUP)
    columns = codes.shape[1] * GROUP
    if multipliers is None:
        return _blocks(block_type(columns, 8), scales=scales, biases=biases, codes=codes)
    pairs = codes[..., VECTOR:] * 16 + (codes[..., :VECTOR] & 15)
    kind = block_type(columns, 4)
    return _blocks(kind, scales=scales, biases=biases, multipliers=multipliers, codes=pairs)
