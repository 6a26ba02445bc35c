"""A Conformer encoder in NumPy: what quantisation measures, and what the engine is tested against.

Arrays are [frames, width]. Every linear map goes through `apply`, so that a caller can watch it.
"""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..audio import Samples
from ..conformer.description import (
    Attention,
    Block,
    Convolution,
    FeedForward,
    FrontEnd,
    Norm,
    Stem,
    Streaming,
)
from ..matrices import Floats, Linear

Apply = Callable[[Linear, Floats], Floats]


def product(linear: Linear, x: Floats) -> Floats:
    return np.asarray(x @ linear.weight.T + linear.bias, np.float32)


def sigmoid(x: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(x / 2)


def features(front_end: FrontEnd, samples: Samples) -> Floats:
    """A row for each whole 10 ms, and then one of zeros."""
    signal = samples / 32768
    signal[1:] -= front_end.preemphasis * signal[:-1]
    frames = sliding_window_view(np.pad(signal, 200), 400)[::160][: len(samples) // 160]
    power = np.abs(np.fft.rfft(frames * front_end.window, 512)) ** 2
    x = np.log(power @ front_end.mel.T + 2**-24)
    if front_end.means is None or front_end.deviations is None:
        x = (x - x.mean(0)) / (x.std(0, ddof=1) + 1e-5)
    else:
        x = (x - front_end.means) / front_end.deviations
    return np.pad(x, ((0, 1), (0, 0))).astype(np.float32)


def stem_stages(stem: Stem, x: Floats) -> Iterator[Floats]:
    """After the projection, and then after stacking, if there is any."""
    x = x[..., None]
    for layer in (stem.first, stem.second):
        padded = np.pad(x, ((1, 1), (1, 1), (0, 0)))
        patches = sliding_window_view(padded, (3, 3), (0, 1))[::2, ::2]
        flat = product(layer, patches.reshape(-1, layer.weight.shape[1]))
        x = flat.clip(0).reshape(*patches.shape[:2], -1)
    x = product(stem.projection, x.transpose(0, 2, 1).reshape(len(x), -1))
    x = x * x.shape[1] ** 0.5
    yield x
    if stem.stacking:
        pairs = np.pad(x, ((0, len(x) % 2), (0, 0))).reshape(-1, 2 * x.shape[1])
        yield product(stem.stacking, pairs)


def _normalised(norm: Norm, x: Floats) -> Floats:
    centred = x - x.mean(1, keepdims=True)
    return np.asarray(centred / np.sqrt(x.var(1, keepdims=True) + 1e-5) * norm.gains + norm.offsets)


def _feed_forward(module: FeedForward, x: Floats, apply: Apply) -> Floats:
    hidden = apply(module.up, _normalised(module.norm, x))
    return apply(module.down, hidden * sigmoid(hidden)) / 2


def _attention(module: Attention, x: Floats, streaming: Streaming, apply: Apply) -> Floats:
    def by_head(rows: Floats) -> Floats:
        return rows.reshape(len(rows), *module.content_bias.shape).transpose(1, 0, 2)

    (frames, width), x = x.shape, _normalised(module.norm, x)
    query, key, value = (by_head(apply(m, x)) for m in (module.query, module.key, module.value))
    angles = np.arange(1 - frames, frames)[:, None] * 1e4 ** (-np.arange(0, width, 2) / width)
    waves = np.stack([np.sin(angles), np.cos(angles)], 2).reshape(-1, width).astype(np.float32)
    positions = by_head(product(module.position, waves))
    i, j = np.indices((frames, frames), sparse=True)
    scores = (query + module.content_bias[:, None]) @ key.transpose(0, 2, 1)
    by_distance = (query + module.position_bias[:, None]) @ positions.transpose(0, 2, 1)
    scores = (scores + by_distance[:, i, i - j + frames - 1]) / query.shape[2] ** 0.5
    behind = i // streaming.chunk - j // streaming.chunk
    scores[:, (behind < 0) | (behind > -(-streaming.left // streaming.chunk))] = -np.inf
    weights = np.exp(scores - scores.max(2, keepdims=True))
    mixed = weights / weights.sum(2, keepdims=True) @ value
    return apply(module.out, mixed.transpose(1, 0, 2).reshape(frames, width))


def _convolution(module: Convolution, x: Floats, chunk: int, apply: Apply) -> Floats:
    values, gates = np.split(apply(module.gated, _normalised(module.norm, x)), 2, 1)
    taps, time = module.kernel.shape[1], np.arange(len(x))[:, None]
    padded = np.pad(values * sigmoid(gates), ((taps // 2, taps // 2), (0, 0)))
    heard = time + np.arange(taps) - taps // 2 < (time // chunk + 1) * chunk
    windows = sliding_window_view(padded, taps, 0)
    y = np.einsum("tck,ck,tk->tc", windows, module.kernel, heard) + module.kernel_bias
    return apply(module.out, y * sigmoid(y))


def block_stages(
    block: Block, x: Floats, streaming: Streaming | None, apply: Apply = product
) -> Iterator[Floats]:
    """After each of its five modules."""
    streaming = streaming or Streaming(chunk=len(x), left=0)
    yield (x := x + _feed_forward(block.first, x, apply))
    yield (x := x + _attention(block.attention, x, streaming, apply))
    yield (x := x + _convolution(block.convolution, x, streaming.chunk, apply))
    yield (x := x + _feed_forward(block.second, x, apply))
    yield _normalised(block.norm, x)
