"""How English words sound: our own short list, then CMUdict, then a guess from the letters."""

import gzip
import json
from functools import cache, lru_cache
from pathlib import Path

from .letters import LetterModel

DATA = Path(__file__).parent / "data"

PHONEMES = (
    "AA", "AE", "AH", "AO", "AW", "AY", "B", "CH", "D", "DH", "EH", "ER", "EY",
    "F", "G", "HH", "IH", "IY", "JH", "K", "L", "M", "N", "NG", "OW", "OY",
    "P", "R", "S", "SH", "T", "TH", "UH", "UW", "V", "W", "Y", "Z", "ZH",
)  # fmt: skip

CODES = {chr(ord("A") + index): phoneme for index, phoneme in enumerate(PHONEMES)}
"""The data files write each phoneme as one character."""

_LONGEST = 100
"""Letters that are sounded in one word, which keeps it within the engine's 255 units."""

Sound = tuple[str, ...]


@cache
def _dictionary() -> bytes:
    """Sorted lines of a word and its sounds, searched in place: parsing them takes 0.2 s."""
    return gzip.decompress((DATA / "dictionary.txt.gz").read_bytes())


@cache
def household_words() -> dict[str, list[Sound]]:
    """Words and brands that CMUdict lacks or gets wrong."""
    words = {}
    for line in (DATA / "household.txt").read_text("utf-8").splitlines():
        if line and not line.startswith("#"):
            word, sounds = line.split(maxsplit=1)
            words[word] = [tuple(sound.split()) for sound in sounds.split(",")]
    return words


def _decode(codes: str) -> Sound:
    return tuple(CODES[code] for code in codes)


@lru_cache(maxsize=1 << 14)
def look_up(word: str) -> tuple[Sound, ...]:
    """The listed sounds of a word in lower case, the usual one first, or none."""
    if word in household_words():
        return tuple(household_words()[word])
    lines, wanted = _dictionary(), word.encode()
    low, high = 0, len(lines)
    while low < high:
        start = lines.rfind(b"\n", 0, (low + high) // 2) + 1
        end = lines.index(b"\n", start)
        found, *sounds = lines[start:end].split()
        if found == wanted:
            return tuple(_decode(sound.decode()) for sound in sounds)
        low, high = (end + 1, high) if found < wanted else (low, start)
    return ()


def is_guess(word: str) -> bool:
    return not word.endswith(".") and not look_up(word)


def pronounce(word: str) -> list[Sound]:
    """The ways to say a word, the usual one first. "a." is the letter, and "a" the word.

    Only the letters a to z are sounded, so there is no way to say a word that has none.
    """
    word = word.lower()
    return list(look_up(word) or look_up(word.strip(".'")) or _guess(word[:_LONGEST]))


@lru_cache(maxsize=1 << 14)
def _guess(word: str) -> tuple[Sound, ...]:
    return tuple(map(_decode, _letter_model().guess(word)))


@cache
def _letter_model() -> LetterModel:
    return LetterModel(**json.loads(gzip.decompress((DATA / "letters.json.gz").read_bytes())))
