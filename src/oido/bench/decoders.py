"""Decoders of the published sizes with random weights, which work as hard as real ones do.

Random weights would emit in every frame or in none. So the blank's row is fitted to what the
encoder makes of the benchmark's audio, to leave four tokens a second.
"""

from dataclasses import replace
from string import ascii_lowercase
from typing import Literal

import numpy as np

from ..matrices import Floats, Linear
from ..subwords import Ctc, Decoder, Gru, Transducer

TOKENS = 1024
TOKENS_PER_SECOND = 4
GRU_EMBEDDING, GRU_HIDDEN = 192, 384
TRANSDUCER_WIDTH = 320

# Standard deviations over the frames, in nats. They leave some 70 tokens worth trying in a frame
# that emits. A few other frames are not quite surely blank, and make the language model work too.
TOKEN_SPREAD = 8
BLANK_SPREAD = 30


def random_linear(rng: np.random.Generator, rows: int, columns: int, gain: float = 1) -> Linear:
    weight = rng.standard_normal((rows, columns), np.float32) * gain / columns**0.5
    return Linear(weight, rng.standard_normal(rows, np.float32) * gain / 4)


def random_gru(rng: np.random.Generator, tokens: int, embedded: int, hidden: int) -> Gru:
    return Gru(
        rng.standard_normal((tokens + 1, embedded), np.float32),
        random_linear(rng, 3 * hidden, embedded),
        random_linear(rng, 3 * hidden, hidden),
        random_linear(rng, tokens + 1, hidden, gain=3),
    )


def _tokens(rng: np.random.Generator) -> list[str]:
    tokens = dict.fromkeys([" ", "'", *ascii_lowercase])
    while len(tokens) < TOKENS:
        letters = "".join(rng.choice(list(ascii_lowercase), rng.integers(2, 7)))
        tokens[" " * (rng.random() < 0.7) + letters] = None
    return list(tokens)


def _standardising(rng: np.random.Generator, rows: int, frames: Floats) -> Linear:
    """Each of its outputs has a mean of 0 and a variance of 1 over the frames."""
    weight = rng.standard_normal((rows, frames.shape[1]))
    weight /= (frames @ weight.T).std(0)[:, None]
    return Linear(weight, -weight @ frames.mean(0))


def _head(rng: np.random.Generator, frames: Floats, wanted: int, merges_repeats: bool) -> Linear:
    head = _standardising(rng, TOKENS + 1, frames)
    # The last frame is silence, and must be blank for the turn to end.
    sign = np.sign(head.weight[-1] @ frames[-1] + head.bias[-1])
    head = head.times(np.array([*[TOKEN_SPREAD] * TOKENS, sign * BLANK_SPREAD]))
    logits = frames @ head.weight.T + head.bias
    best, lead = logits[:, :-1].argmax(1), logits[:, :-1].max(1) - logits[:, -1]
    for lift in np.sort(lead)[::-1]:
        path = np.where(lead > lift, best, -1)
        repeated = merges_repeats & (path == np.roll(path, 1))
        if np.count_nonzero((path >= 0) & ~repeated) >= wanted:
            break
    head.bias[-1] += lift
    return head


def random_decoder(
    kind: Literal["language_model", "transducer"],
    frames: Floats,
    frames_per_second: float,
    rng: np.random.Generator,
) -> Decoder:
    """`frames` are the encoder's output for the audio that will be timed."""
    wanted = int(np.ceil(len(frames) / frames_per_second * TOKENS_PER_SECOND))
    if kind == "language_model":
        head = _head(rng, frames, wanted, merges_repeats=True)
        # The bonus makes up for a random language model's surprise at every token.
        gru = replace(random_gru(rng, TOKENS, GRU_EMBEDDING, GRU_HIDDEN), bonus=3)
        return Ctc(_tokens(rng), head, gru)
    width = TRANSDUCER_WIDTH
    from_encoder = _standardising(rng, width, frames)
    joint = np.maximum(frames @ from_encoder.weight.T + from_encoder.bias, 0)
    # The predictor does all of its work, but has too little say to upset the fit. As it can't
    # learn to stop after a token either, a frame may emit only one.
    return Transducer(
        _tokens(rng),
        rng.standard_normal((TOKENS + 1, width), np.float32),
        random_linear(rng, 4 * width, width),
        random_linear(rng, 4 * width, width),
        from_encoder,
        random_linear(rng, width, width, gain=0.001),
        _head(rng, joint, wanted, merges_repeats=False),
        most_per_frame=1,
    )
