"""One result for a whole recording, or for one that stands in for a microphone."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from .audio import Samples
from .binding import SAMPLE_RATE
from .core.result import Kind, Reason, Result
from .engine import Grammar, Recognizer

QUIET = np.zeros(SAMPLE_RATE, np.int16)


def transcribe_live(
    recognizer: Recognizer, grammar: Grammar | None, blocks: Iterable[Samples]
) -> Result:
    """The first turn of the audio, which is followed by quiet."""
    recognizer.start(grammar, live=True)
    for block in blocks:
        recognizer.feed(block)
        if recognizer.done:
            break
    while not recognizer.done:
        recognizer.feed(QUIET)
    return recognizer.finish()


def transcribe_whole(
    recognizer: Recognizer, grammar: Grammar | None, blocks: Iterable[Samples]
) -> Result:
    """All of the audio. It is a command only if nothing else is said."""
    turns = []
    recognizer.start(grammar, live=False)
    for block in blocks:
        while len(block := block[recognizer.feed(block) :]):
            turns.append(recognizer.finish())
            recognizer.start(grammar, live=False)
    turns.append(recognizer.finish())
    spoken = [turn for turn in turns if turn.reason != Reason.NO_SPEECH]
    if len(spoken) < 2:
        return (spoken or turns)[0]
    text = " ".join(turn.heard for turn in spoken if turn.heard)
    return replace(
        min(spoken, key=lambda turn: turn.confidence),
        kind=Kind.FREE,
        text=text,
        reason=Reason.NO_MATCH if grammar else Reason.NO_GRAMMAR,
        heard=text,
        nearest="",
    )
