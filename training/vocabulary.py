"""Packs a language model and its words' pronunciations as a model's vocabulary record."""

from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from oido.records import Record, RecordKind, record

from .general_english import Bigrams
from .phonemes import Sound, sounds

STEPS_PER_NAT = 8

# The language model's weight against the network, and the cost in nats of beginning a word.
WEIGHT = 0.7
WORD_COST = 1.0


def _costs(probabilities: NDArray[np.float64], extra: float = 0) -> NDArray[np.int64]:
    return np.round((extra - WEIGHT * np.log(probabilities)) * STEPS_PER_NAT).astype(np.int64)


def _branches(entries: list[tuple[Sound, int]], costs: NDArray[np.int64]) -> list[int]:
    """The prefix tree of sorted (sound, word) pairs. Each sound ends with 0."""
    branches: list[int] = []

    def add_siblings(entries: list[tuple[Sound, int]], depth: int) -> int:
        # Words that end here get a branch each.
        runs = groupby(entries, lambda entry: entry[0][depth] or -entry[1])
        groups = [list(group) for _, group in runs]
        first = len(branches)
        branches.extend([0] * len(groups))
        for at, group in enumerate(groups, first):
            unit = group[0][0][depth]
            link = add_siblings(group, depth + 1) if unit else group[0][1]
            cost = min(127, *(int(costs[word]) for _, word in group))
            branches[at] = link << 14 | cost << 7 | (group is groups[-1]) << 6 | unit
        return first

    add_siblings(entries, 0)
    return branches


def vocabulary(model: Bigrams, sequence_costs: NDArray[np.float64]) -> Record:
    texts = [b"\0", b"\0", *(word.encode() + b"\0" for word in model.words[2:])]
    offsets = np.cumsum([0, *map(len, texts)])
    costs = _costs(model.alone, WORD_COST).clip(0, 255)
    back_offs = _costs(model.back_off).clip(-128, 127) & 255
    first_pairs = np.searchsorted(model.first, np.arange(len(texts) + 1))
    words = [offsets << 8 | np.append(costs, 0), first_pairs << 8 | np.append(back_offs, 0)]
    entries = sorted(
        ((*sound, 0), index)
        for index, word in enumerate(model.words[2:], 2)
        for sound in sounds(word)
    )
    branches = _branches(entries, costs)
    return record(
        RecordKind.VOCABULARY,
        [len(branches), len(texts), len(model.first), int(offsets[-1]), len(sequence_costs)],
        np.array(branches, "<u4"),
        np.stack(words, 1).astype("<u4"),
        model.second.astype("<u2"),
        _costs(model.following, WORD_COST).clip(0, 255).astype(np.uint8),
        b"".join(texts),
        np.round(sequence_costs * 2 * STEPS_PER_NAT).astype(np.int8),
    )
