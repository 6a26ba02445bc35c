"""Small decoders on random weights, and frames for them."""

from dataclasses import replace

import numpy as np

from oido.bench.decoders import random_gru, random_linear
from oido.subwords import Ctc, Transducer

TOKENS = [" a", " the", " ", "s", "ing", " año", "é", "", " on", " off", "n", " lamp", "'", " 灯"]
WIDTH = 48


def random_frames(rng, count=70):
    """Each lasts for one to three frames, as sounds do."""
    frames = np.repeat(rng.normal(size=(count, WIDTH)), rng.integers(1, 4, count), 0)[:count]
    return (frames + rng.normal(0, 0.3, frames.shape)).astype(np.float32)


def head(rng, columns, gain, blank):
    linear = random_linear(rng, len(TOKENS) + 1, columns, gain)
    linear.weight[:] -= linear.weight.mean(1, keepdims=True)
    linear.weight[-1] *= 2
    linear.bias[-1] = blank
    return linear


def random_ctc(rng, **search):
    gru = replace(random_gru(rng, len(TOKENS), 16, 80), **search)
    return Ctc(TOKENS, head(rng, WIDTH, 2.5, 5), gru)


def random_transducer(rng):
    return Transducer(
        TOKENS,
        rng.normal(size=(len(TOKENS) + 1, 32)),
        random_linear(rng, 4 * 80, 32, 2),
        random_linear(rng, 4 * 80, 80),
        random_linear(rng, 64, WIDTH, 2),
        random_linear(rng, 64, 80, 4),
        head(rng, 64, 2, 5),
    )
