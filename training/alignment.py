"""Cuts a clip into phrases at its pauses, by where the bundled model hears its words."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from .features import Floats

# In 40 ms frames.
LONGEST_PHRASE = 150
SHORTEST_PAUSE = 6
LEAD, TAIL = 10, 8

# Against the clip's loudest frame.
PAUSE_DB, SILENCE_DB = -24, -34

# In nats. A clip that fits its text worse than this is of other words, or of none.
WORST_COST_PER_UNIT = 3.5


@dataclass(frozen=True)
class Cut:
    frame: int
    word: int


def unit_frames(scores: Floats, units: Sequence[int]) -> tuple[NDArray[np.intp], float]:
    """The frame in which each unit starts on the best CTC path, and that path's score."""
    states = np.zeros(2 * len(units) + 1, int)
    states[1::2] = units
    jumps = np.where(states[2:] == states[:-2], -np.inf, 0)
    ways = np.full((3, len(states)), -np.inf)
    ways[0, :2] = 0
    steps = []
    for row in scores[:, states]:
        steps.append(ways.argmax(0))
        best = ways.max(0) + row
        ways[0], ways[1, 1:], ways[2, 2:] = best, best[:-1], best[:-2] + jumps
    path = [len(states) - 1 - int(ways[0, -2] > ways[0, -1])]
    for step in steps[:0:-1]:
        path.append(path[-1] - step[path[-1]])
    return np.searchsorted(path[::-1], range(1, len(states), 2)), float(ways[0, path[0]])


def cuts(scores: Floats, decibels: Floats, words: Sequence[Sequence[int]]) -> list[Cut]:
    """The ends of the phrases, from the first's start. There are none if the words don't fit."""
    frames, score = unit_frames(scores, [unit for word in words for unit in word])
    if score < -WORST_COST_PER_UNIT * len(frames):
        return []
    decibels = decibels - decibels.max()
    loud = np.flatnonzero(decibels > SILENCE_DB)
    start = max(frames[0] - LEAD, min(loud[0], frames[0]) - 2, 0)
    end = min(frames[-1] + TAIL, max(loud[-1] + 3, frames[-1]), len(decibels))
    chosen, spare = [Cut(int(start), 0), Cut(int(end), len(words))], []
    for word, unit in enumerate(np.cumsum([len(word) for word in words[:-1]]), 1):
        first, last = frames[unit - 1] + 1, frames[unit] + 1
        cut = Cut(int(first + decibels[first:last].argmin()), word)
        if last - first >= SHORTEST_PAUSE and decibels[cut.frame] < PAUSE_DB:
            chosen.append(cut)
        else:
            spare.append((decibels[cut.frame] - 3 * (last - first), cut))
    for _, cut in sorted(spare, key=lambda pair: pair[0]):
        ends = pairwise(sorted(each.frame for each in chosen))
        if any(a < cut.frame < b and b - a > LONGEST_PHRASE for a, b in ends):
            chosen.append(cut)
    return sorted(chosen, key=lambda cut: cut.word)
