"""Lays phrases out in rows of one length, at several speeds, with their targets."""

import random
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset

from .features import FRAME_SAMPLES, RATE
from .tapes import Phrase, Speech

ROW_FRAMES = 192
ROW_SAMPLES = ROW_FRAMES * FRAME_SAMPLES
ROW_SECONDS = ROW_SAMPLES / RATE

# A row plays this many frames of tape. These have small factors, which suits the FFT.
TAPE_FRAMES = (162, 168, 175, 180, 189, 192, 192, 196, 200, 210, 216, 224)
SPEEDS_A_BATCH = 4

# In frames. A room's echo wraps round to the row's start, where it passes for a wake word's.
LEFT_EMPTY = 6
# The network streams, and knows a sound a little later than its teacher does.
LESSON_LAG = 0.75


class Plan(NamedTuple):
    places: list[Tensor]
    """For each speed, [row, frame] of places on the tape."""
    spans: Tensor
    """The seconds at which each row's speech starts and ends."""
    units: Tensor
    """[2, row, unit]: what is said, and its near miss if it has one. Zeros follow."""
    lengths: Tensor
    known: Tensor
    """The rows whose words are known, as they are if there are none."""


class Planner(IterableDataset[Plan]):
    def __init__(self, speech: Speech, rows: int) -> None:
        self._phrases, self._starts, self._rows = speech.phrases, speech.starts, rows
        self._sums = list(accumulate(phrase.frames for phrase in self._phrases))

    def _runs(self, room: int) -> list[range]:
        """Stretches of the tape, in phrases. Near ones are likely to have one speaker."""
        runs, count = [], len(self._phrases)
        # A network that has only heard short quiet invents words in long quiet.
        room = random.randrange(room) if random.random() < 0.15 else room
        (first,) = random.choices(range(count), cum_weights=self._sums)
        # CTC needs all of a row's words.
        known = bool(self._phrases[first].units)
        for _ in range(7):
            end = first
            while end < count:
                phrase = self._phrases[end]
                joins = end == first or (phrase.follows and random.random() < 0.7)
                if not joins or phrase.frames > room or bool(phrase.units) != known:
                    break
                room, end = room - phrase.frames, end + 1
            if end > first:
                runs.append(range(first, end))
                room -= 4
            reach = 60 if random.random() < 0.7 else count
            first = (first + random.randint(-reach, reach)) % count
        return runs

    def _row(self, places: np.ndarray) -> list[Phrase]:
        runs = self._runs(len(places) - LEFT_EMPTY)
        stretches = [(self._starts[run.start], self._starts[run.stop]) for run in runs]
        spare = len(places) - LEFT_EMPTY - sum(end - start for start, end in stretches)
        quiet = sorted(random.randint(0, spare) for _ in runs)
        if runs and random.random() < 0.25:
            quiet[0] = 0
        said = 0
        for before, (start, end) in zip(quiet, stretches, strict=True):
            places[before + said :][: end - start] = np.arange(start, end)
            said += end - start
        return [self._phrases[index] for run in runs for index in run]

    def _plan(self) -> Plan:
        groups = [len(rows) for rows in np.array_split(range(self._rows), SPEEDS_A_BATCH)]
        places = [np.zeros((rows, random.choice(TAPE_FRAMES)), int) for rows in groups if rows]
        spans = np.zeros((self._rows, 2), np.float32)
        units = np.zeros((2, self._rows, ROW_FRAMES), int)
        for index, row in enumerate(row for group in places for row in group):
            if not (phrases := self._row(row)):
                continue
            spans[index] = (row.nonzero()[0][[0, -1]] + (0, 1)) * (ROW_SECONDS / len(row))
            said = [unit for phrase in phrases for unit in phrase.units]
            units[0, index, : len(said)] = said
            if doubtful := [at for at, phrase in enumerate(phrases) if phrase.rival]:
                missed = random.choice(doubtful)
                parts = (p.rival if at == missed else p.units for at, p in enumerate(phrases))
                rival = [unit for part in parts for unit in part]
                units[1, index, : len(rival)] = rival
        lengths = (units > 0).sum(2)
        known = (lengths[0] > 0) | (spans[:, 1] == 0)
        tensors = map(torch.from_numpy, (spans, units, lengths, known))
        return Plan([*map(torch.from_numpy, places)], *tensors)

    def __iter__(self) -> Iterator[Plan]:
        while True:
            yield self._plan()


def plans(speech: Speech, rows: int) -> Iterator[Plan]:
    """For ever, made by other processes while this one learns."""
    loader = DataLoader(
        Planner(speech, rows),
        batch_size=None,
        num_workers=2,
        pin_memory=speech.frames.is_cuda,
        multiprocessing_context="fork",
    )
    return iter(loader)


def played(speech: Speech, places: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """At a row's speed: its spectrum, its lessons, and the frames that have a lesson."""
    spectrum = torch.fft.rfft(speech.frames[places].flatten(1).float())
    spectrum = torch.nn.functional.pad(spectrum, (0, ROW_SAMPLES // 2 + 1 - spectrum.shape[1]))
    frames = places.shape[1]
    middles = (torch.arange(ROW_FRAMES, device=places.device) + 0.5) * (frames / ROW_FRAMES) - 0.5
    middles = (middles - LESSON_LAG).clamp(0, frames - 1.001)
    earlier, later = places[:, middles.long()], places[:, middles.long() + 1]
    lessons = speech.lessons[earlier].float()
    lessons.lerp_(speech.lessons[later].float(), middles.frac()[:, None])
    return spectrum, lessons, (earlier > 0) & (later > 0)
