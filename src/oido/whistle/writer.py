"""Writes a Whistle network as the records of docs/whistle.md.

Indices and norms are copied. Gates and constant factors are folded into the gains beside them.
"""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import accumulate, chain
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..conformer.description import FrontEnd
from ..core.errors import OidoError
from ..records import BLOCK_ROWS, Record, RecordKind, record
from ..tables import FEATURE_STEP, WINDOW, model_file
from .network import LANES, Matrix, Network

LONGEST_FRAMES = 500
"""Of 40 ms. Every second costs 155 KB of PSRAM."""
TOKENS_PER_SECOND = 25
"""Two for each of the encoder's frames: more than any speech."""

_GATED_RUN = 64
_ONE = 32768
"""What the 16-bit products divide by."""

_Array = NDArray[Any]
_Parts = Iterator[_Array | bytes]


class _Part(IntEnum):
    DESCRIPTION = 0
    STEM = 1
    BLOCK = 2
    MEMORY = 3
    LAYER = 4
    OUTPUT = 5
    TABLES = 6


def languages(network: Network) -> dict[str, int]:
    """The token of each."""
    found = {}
    for token in range(network.sizes.text_tokens, network.sizes.tokens):
        if tag := re.fullmatch(rb"<\|([\w-]+)\|>", network.tokenizer.pieces[token]):
            found[tag[1].decode()] = token
    if not found:
        raise OidoError("its tokenizer names no language")
    return found


def _floats(values: ArrayLike) -> _Array:
    return np.asarray(values, "<f4")


def _sigmoid(values: _Array) -> _Array:
    result: _Array = (1 + np.tanh(values / 2)) / 2
    return result


def _turns(radians: _Array) -> _Array:
    return np.asarray(np.rint(radians / (2 * np.pi) * 2**32), "<u4")


def _byte_levels(levels: _Array) -> tuple[_Array, float]:
    """Whole numbers, and the step that brings them nearest to the levels."""
    steps = np.abs(levels).max() / np.arange(100, 127.4, 0.02)[:, None]
    wholes = np.rint(levels / steps)
    best = np.square(wholes * steps - levels).sum(1).argmin()
    return np.pad(wholes[best], (0, 16 - len(levels))).astype("i1"), steps[best, 0]


def _wide_norms(norms: _Array) -> _Array:
    """With the sign's bit given to the exponent, so that the engine meets no subnormal."""
    bits = np.maximum(norms.astype("<f4"), np.float32(2**-47)).view("<u4")
    wide: _Array = ((bits - (80 << 23)) >> 13).astype("<u2")
    return wide


def _tiles(*parts: Matrix) -> _Parts:
    """The parts' rows, one after another."""
    if len({part.bits for part in parts}) > 1:
        raise OidoError("the engine doesn't run a Whistle that mixes bit widths within a module")

    def blocks(arrays: list[_Array]) -> _Array:
        rows = np.concatenate(arrays)
        rows = np.pad(rows, [(0, -len(rows) % BLOCK_ROWS), *[(0, 0)] * (rows.ndim - 1)])
        tiles = rows.reshape(-1, BLOCK_ROWS, *rows.shape[1:]).swapaxes(1, 2)
        return np.ascontiguousarray(tiles).reshape(*tiles.shape[:2], -1).view(np.uint8)

    yield np.array([parts[0].bits], "<u4")
    norms = blocks([_wide_norms(part.norms) for part in parts])
    yield np.concatenate([norms, blocks([part.indices for part in parts])], axis=2)


def _interleaved(runs: int, *matrices: Matrix) -> _Parts:
    """Cuts each matrix into so many runs of rows, and takes a run of each in turn."""
    lengths = [len(matrix.norms) // runs for matrix in matrices]
    return _tiles(
        *(
            matrix[run * length : (run + 1) * length]
            for run in range(runs)
            for matrix, length in zip(matrices, lengths, strict=True)
        )
    )


def _fixed(factor: _Array, norm: float = 2) -> tuple[_Array, _Array]:
    """In 16 bits, each column brought to a norm of 1; and the gains that undo that."""
    lengths = np.maximum(np.linalg.norm(factor, norm, axis=0), 1e-20) * _ONE / (_ONE - 16)
    return np.rint(factor / lengths * _ONE).astype("<i2"), lengths


def _slabs(matrix: _Array) -> _Array:
    return np.ascontiguousarray(matrix.reshape(len(matrix), -1, 8).swapaxes(0, 1))


class _Writer:
    def __init__(self, network: Network) -> None:
        self.network = network
        self.sizes = network.sizes
        self.matrices = network.matrices
        last = np.arange(self.sizes.width)
        self.permutations = [*(self.array(f"{i}.permutation").astype(int) for i in (0, 1)), last]

    def array(self, name: str) -> _Array:
        return self.network.arrays[name].astype(np.float64)

    def gains(self, name: str) -> _Array:
        return 1 + self.array(f"{name}.norm")

    def description(self, depth: int, language_tokens: Sequence[int], rate: int) -> _Parts:
        sizes, tokenizer = self.sizes, self.network.tokenizer
        texts = [
            re.sub(rb"[\x00-\x1f\x7f]", b" ", piece) + b"\0"
            for piece in tokenizer.pieces[: sizes.text_tokens]
        ]
        *offsets, text_bytes = accumulate(map(len, texts), initial=0)
        yield np.array(
            [
                *(sizes.width, sizes.heads, sizes.shared_heads, sizes.key_width, sizes.channels),
                *(sizes.kernel, sizes.blocks, depth, sizes.tokens, sizes.text_tokens, text_bytes),
                *(tokenizer.start, tokenizer.end, len(language_tokens), sizes.positions, rate),
                *(len(sizes.orders), sizes.table_rows, sizes.site_taps, sizes.site_spacing),
                *(*sizes.orders, *[0] * 8)[:8],
            ],
            "<u4",
        )
        levels, steps = zip(*(_byte_levels(self.network.levels[b]) for b in (2, 4)), strict=True)
        yield from (np.array(levels), _floats(steps))
        places = _slabs(np.arange(sizes.width).reshape(sizes.mixer_rows, -1)).ravel().argsort()
        yield places[np.array(self.permutations)].astype("<u2")
        pairs = sizes.key_width // 2
        yield _turns(sizes.rotary_base ** -(np.arange(pairs) / pairs))
        yield _turns(10_000 ** -np.linspace(0, 1, sizes.width // 2))
        yield from (np.array(language_tokens, "<u4"), np.array(offsets, "<u4"), b"".join(texts))

    def stem(self) -> _Parts:
        kernel, gains = _fixed(np.pad(self.array("stem.kernel"), [(0, 7), (0, 0)]), norm=1)
        yield from (_slabs(kernel), _floats(gains * FEATURE_STEP))
        for stage in range(2):
            yield _floats(self.array(f"stem.{stage}.kernel"))
            yield from _tiles(self.matrices[f"stem.{stage}.pointwise"])
        yield from _tiles(self.matrices["stem.projection"])

    def lanes(self, name: str, layer: int, position: int) -> _Parts:
        """`position` is the layer's place after cutting, which chooses its home lane."""
        home = np.arange(LANES) == position % LANES
        maps, gains, offsets = [], [], []
        for part, lean in (("in", 8 * home - 4), ("out", 4 * home - 4), ("mix", 0)):
            offsets.append(self.array(f"{name}.{part}.offsets")[layer].ravel() + lean)
            rows = len(offsets[-1])
            gains.append(np.full(rows, self.array(f"{name}.{part}.gain")[layer]))
            maps.append(self.matrices[f"{name}.{part}.map"][layer * rows : (layer + 1) * rows])
        yield from _tiles(*maps)
        yield from (_floats(np.concatenate(gains)), _floats(np.concatenate(offsets)))

    def mixer(self, name: str, share: float) -> _Parts:
        scales = [self.array(f"{name}.scale{number}") for number in (1, 2, 3, 4)]
        chooser, chooser_gains = _fixed(self.gains(name)[:, None] * self.array(f"{name}.chooser"))
        # The chances sum to 1, so the 1 that is added to their blend can be added to each row.
        conditions, condition_gains = _fixed(1 + self.array(f"{name}.conditions"), norm=np.inf)
        yield from (chooser, _floats(chooser_gains), _slabs(conditions))
        yield from (_floats(self.gains(name) * scales[0]), _floats(self.array(f"{name}.bias")))
        for stage, after in enumerate((scales[1] * condition_gains, scales[2], scales[3] * share)):
            left, row_gains = _fixed(self.array(f"{name}.{stage}.left"))
            right, column_gains = _fixed(self.array(f"{name}.{stage}.right"))
            gains = np.outer(row_gains, column_gains).ravel()[self.permutations[stage]]
            yield from (_slabs(right), np.ascontiguousarray(left.T), _floats(gains * after))

    def taps(self, heads: int, *names: str) -> _Parts:
        if f"{names[0]}.taps" in self.network.arrays:
            parts = [np.stack(np.hsplit(self.array(f"{name}.taps"), heads)) for name in names]
            yield _floats(np.concatenate(parts, axis=2))

    def sources(self, name: str, heads: int) -> _Parts:
        keys, values = f"{name}.keys", f"{name}.values"
        yield _floats(self.gains(keys))
        yield from self.taps(heads, keys, values)
        yield from _interleaved(heads, self.matrices[keys], self.matrices[values])

    def queries(self, name: str) -> _Parts:
        queries, heads = f"{name}.queries", self.sizes.heads
        yield _floats(self.gains(queries) / np.sqrt(self.sizes.key_width))
        yield from self.taps(heads, queries)
        yield from _interleaved(heads, self.matrices[queries], self.matrices[f"{name}.gates"])
        yield from _tiles(self.matrices[f"{name}.out"])
        yield _floats(self.gains(f"{name}.out") * _sigmoid(self.array(f"{name}.gate")))

    def self_attention(self, name: str) -> _Parts:
        yield _floats(self.gains(name))
        yield from self.sources(name, self.sizes.shared_heads)
        yield from self.queries(name)

    def block(self, index: int) -> _Parts:
        name, width = f"block{index}", self.sizes.width
        yield from self.lanes("encoder", index, index)
        yield from self.mixer(f"{name}.first", 0.5)
        yield from self.self_attention(f"{name}.self")
        expansion = self.matrices[f"{name}.expansion"]
        yield _floats(self.gains(f"{name}.expansion"))
        yield from _interleaved(width // _GATED_RUN, expansion[:width], expansion[width:])
        yield from (_floats(self.array(f"{name}.kernel")), _floats(self.gains(f"{name}.kernel")))
        yield from _tiles(self.matrices[f"{name}.contraction"])
        yield from self.mixer(f"{name}.second", 0.5)

    def memory(self, layers: Sequence[int]) -> _Parts:
        yield from (_floats(self.gains("encoder")), _floats(_sigmoid(self.array("position.gate"))))
        for layer in layers:
            yield from self.sources(f"layer{layer}.cross", self.sizes.heads)

    def layer(self, index: int, position: int) -> _Parts:
        name = f"layer{index}"
        yield from self.lanes("decoder", index, position)
        if index in self.sizes.sites:
            yield from _tiles(*(self.matrices[f"{name}.site.{p}"] for p in ("keys", "values")))
            yield _floats(self.array(f"{name}.site.taps"))
        yield from self.self_attention(f"{name}.self")
        yield _floats(self.gains(f"{name}.cross"))
        yield from self.queries(f"{name}.cross")
        yield from self.mixer(f"{name}.mixer", 1)

    def records(self, depth: int, language_tokens: Sequence[int], rate: int) -> Iterator[Record]:
        def part(kind: _Part, parts: Iterator[_Array | bytes], *values: int) -> Record:
            return record(RecordKind.WHISTLE, [kind, *values], *parts)

        layers = self.sizes.kept_layers(depth)
        yield part(_Part.DESCRIPTION, self.description(depth, language_tokens, rate))
        yield part(_Part.STEM, self.stem())
        yield from (part(_Part.BLOCK, self.block(index)) for index in range(self.sizes.blocks))
        yield part(_Part.MEMORY, self.memory(layers))
        for position, index in enumerate(layers):
            is_site = index in self.sizes.sites
            yield part(_Part.LAYER, self.layer(index, position), is_site)
            if is_site:
                yield part(_Part.TABLES, _tiles(self.matrices[f"layer{index}.site.tables"]))
        gains = _floats(self.gains("decoder"))
        yield part(_Part.OUTPUT, chain([gains], _tiles(self.matrices["embedding"])))


def write(
    network: Network,
    *,
    name: str,
    licence: str = "",
    depth: int | None = None,
    codes: Sequence[str] = (),
    tokens_per_second: int = TOKENS_PER_SECOND,
) -> bytes:
    """A whole `.oido` file, with `depth` decoder layers and those languages; by default, all."""
    known = languages(network)
    if unknown := [code for code in codes if code not in known]:
        raise OidoError(f"it has no language {unknown[0]!r}, only {', '.join(known)}")
    kept = {code: known[code] for code in codes or known}
    depth = depth or network.sizes.layers
    return model_file(
        name=name,
        languages=tuple(kept),
        licence=licence,
        units=[""],
        chunk=LONGEST_FRAMES,
        whole=True,
        front_end=FrontEnd(_floats(np.hanning(WINDOW)), network.arrays["mel"].T, preemphasis=0),
        records=list(_Writer(network).records(depth, list(kept.values()), tokens_per_second)),
    )
