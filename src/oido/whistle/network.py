"""A Whistle model as its publisher stores it: sizes, and tensors in a fixed order."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

GROUP = 128
LANES = 4
CONDITIONS = 8
HEAD_TAPS = 3
BANDS = 80
STEM_BANDS = 10

LAYER_ORDER = (0, 7, 3, 5, 1, 2, 4, 6)
"""The decoder was trained to work with the first two or more of these."""


@dataclass(frozen=True)
class Sizes:
    """The defaults are the published model's."""

    width: int = 512
    heads: int = 8
    shared_heads: int = 2
    key_width: int = 48
    channels: int = 128
    kernel: int = 9
    blocks: int = 8
    layers: int = 8
    tokens: int = 8199
    text_tokens: int = 8192
    positions: int = 320
    sites: tuple[int, ...] = (3, 7)
    orders: tuple[int, ...] = (2, 2, 3, 3)
    """Of each table at a site."""
    table_rows: int = 18432
    site_taps: int = 4
    site_spacing: int = 3
    rotary_base: float = 100_000.0

    @property
    def value_width(self) -> int:
        return self.width // self.heads

    @property
    def mixer_rows(self) -> int:
        return 8 if self.width < 256 else 16

    def kept_layers(self, depth: int) -> list[int]:
        """A file that was cut before has lost the layers' numbers, but not their order."""
        order = LAYER_ORDER[: self.layers]
        return sorted(sorted(order).index(layer) for layer in order[:depth])


@dataclass(frozen=True)
class Matrix:
    """A group of 128 weights is its norm times the Walsh-Hadamard rotation of its levels."""

    indices: NDArray[np.uint8]
    """[row, group, 16 * bits], lowest bits first"""
    norms: NDArray[np.float16]
    """[row, group]"""

    @property
    def bits(self) -> int:
        return int(self.indices.shape[2] * 8 // GROUP)

    def __getitem__(self, rows: slice) -> Matrix:
        return Matrix(self.indices[rows], self.norms[rows])


@dataclass(frozen=True)
class Tokenizer:
    pieces: tuple[bytes, ...]
    """What each token writes; a language's is its tag."""
    start: int
    end: int


@dataclass(frozen=True)
class Network:
    sizes: Sizes
    levels: Mapping[int, NDArray[np.float32]]
    """The codebook for each number of bits."""
    arrays: Mapping[str, NDArray[Any]]
    matrices: Mapping[str, Matrix]
    tokenizer: Tokenizer


class Kind(IntEnum):
    HALF = 1
    FLOAT = 2
    MATRIX = 3
    BYTES = 4


class Tensor(NamedTuple):
    name: str
    kind: Kind
    shape: tuple[int, ...]


def _half(name: str, *shape: int) -> Tensor:
    return Tensor(name, Kind.HALF, shape)


def _matrix(name: str, rows: int, columns: int) -> Tensor:
    return Tensor(name, Kind.MATRIX, (rows, columns))


def _mixer(sizes: Sizes, name: str) -> Iterator[Tensor]:
    for vector in ("scale1", "scale2", "bias", "scale3", "scale4"):
        yield _half(f"{name}.{vector}", sizes.width)
    rows, columns = sizes.mixer_rows, sizes.width // sizes.mixer_rows
    for stage in range(3):
        yield _half(f"{name}.{stage}.left", rows, rows)
        yield _half(f"{name}.{stage}.right", columns, columns)
    yield _half(f"{name}.chooser", sizes.width, CONDITIONS)
    yield _half(f"{name}.conditions", CONDITIONS, sizes.width)


def _attention(sizes: Sizes, name: str, source_heads: int) -> list[Tensor]:
    width = sizes.width
    return [
        _matrix(f"{name}.queries", sizes.heads * sizes.key_width, width),
        _matrix(f"{name}.keys", source_heads * sizes.key_width, width),
        _matrix(f"{name}.values", source_heads * sizes.value_width, width),
        _matrix(f"{name}.gates", width, width),
        _matrix(f"{name}.out", width, width),
        _half(f"{name}.queries.norm", sizes.key_width),
        _half(f"{name}.keys.norm", sizes.key_width),
    ]


def _lanes(sizes: Sizes, name: str, layers: int) -> Iterator[Tensor]:
    shapes = {"in": (LANES,), "out": (LANES,), "mix": (LANES, LANES)}
    yield from (_half(f"{name}.{part}.gain", layers) for part in shapes)
    yield from (_half(f"{name}.{part}.offsets", layers, *shapes[part]) for part in shapes)
    for part, shape in shapes.items():
        yield _matrix(f"{name}.{part}.map", layers * LANES ** len(shape), LANES * sizes.width)


def _layer(sizes: Sizes, name: str) -> Iterator[Tensor]:
    attention = _attention(sizes, f"{name}.self", sizes.shared_heads)
    yield _half(f"{name}.self.norm", sizes.width)
    yield from attention[:3]
    yield from (_half(f"{map.name}.taps", HEAD_TAPS, map.shape[0]) for map in attention[:3])
    yield from (*attention[5:], *attention[3:5])
    yield _half(f"{name}.self.out.norm", sizes.width)
    yield _half(f"{name}.self.gate", 1)
    yield _half(f"{name}.mixer.norm", sizes.width)
    yield from _mixer(sizes, f"{name}.mixer")


def _block(sizes: Sizes, name: str) -> Iterator[Tensor]:
    width = sizes.width
    for part in ("first", "self", "self.out", "expansion", "kernel", "second"):
        yield _half(f"{name}.{part}.norm", width)
    yield from _attention(sizes, f"{name}.self", sizes.shared_heads)
    yield _half(f"{name}.self.gate", 1)
    yield _matrix(f"{name}.expansion", 2 * width, width)
    yield _matrix(f"{name}.contraction", width, width)
    yield _half(f"{name}.kernel", sizes.kernel, width)
    yield from _mixer(sizes, f"{name}.first")
    yield from _mixer(sizes, f"{name}.second")


def tensors(sizes: Sizes) -> Iterator[Tensor]:
    """Those of a `.cact` file, which gives them no names, in its order."""
    width, tables = sizes.width, len(sizes.orders)
    yield _matrix("embedding", sizes.tokens, width)
    for layer in range(sizes.layers):
        yield from _layer(sizes, f"layer{layer}")
    yield from _lanes(sizes, "decoder", sizes.layers)
    yield from (Tensor(f"{stage}.permutation", Kind.FLOAT, (width,)) for stage in range(2))
    for layer in sizes.sites:
        yield _matrix(f"layer{layer}.site.tables", tables * sizes.table_rows, width // tables)
        yield _matrix(f"layer{layer}.site.keys", width, width)
        yield _matrix(f"layer{layer}.site.values", width, width)
        yield _half(f"layer{layer}.site.taps", sizes.site_taps, width)
    yield _half("decoder.norm", width)
    yield Tensor("audio", Kind.FLOAT, (13,))
    for layer in range(sizes.layers):
        yield _half(f"layer{layer}.cross.norm", width)
        yield from _attention(sizes, f"layer{layer}.cross", sizes.heads)
        yield _half(f"layer{layer}.cross.out.norm", width)
        yield _half(f"layer{layer}.cross.gate", 1)
    yield _half("position.gate", 1)
    for block in range(sizes.blocks):
        yield from _block(sizes, f"block{block}")
    yield from _lanes(sizes, "encoder", sizes.blocks)
    yield _half("encoder.norm", width)
    yield _half("stem.kernel", 9, sizes.channels)
    for stage in range(2):
        yield _half(f"stem.{stage}.kernel", 9, sizes.channels)
        yield _matrix(f"stem.{stage}.pointwise", sizes.channels, sizes.channels)
    yield _matrix("stem.projection", width, STEM_BANDS * sizes.channels)
    yield Tensor("mel", Kind.FLOAT, (257, BANDS))
    yield Tensor("tokenizer", Kind.BYTES, ())
