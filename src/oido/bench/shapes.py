"""The published architectures with random weights, to time them without their files."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np

from ..audio import Samples
from ..binding import SAMPLE_RATE
from ..conformer.description import (
    Attention,
    Block,
    Convolution,
    Encoder,
    FeedForward,
    FrontEnd,
    Norm,
    Stem,
    Streaming,
)
from ..conformer.stages import turn_output
from ..conformer.writer import model_file
from ..core.errors import OidoError
from ..matrices import Floats, Linear
from ..model import Model
from ..tables import BANDS, WINDOW, mel_bank
from .decoders import random_decoder, random_linear
from .turns import with_wait


@dataclass(frozen=True)
class Shape:
    width: int = 176
    heads: int = 4
    blocks: int = 16
    channels: int = 176
    hidden: int = 704
    taps: int = 31
    bits: int = 8
    """Of the blocks' matrices, but for their positions'."""
    stacking: bool = False
    streaming: Streaming | None = None
    decoder: Literal["language_model", "transducer"] = "language_model"


_V2 = Shape(channels=64, bits=4, stacking=True, streaming=Streaming(8, 64))
SHAPES = {
    "conformer-int8": Shape(),
    "conformer-int4": Shape(bits=4),
    "transducer": Shape(decoder="transducer"),
    "stream-int8": Shape(streaming=Streaming(32, 128)),
    "v2a": _V2,
    "v2b": replace(_V2, blocks=12),
}


def _random_block(rng: np.random.Generator, shape: Shape) -> Block:
    width = shape.width

    def floats(*sizes: int) -> Floats:
        return rng.standard_normal(sizes, np.float32) / 5

    def linear(rows: int, columns: int) -> Linear:
        return replace(random_linear(rng, rows, columns), bits=shape.bits)

    def norm() -> Norm:
        return Norm(1 + floats(width), floats(width))

    def feed_forward() -> FeedForward:
        return FeedForward(norm(), linear(shape.hidden, width), linear(width, shape.hidden))

    square = partial(linear, width, width)
    position = replace(square(), bias=np.zeros(width, np.float32), bits=8)
    u, v = floats(2, shape.heads, width // shape.heads)
    attention = Attention(norm(), square(), square(), square(), square(), position, u, v)
    kernel = floats(width, shape.taps)
    convolution = Convolution(norm(), linear(2 * width, width), kernel, floats(width), square())
    return Block(feed_forward(), attention, convolution, feed_forward(), norm())


def random_encoder(rng: np.random.Generator, shape: Shape) -> Encoder:
    front_end = FrontEnd(np.hanning(WINDOW), mel_bank())
    if shape.streaming:
        means, deviations = rng.uniform(-11, -9, BANDS), rng.uniform(3, 4, BANDS)
        front_end = replace(front_end, means=means, deviations=deviations)
    stem = Stem(
        random_linear(rng, shape.channels, 9),
        random_linear(rng, shape.channels, 9 * shape.channels),
        random_linear(rng, shape.width, 20 * shape.channels),
        random_linear(rng, shape.width, 2 * shape.width) if shape.stacking else None,
    )
    blocks = [_random_block(rng, shape) for _ in range(shape.blocks)]
    return Encoder(front_end, stem, blocks, shape.streaming)


def babble(seconds: float) -> Samples:
    """Tones that change like syllables. To random weights they are as good as speech."""
    rng = np.random.default_rng(0)
    time = np.arange(SAMPLE_RATE // 8) / SAMPLE_RATE
    pitches = rng.uniform(100, 4000, (int(8 * seconds), 12, 1))
    syllables = np.sin(2 * np.pi * pitches * time).sum(1) * np.hanning(len(time))
    noise = rng.normal(0, 20, syllables.shape)
    return np.array(1500 * syllables + noise, np.int16).flatten()


def random_model(name: str, shape: Shape, recordings: Sequence[Samples]) -> Model:
    """Its decoder emits four tokens a second for these recordings."""
    rng = np.random.default_rng(0)
    encoder = random_encoder(rng, shape)

    def fitted_to(frames: Floats) -> Model:
        decoder = random_decoder(shape.decoder, frames, 12.5 if shape.stacking else 25, rng)
        return Model(model_file(encoder, decoder, name=name), Path(name))

    draft = fitted_to(rng.standard_normal((100, shape.width)))
    frames = np.concatenate([turn_output(draft, with_wait(draft, each)) for each in recordings])
    if len(frames) < 2:
        raise OidoError("there is nothing to time: the engine heard no sound in these files")
    return fitted_to(frames)
