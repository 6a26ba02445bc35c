"""Gives a decoder frames of our choosing, in place of an encoder's."""

from pathlib import Path

import numpy as np

from oido.bench.shapes import Shape, random_encoder
from oido.binding import library
from oido.conformer.description import Streaming
from oido.conformer.writer import model_file
from oido.engine import Recognizer
from oido.matrices import Linear
from oido.model import Model
from oido.subwords import Ctc

# As `oido_sound`: the frames for which the sound has been steady, and quiet.
LOUD, QUIET, STEADY = (0, 0), (0, 5), (20, 20)

# In nats below the likeliest. The second makes a step of the engine's rounding an eighth of a nat.
BLANK_UNDER_A_PIECE = 10
UNHEARD = 127 / 8


def model_around(decoder):
    """With the smallest encoder that fits."""
    first = decoder.head if isinstance(decoder, Ctc) else decoder.from_encoder
    width = first.weight.shape[1]
    shape = Shape(
        width, width // 16, 1, channels=16, hidden=32, taps=3, streaming=Streaming(16, 16)
    )
    encoder = random_encoder(np.random.default_rng(0), shape)
    return Model(model_file(encoder, decoder, name="test"), Path("test.oido"))


class Rig:
    def __init__(self, decoder):
        self.model = model_around(decoder)
        self._recognizer = Recognizer(self.model)
        self.steps = self.frames_heard = 0

    def hear(self, frames, grammar=None, *, live=False, sounds=None, block=16, clipped=False):
        recognizer = self._recognizer
        recognizer.start(grammar, live)
        if clipped:
            library.oido_inspect_clipped(recognizer.handle)
        sounds = np.array(sounds or [LOUD] * len(frames), np.uint16)
        for at in range(0, len(frames), block):
            if recognizer.done:
                break
            rows = np.array(frames[at : at + block], np.float32)
            self.frames_heard = at + len(rows)
            self.steps = library.oido_inspect_decoder(
                recognizer.handle, rows.ctypes.data, len(rows), sounds[at:].ctypes.data
            )
        if not recognizer.done:
            library.oido_end_turn(recognizer.handle, False)
        return recognizer.finish()


def _width(tokens):
    return (len(tokens) // 16 + 1) * 16


def reading_logits(tokens):
    """A CTC decoder whose frames are its logits."""
    rows = len(tokens) + 1
    return Ctc(tokens, Linear(np.eye(rows, _width(tokens)), np.zeros(rows)))


def scores(tokens, pieces, gap=2, after=0):
    """A frame for each of `pieces` with `gap` blank ones after it, and `after` more at the end.

    Each is a token, None for the blank, or the costs of several in nats.
    """
    column = {token: i for i, token in enumerate([*tokens, None])}
    said = [frame for piece in pieces for frame in [piece, *[None] * gap]] + [None] * after
    frames = np.zeros((len(said), _width(tokens)), np.float32)
    for frame, costs in zip(frames, said, strict=True):
        costs = costs if isinstance(costs, dict) else {costs: 0}
        for token, cost in ({None: BLANK_UNDER_A_PIECE} | costs).items():
            frame[column[token]] = UNHEARD - cost
    return frames
