"""How often words, pairs and triples occur in a mixture of texts and general English."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray

from oido.core.lexicon import household_words, look_up
from oido.evaluation.scoring import words_of

from .general_english import general_english

Integers = NDArray[np.int64]
Shares = NDArray[np.float64]

START, UNKNOWN = "<s>", "<unk>"

# Words in a row are one number, with this many bits for each and the last word lowest.
WORD_BITS = 16

# What is taken from a count of one, and from a higher one, for what the text happens to lack.
DISCOUNTS = (0.8, 1.2)

# Every household word is kept, and is at least this likely.
HOUSEHOLD_SHARE = 3e-6


@dataclass(frozen=True)
class Text:
    lines: Iterable[str]
    share: float
    opening: str = START


@dataclass(frozen=True)
class Runs:
    """Runs of words in ascending order, with their shares of all runs of that length."""

    keys: Integers
    whole: Shares
    discounted: Shares


def _merged(parts: Sequence[Runs]) -> Runs:
    keys, places = np.unique(np.concatenate([part.keys for part in parts]), return_inverse=True)
    return Runs(
        keys,
        np.bincount(places, np.concatenate([part.whole for part in parts])).astype(float),
        np.bincount(places, np.concatenate([part.discounted for part in parts])).astype(float),
    )


def _runs(said: Integers, length: int, share: float) -> Runs:
    """A word outside the vocabulary is negative. An opening, 0 or 1, can only begin a run."""
    columns = np.lib.stride_tricks.sliding_window_view(np.pad(said, (0, length)), length).T
    keys, usable = columns[0], columns[0] >= 0
    for column in columns[1:]:
        keys, usable = keys << WORD_BITS | column, usable & (column > 1)
    keys, counts = np.unique(keys[usable], return_counts=True)
    discounted = counts - np.where(counts == 1, *DISCOUNTS)
    return Runs(keys, counts * share / len(said), discounted * share / len(said))


def count_runs(texts: Sequence[Text], word_count: int) -> tuple[list[str], Shares, Runs, Runs]:
    """The commonest words and their shares, then their pairs and triples.

    General English has the share that the texts leave, and no triples.
    """
    general, general_share = general_english(), 1 - sum(text.share for text in texts)
    numbers: dict[str, int] = defaultdict(count().__next__, {})
    for word in (START, UNKNOWN, *household_words()):
        numbers[word]
    household = slice(2, len(numbers))
    in_general = np.array([numbers[word] for word in general.words])
    spoken = [
        np.fromiter((numbers[w] for s in text.lines for w in (text.opening, *words_of(s))), int)
        for text in texts
    ]

    alone = np.zeros(len(numbers))
    alone[in_general] = general.alone * general_share
    alone[numbers[START]] = alone[numbers["</s>"]]
    general_alone = alone[in_general]
    for text, said in zip(texts, spoken, strict=True):
        alone += np.bincount(said, minlength=len(alone)) * text.share / len(said)
    alone[household] = np.maximum(alone[household], HOUSEHOLD_SHARE)

    names = list(numbers)
    commonest: list[int] = np.argsort(-alone, kind="stable").tolist()
    kept = [0, 1, *[i for i in commonest if look_up(names[i])][:word_count]]
    place = np.full(len(names), -1)
    place[kept] = range(len(kept))

    first, second = place[in_general[general.first]], place[in_general[general.second]]
    known = (first >= 0) & (second > 1)
    guess = general.back_off[general.first] * general.alone[general.second]
    whole, own = general_alone[general.first] * [general.following, general.following - guess]
    listed = Runs((first << WORD_BITS | second)[known], whole[known], own[known].clip(0))
    pairs, triples = (
        [_runs(place[said], length, text.share) for text, said in zip(texts, spoken, strict=True)]
        for length in (2, 3)
    )
    return [names[i] for i in kept], alone[kept], _merged([listed, *pairs]), _merged(triples)
