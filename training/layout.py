"""Where each of the network's tensors goes in a model file, for writing and for reading back."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from oido.records import RecordKind
from oido.tables import CURVES

from .linear import Linear
from .network import (
    CHUNK_FRAMES,
    HEAD_WIDTH,
    Attention,
    Convolution,
    FeedForward,
    Network,
    Norm,
    Pool,
    Project,
    Stem,
    sinusoids,
)

# The hidden units that the engine holds in SRAM at once.
SLICE = 384


@dataclass(frozen=True)
class Matrix:
    """Views of a layer's parameters. The file holds them times `gain`."""

    weight: Tensor
    bias: Tensor
    bits: int
    gain: float = 1


@dataclass(frozen=True)
class Layout:
    kind: RecordKind
    values: list[int]
    parts: list[Tensor | Matrix]


def _matrix(layer: Linear, rows: slice = slice(None), columns: slice = slice(None)) -> Matrix:
    """When a layer is cut into columns, the first piece has the bias."""
    bias = torch.zeros_like(layer.bias) if columns.start else layer.bias.data
    return Matrix(layer.weight.data[rows, columns], bias[rows], layer.bits)


def _slices(length: int, step: int) -> list[slice]:
    return [slice(start, start + step) for start in range(0, length, step)]


def position_rows(stage: Attention, frames: int) -> Tensor:
    """The sinusoids of every distance that a query can have from a key."""
    return sinusoids(torch.arange(1 - frames, stage.left + frames), stage.frequencies)


def _attention(stage: Attention, frames: int) -> list[Tensor | Matrix]:
    query = stage.query
    parts: list[Tensor | Matrix] = [_matrix(stage.key), _matrix(stage.value)]
    parts.append(Matrix(query.weight.data, query.bias.data, query.bits, HEAD_WIDTH**-0.5))
    if stage.relative:
        table = stage.position(position_rows(stage, frames)).data
        for head in _slices(table.shape[1], HEAD_WIDTH):
            bias = table[:, head] @ stage.position_bias.data[head] * HEAD_WIDTH**-0.5
            parts.append(Matrix(table[:, head], bias, 8))
    return [*parts, _matrix(stage.out)]


def _layout(stage: nn.Module, frames: int) -> Layout:
    parts: list[Tensor | Matrix] = []
    if isinstance(stage, FeedForward | Attention | Convolution | Norm):
        parts = [stage.norm.weight.data, stage.norm.bias.data]
    match stage:
        case Stem():
            width = stage.first.out_features
            taps = [_matrix(stage.second, columns=tap) for tap in _slices(3 * width, width)]
            turns = (stage.frequencies.double() / math.tau * 2**32).round().int()
            return Layout(RecordKind.STEM, [width, 8], [_matrix(stage.first), *taps, turns])
        case FeedForward():
            slices = _slices(stage.up.out_features, SLICE)
            for hidden in slices:
                parts += [_matrix(stage.up, rows=hidden), _matrix(stage.down, columns=hidden)]
            values = [len(slices), SLICE, stage.up.bits, CURVES.index(stage.activation)]
            return Layout(RecordKind.FEED_FORWARD, values, parts)
        case Attention():
            values = [stage.heads, stage.left, stage.key.bits, stage.relative]
            return Layout(RecordKind.ATTENTION, values, parts + _attention(stage, frames))
        case Convolution():
            parts += [_matrix(stage.gated), stage.kernel.data, stage.kernel_bias.data]
            values = [len(stage.kernel), stage.out.bits]
            return Layout(RecordKind.CONVOLUTION, values, [*parts, _matrix(stage.out)])
        case Norm():
            return Layout(RecordKind.NORM, [], parts)
        case Pool():
            return Layout(RecordKind.POOL, [], [])
        case Project():
            values = [stage.out.out_features, stage.out.bits]
            return Layout(RecordKind.PROJECT, values, [_matrix(stage.out)])
    raise TypeError(f"the engine has no module for {type(stage).__name__}")


def layouts(network: Network) -> Iterator[Layout]:
    frames = 2 * CHUNK_FRAMES
    for stage in network.stages:
        yield _layout(stage, frames)
        frames //= 2 if isinstance(stage, Pool) else 1
