"""Sentences that differ in one word, sound alike, and ask for something else."""

import random
from collections.abc import Sequence

_OPPOSITES = {
    "on": "off",
    "lock": "unlock",
    "open": "close",
    "up": "down",
    "mute": "unmute",
    "increase": "decrease",
    "thirteen": "thirty",
    "fourteen": "forty",
    "fifteen": "fifty",
    "sixteen": "sixty",
    "seventeen": "seventy",
    "eighteen": "eighty",
    "nineteen": "ninety",
}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}


def near_miss(words: Sequence[str], rng: random.Random) -> list[str]:
    """Empty if no word has an opposite."""
    places = [at for at, word in enumerate(words) if word in _OPPOSITES]
    if not places:
        return []
    at = rng.choice(places)
    return [*words[:at], _OPPOSITES[words[at]], *words[at + 1 :]]
