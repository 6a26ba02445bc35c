"""One result for a whole recording, or for one that stands in for a microphone."""

from collections.abc import Iterable

import numpy as np

from .audio import Samples
from .binding import SAMPLE_RATE
from .core.result import Result, joined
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
    return joined([*turns, recognizer.finish()])
