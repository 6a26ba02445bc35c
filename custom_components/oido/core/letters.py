"""Guesses how a word sounds, with an n-gram model of letters paired with their phonemes."""

from dataclasses import dataclass
from heapq import nsmallest

EDGE = " "
"""The pair that stands before and after a word."""

_BEAM = 12
_CLOSE = 12
"""A second guess is kept if it costs no more than this above the first."""


@dataclass
class LetterModel:
    """Each pair is written as one character, and costs are in eighths of a nat."""

    order: int
    pairs: dict[str, dict[str, str]]
    """For each letter, its pairs and their phonemes, of which there are none to two."""
    costs: dict[str, int]
    """Of the last pair of an n-gram, after the others."""
    backoffs: dict[str, int]
    """Of dropping the first pair of a history, to find a shorter n-gram."""

    def cost(self, history: str, pair: str) -> int:
        total = 0
        while (found := self.costs.get(history + pair)) is None:
            total += self.backoffs.get(history, 0)
            history = history[1:]
        return total + found

    def guess(self, word: str) -> list[str]:
        """The likeliest phonemes, and a second way if it is nearly as likely."""
        beam = [(0, EDGE, "")]
        for letter in filter(self.pairs.__contains__, word):
            steps = (
                (cost + self.cost(history, pair), (history + pair)[1 - self.order :], sound + more)
                for cost, history, sound in beam
                for pair, more in self.pairs[letter].items()
            )
            beam = nsmallest(_BEAM, steps)
        ends = sorted((c + self.cost(history, EDGE), sound) for c, history, sound in beam if sound)
        return list(dict.fromkeys(sound for cost, sound in ends if cost <= ends[0][0] + _CLOSE))[:2]
