"""Packed speech, held whole on the device that trains."""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from .features import FRAME_SAMPLES, read_sound

# Of each clip's loudest stretch.
LEVEL = 0.1


class Phrase(NamedTuple):
    frames: int
    units: list[int]
    """Empty if the words aren't known. The phrase then teaches by its lesson alone."""
    rival: list[int]
    """The units of a near miss; empty unless the words have one."""
    follows: bool
    """Whether it goes on from the phrase before."""


def tapes_in(folders: Sequence[Path]) -> list[Path]:
    return [index.with_suffix(".flac") for f in folders for index in sorted(f.glob("*.json"))]


def lesson_of(tape: Path) -> Path:
    return tape.with_suffix(".npy")


def read_tape(tape: Path) -> Tensor:
    return torch.from_numpy(read_sound(tape)).half().view(-1, FRAME_SAMPLES)


class Speech:
    """Tapes joined into one, after a frame of silence."""

    def __init__(self, folders: Sequence[Path], device: str) -> None:
        tapes = tapes_in(folders)
        indexes = (json.loads(tape.with_suffix(".json").read_bytes()) for tape in tapes)
        self.phrases = [Phrase(*values) for index in indexes for values in index]
        self.starts: list[int] = np.cumsum([1, *(each.frames for each in self.phrases)]).tolist()

        def joined(parts: list[Tensor]) -> Tensor:
            return torch.cat([torch.zeros_like(parts[0][:1]), *parts])

        with ThreadPoolExecutor() as pool:
            self.frames = joined([part.to(device) for part in pool.map(read_tape, tapes)])
        self.lessons = joined([torch.from_numpy(np.load(lesson_of(t))).to(device) for t in tapes])
