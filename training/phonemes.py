"""The model's units, and transcripts spelled in them."""

import re
from functools import cache

from oido.core.lexicon import PHONEMES, pronounce

UNITS = ("", *PHONEMES)

Sound = tuple[int, ...]


@cache
def sounds(word: str) -> list[Sound]:
    """The ways of saying a word, the usual one first. None if it has digits or accents."""
    if not re.fullmatch("[a-z']+", word):
        return []
    return [tuple(map(UNITS.index, sound)) for sound in pronounce(word)]
