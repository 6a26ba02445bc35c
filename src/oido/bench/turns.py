"""Plays recordings to an engine at speaking pace, on the engine's own clock."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from statistics import median
from typing import Any, Protocol

import numpy as np

from ..audio import Samples
from ..binding import SAMPLE_RATE, CResult, library
from ..core.errors import OidoError
from ..engine import Grammar, Recognizer
from ..model import Model

# 10 ms, which is the engine's own step.
PIECE_SAMPLES = 160
PIECE_BYTES = 2 * PIECE_SAMPLES
# The silence that ends a turn which is not a finished command.
WAIT_S = 0.84


class Listener(Protocol):
    model: Model

    @property
    def busy_s(self) -> float:
        """A clock that only runs while the engine works."""

    def start(self, live: bool) -> None:
        """Begins a turn."""

    def finish(self) -> None:
        """Ends it, unless it is done."""

    def hear(self, piece: bytes) -> bool:
        """Does what a device does with a piece of audio, and tells whether the turn is done."""

    def outcome(self) -> tuple[CResult, int]:
        """The result, and the digest of the encoder's output."""


@dataclass(frozen=True, slots=True)
class Turn:
    result: CResult
    digest: int
    busy_s: float
    finished_s: float
    """From the first sample to the final text."""
    spoken_s: float
    """From the first sample to the end of the last word, or 0 if there was none."""

    def matches(self, other: Turn) -> bool:
        return (bytes(self.result), self.digest) == (bytes(other.result), other.digest)


def play(listener: Listener, samples: Samples) -> Turn:
    """The first turn of a recording that is followed by quiet.

    The engine can't take a piece before its last sample has been spoken, nor while it is busy.
    """
    audio = samples.tobytes()
    began = listener.busy_s
    listener.start(live=True)
    now = listener.busy_s - began
    for index in count():
        piece = audio[index * PIECE_BYTES : (index + 1) * PIECE_BYTES].ljust(PIECE_BYTES, b"\0")
        before = listener.busy_s
        done = listener.hear(piece)
        now = max(now, (index + 1) * PIECE_SAMPLES / SAMPLE_RATE) + listener.busy_s - before
        if done:
            break
    busy_s = listener.busy_s - began
    result, digest = listener.outcome()
    return Turn(result, digest, busy_s, now, result.speech_end / SAMPLE_RATE)


def with_wait(model: Model, samples: Samples) -> Samples:
    """A model that streams has to encode the silence that it waits through."""
    return np.pad(samples, (0, round(WAIT_S * SAMPLE_RATE) * model.streams))


def play_scripted(listener: Listener, samples: Samples) -> Turn:
    """As `play`, for random weights, which can't tell when speech ends: it ends with the file."""
    audio = with_wait(listener.model, samples).tobytes()
    began = listener.busy_s
    listener.start(live=False)
    now, spoken_s = listener.busy_s - began, len(samples) / SAMPLE_RATE
    for start in range(0, len(audio), PIECE_BYTES):
        before, heard_s = listener.busy_s, (start + PIECE_BYTES) / 2 / SAMPLE_RATE
        done = listener.hear(audio[start : start + PIECE_BYTES])
        now = max(now, heard_s) + listener.busy_s - before
        if done:
            return Turn(*listener.outcome(), listener.busy_s - began, now, min(spoken_s, heard_s))
    before = listener.busy_s
    listener.finish()
    now = max(now, spoken_s + WAIT_S) + listener.busy_s - before
    return Turn(*listener.outcome(), listener.busy_s - began, now, spoken_s)


Player = Callable[[Listener, Samples], Turn]


def summarize(turns: Sequence[Turn]) -> dict[str, Any]:
    encoded_s = sum(turn.result.encoded_samples for turn in turns) / SAMPLE_RATE
    if not encoded_s:
        raise OidoError("there is nothing to time: the engine heard no sound in these files")
    waits = [turn.finished_s - turn.spoken_s for turn in turns if turn.spoken_s]
    return {
        "encoded_s": encoded_s,
        "rtf": sum(turn.busy_s for turn in turns) / encoded_s,
        "final_ms": round(1000 * median(waits)) if waits else None,
    }


class OnComputer:
    """Its clock is this thread's processor time."""

    def __init__(self, model: Model, grammar: Grammar | None) -> None:
        self.model = model
        self._recognizer = Recognizer(model)
        self._grammar = grammar
        self.partial = ""

    @property
    def busy_s(self) -> float:
        return time.thread_time()

    def start(self, live: bool) -> None:
        self._recognizer.start(self._grammar, live)

    def finish(self) -> None:
        self._recognizer.finish()

    def hear(self, piece: bytes) -> bool:
        self._recognizer.feed(piece)
        if self._recognizer.speaking:
            self.partial = self._recognizer.partial
        return self._recognizer.done

    @property
    def decoder_steps(self) -> int:
        """Of the language model or the transducer's predictor, in this turn."""
        steps: int = library.oido_inspect_decoder(self._recognizer.handle, None, 0, None)
        return steps

    def outcome(self) -> tuple[CResult, int]:
        result = CResult.from_buffer_copy(self._recognizer.raw_result)
        return result, library.oido_encoder_digest(self._recognizer.handle)
