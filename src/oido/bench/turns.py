"""Plays recordings to an engine at speaking pace, on the engine's own clock."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from statistics import median
from typing import Any, Protocol

from ..audio import Samples
from ..binding import SAMPLE_RATE, CResult, library
from ..core.errors import OidoError
from ..engine import Grammar, Recognizer
from ..model import Model

# 10 ms, which is the engine's own step.
PIECE_SAMPLES = 160
PIECE_BYTES = 2 * PIECE_SAMPLES


class Listener(Protocol):
    @property
    def busy_s(self) -> float:
        """A clock that only runs while the engine works."""

    def start(self) -> None:
        """Begins a live turn."""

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

    def matches(self, other: "Turn") -> bool:
        return (bytes(self.result), self.digest) == (bytes(other.result), other.digest)


def play(listener: Listener, samples: Samples) -> Turn:
    """The first turn of a recording that is followed by quiet.

    The engine can't take a piece before its last sample has been spoken, nor while it is busy.
    """
    audio = samples.tobytes()
    began = listener.busy_s
    listener.start()
    now = listener.busy_s - began
    for index in count():
        piece = audio[index * PIECE_BYTES : (index + 1) * PIECE_BYTES].ljust(PIECE_BYTES, b"\0")
        before = listener.busy_s
        done = listener.hear(piece)
        now = max(now, (index + 1) * PIECE_SAMPLES / SAMPLE_RATE) + listener.busy_s - before
        if done:
            break
    busy_s = listener.busy_s - began
    return Turn(*listener.outcome(), busy_s, now)


def summarize(turns: Sequence[Turn]) -> dict[str, Any]:
    encoded_s = sum(turn.result.encoded_samples for turn in turns) / SAMPLE_RATE
    if not encoded_s:
        raise OidoError("there is nothing to time: the engine heard no sound in these files")
    waits = [
        turn.finished_s - turn.result.speech_end / SAMPLE_RATE
        for turn in turns
        if turn.result.speech_end
    ]
    return {
        "encoded_s": encoded_s,
        "rtf": sum(turn.busy_s for turn in turns) / encoded_s,
        "final_ms": round(1000 * median(waits)) if waits else None,
    }


class OnComputer:
    """Its clock is this thread's processor time."""

    def __init__(self, model: Model, grammar: Grammar | None) -> None:
        self._recognizer = Recognizer(model)
        self._grammar = grammar
        self.partial = ""

    @property
    def busy_s(self) -> float:
        return time.thread_time()

    def start(self) -> None:
        self._recognizer.start(self._grammar, live=True)

    def hear(self, piece: bytes) -> bool:
        self._recognizer.feed(piece)
        if self._recognizer.speaking:
            self.partial = self._recognizer.partial
        return self._recognizer.done

    def outcome(self) -> tuple[CResult, int]:
        result = CResult.from_buffer_copy(self._recognizer.raw_result)
        return result, library.oido_encoder_digest(self._recognizer.handle)
