"""A Conformer's description to a model file. See docs/model-format.md for the records."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from .. import subwords, tables
from ..core.errors import OidoError
from ..matrices import VECTOR, Floats, Linear, matrix
from ..records import Record, RecordKind, record
from .description import Attention, Convolution, Encoder, FeedForward, Norm, Stem, Streaming

# The frames of a whole utterance that go through a module together: as many as leave 96 KB of SRAM
# enough for the published width. Each further one makes the weights count for less.
UTTERANCE_CHUNK = 38
FRAME_MS = 40
CHUNKS = range(11, 65)
LONGEST_LEFT = 512
NARROW_BANDS, SLICES = 20, 5
# The sizes of a channel's 16-bit weights add up to no more than this, before they are rounded.
WEIGHT_SUM = 65_000


def _floats(*arrays: Floats) -> list[Floats]:
    return [np.ascontiguousarray(array, "<f4") for array in arrays]


def _norm(norm: Norm) -> list[Floats]:
    return _floats(norm.gains, norm.offsets)


def _layouts(*linears: Linear) -> int:
    return sum(linear.layout << 8 * index for index, linear in enumerate(linears))


def _steps(weights: Floats, total: int) -> Floats:
    """For each row, the finest step at which its weights fit the 16-bit filters."""
    sizes = np.abs(weights.astype(np.float64))
    steps: Floats = np.maximum(sizes.sum(1) / total, sizes.max(1) / 32767)
    return steps.clip(1e-30)


def _subsampling(stem: Stem) -> Record:
    channels, width = len(stem.first.weight), len(stem.projection.weight)
    if channels % VECTOR or width % VECTOR or channels > 256:
        raise OidoError(
            f"it is {width} wide with {channels} channels; "
            f"both must be multiples of {VECTOR}, and the channels at most 256"
        )
    taps = np.column_stack([stem.first.weight, stem.first.bias])
    step = _steps(taps, WEIGHT_SUM).max()
    first = np.rint(taps / step).astype("<i2").reshape(-1, 8, 10).transpose(0, 2, 1).tobytes()
    # Columns are put in the order in which the engine has its inputs: by band, and then by channel.
    scaled = replace(
        stem.second.times(float(step * tables.FEATURE_STEP * 2**15)), bias=stem.second.bias
    )
    by_tap = np.arange(9 * channels).reshape(channels, 9).T.reshape(3, -1)
    second = [scaled.columns(chosen, not tap) for tap, chosen in enumerate(by_tap)]
    scaled = stem.projection.times(math.sqrt(width))
    by_slice = np.arange(NARROW_BANDS * channels).reshape(channels, -1).T.reshape(SLICES, -1)
    projection = [scaled.columns(chosen, not index) for index, chosen in enumerate(by_slice)]
    values = [width, channels, _layouts(stem.second, stem.projection)]
    return record(RecordKind.SUBSAMPLING, values, first, *map(matrix, second + projection))


def _feed_forward(layer: FeedForward, frames: int) -> Record:
    hidden, width = layer.up.weight.shape
    if hidden % VECTOR:
        raise OidoError(f"it has {hidden} hidden units, which is not a multiple of {VECTOR}")
    # A slice may take as much SRAM as the convolution module does in the longest chunk.
    most = min(2 * width * max(UTTERANCE_CHUNK // frames, 1), 1024)
    units = max(n for n in range(VECTOR, most + 1, VECTOR) if hidden % n == 0)
    parts = []
    for index, chosen in enumerate(np.arange(hidden).reshape(-1, units)):
        parts += [layer.up.rows(chosen), layer.down.times(0.5).columns(chosen, not index)]
    values = [hidden // units, units, _layouts(layer.up, layer.down), tables.CURVES.index("silu")]
    return record(RecordKind.FEED_FORWARD, values, *_norm(layer.norm), *map(matrix, parts))


def _frequencies(width: int) -> Floats:
    return 10_000.0 ** -np.linspace(0, 1, width // 2, endpoint=False)


def _stored_positions(position: Linear, gaps: Floats, distances: Floats) -> list[bytes]:
    angles = distances[:, None] * _frequencies(position.weight.shape[1])
    sinusoids = np.stack([np.sin(angles), np.cos(angles)], 2).reshape(len(angles), -1)
    heads = np.split(sinusoids @ position.weight.T, len(gaps), axis=1)
    return [matrix(Linear(head, head @ gap)) for head, gap in zip(heads, gaps, strict=True)]


def _projected_positions(position: Linear, gaps: Floats, rows: NDArray[np.int64]) -> list[bytes]:
    width = position.weight.shape[1]
    turns = np.rint(_frequencies(width) / math.tau * 2**32).astype("<u4")
    biases = np.einsum("he,hed->hd", gaps, position.weight.reshape(*gaps.shape, width))
    parts = position.rows(rows), Linear(biases, np.zeros(len(gaps)), position.bits)
    joined = Linear(
        np.concatenate([part.weight for part in parts]),
        np.concatenate([part.bias for part in parts]),
        position.bits,
        np.concatenate([part.rounded()[1] for part in parts]),
    )
    halves = (joined.columns(np.arange(first, width, 2), bias=False) for first in (0, 1))
    return [np.pad(turns, (0, -len(turns) % VECTOR)).tobytes(), *map(matrix, halves)]


def _attention(layer: Attention, streaming: Streaming | None) -> Record:
    heads, head_width = layer.content_bias.shape
    if not layer.query.bits == layer.key.bits == layer.value.bits:
        raise OidoError("its queries, keys and values don't have the same bits")
    by_head = np.arange(heads * head_width).reshape(heads, -1)
    rows = np.pad(by_head, ((0, 0), (0, -head_width % VECTOR)), constant_values=-1).flatten()
    # The query carries u, so each position's bias makes up the difference to v.
    gain = head_width**-0.5
    query = replace(layer.query, bias=layer.query.bias + layer.content_bias.flatten()).times(gain)
    gaps = (layer.position_bias - layer.content_bias) * gain
    parts = [matrix(linear.rows(rows)) for linear in (layer.key, layer.value, query)]
    out = matrix(layer.out.columns(rows))
    layouts = _layouts(layer.key, layer.out, layer.position)
    if streaming:
        left = streaming.left + -streaming.left % streaming.chunk
        distances = np.arange(1.0 - streaming.chunk, left + streaming.chunk)
        parts += [*_stored_positions(layer.position, gaps, distances), out]
        return record(RecordKind.ATTENTION, [heads, left, layouts, 1], *_norm(layer.norm), *parts)
    parts += [out, *_projected_positions(layer.position, gaps, rows)]
    return record(RecordKind.ATTENTION, [heads, 0, layouts, 2], *_norm(layer.norm), *parts)


def _convolution(layer: Convolution) -> Record:
    width, taps = layer.kernel.shape
    # A normalised frame is √D long, which bounds each value. That bound is the top of its 16 bits.
    weight = layer.gated.weight[:width].astype(np.float64)
    bounds = np.linalg.norm(weight * layer.norm.gains, axis=1) * math.sqrt(width)
    bounds += np.abs(weight @ layer.norm.offsets + layer.gated.bias[:width])
    value_steps = np.maximum(bounds, 1e-20) / 32767
    gated = layer.gated.times(np.concatenate([1 / value_steps, np.ones(width)]))
    steps = _steps(layer.kernel, WEIGHT_SUM // 2)
    scales = value_steps * steps * 2**15
    return record(
        RecordKind.CONVOLUTION,
        [taps, _layouts(layer.gated, layer.out), 1],
        *_norm(layer.norm),
        matrix(gated),
        np.rint(layer.kernel.T / steps).astype("<i2").tobytes(),
        *_floats(scales, layer.kernel_bias + scales / 2),  # the filter rounds down
        matrix(layer.out),
    )


def _modules(encoder: Encoder, frames: int) -> Iterator[Record]:
    yield _subsampling(encoder.stem)
    if stacking := encoder.stem.stacking:
        yield record(RecordKind.STACK, [stacking.layout], matrix(stacking))
    for block in encoder.blocks:
        yield _feed_forward(block.first, frames)
        yield _attention(block.attention, encoder.streaming)
        yield _convolution(block.convolution)
        yield _feed_forward(block.second, frames)
        yield record(RecordKind.NORM, [], *_norm(block.norm))


def model_file(
    encoder: Encoder,
    decoder: subwords.Decoder,
    *,
    name: str,
    languages: Sequence[str] = ("en",),
    licence: str = "",
) -> bytes:
    step = 2 if encoder.stem.stacking else 1
    streaming = encoder.streaming
    frames = streaming.chunk if streaming else UTTERANCE_CHUNK // step
    if streaming and encoder.front_end.means is None:
        raise OidoError("it normalises each utterance as a whole, and so can't stream")
    if streaming and not (
        frames * step in CHUNKS and 0 <= streaming.left <= LONGEST_LEFT // frames * frames
    ):
        raise OidoError(
            f"it streams {frames * step * FRAME_MS} ms at a time with {streaming.left} frames "
            f"before; the engine takes {CHUNKS[0] * FRAME_MS} to {CHUNKS[-1] * FRAME_MS} ms, "
            f"and {LONGEST_LEFT} frames"
        )
    return tables.model_file(
        name=name,
        languages=languages,
        licence=licence,
        units=subwords.units(decoder),
        chunk=frames * step,
        whole=not streaming,
        front_end=encoder.front_end,
        records=[*subwords.records(decoder), *_modules(encoder, frames)],
    )
