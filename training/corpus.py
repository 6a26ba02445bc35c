"""Manifests of local recordings, and the batches drawn from them."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr
from torch.utils.data import DataLoader, IterableDataset

from oido.evaluation.manifest import read_rows
from oido.evaluation.scoring import words_of

from .augment import Augmenter, Random
from .features import HOP, RATE, Floats, log_mel
from .near_misses import near_miss
from .phonemes import sounds

FRAME_SAMPLES = 4 * HOP
LONGEST_S = 25
LESSON_WIDTH = 96
# In frames. The network streams, and knows a sound a little later than its teacher does.
LESSON_LAG = 0.75

# Batches come in few lengths, so that kernels compiled for one serve others.
STRIDE = 12 * FRAME_SAMPLES


@dataclass(frozen=True)
class Target:
    units: list[int]
    rival: list[int]
    """The units of a near miss; empty unless the words have one."""


@dataclass(frozen=True)
class Clip:
    path: Path
    seconds: float
    target: Target

    @property
    def lesson(self) -> Path:
        return self.path.with_suffix(".lesson.npy")


class Batch(NamedTuple):
    features: Floats
    """[clip, 10 ms frame, band]"""
    targets: list[Target]
    lessons: Floats
    """[clip, 40 ms frame, LESSON_WIDTH], and not numbers where there is none."""


@dataclass(frozen=True)
class _Take:
    """A clip at some speed, without the quiet at its ends; or no clip, for noise alone."""

    samples: Floats
    clip: Clip | None = None
    speed: float = 1
    dropped: int = 0


def _spelled(words: Sequence[str]) -> list[int]:
    return [unit for word in words for unit in sounds(word)[0]]


def read_clips(manifest: Path) -> list[Clip]:
    """The clips that are short enough, and whose words can all be spelled in phonemes."""
    clips, rng = [], random.Random(0)
    for row in read_rows(manifest):
        path, words = manifest.parent / row["file"], words_of(row["text"])
        seconds = float(row.get("seconds") or soundfile.info(path).duration)
        if words and all(map(sounds, words)) and seconds <= LONGEST_S:
            other = near_miss(words, rng)
            clips.append(Clip(path, seconds, Target(_spelled(words), _spelled(other))))
    return clips


def read_sound(path: Path, speed: float = 1) -> Floats:
    samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
    result: Floats = soxr.resample(samples[:, 0], rate * speed, RATE, "MQ")
    return result


def read_sounds(manifests: Sequence[Path]) -> list[Floats]:
    return [read_sound(path.parent / row["file"]) for path in manifests for row in read_rows(path)]


def _take(clip: Clip, rng: Random) -> _Take:
    """Quiet costs as much to train on as speech does."""
    speed = rng.uniform(0.88, 1.14)
    samples = read_sound(clip.path, speed)
    power = (samples[: len(samples) // HOP * HOP].reshape(-1, HOP) ** 2).mean(1)
    loud = np.flatnonzero(power >= power.max() * 10**-3.2)
    dropped = max(int(loud[0] - rng.integers(-1, 8)), 0) * HOP
    return _Take(samples[dropped : (loud[-1] + 10) * HOP], clip, speed, dropped)


def _lesson(take: _Take, before: int, length: int) -> Floats:
    """Stretched and moved as the take was."""
    moved = np.full((length // FRAME_SAMPLES, LESSON_WIDTH), np.nan, np.float32)
    if take.clip and take.clip.lesson.exists():
        lesson = np.load(take.clip.lesson)
        middles = np.arange(FRAME_SAMPLES // 2, length, FRAME_SAMPLES) - before
        heard = (middles >= 0) & (middles < len(take.samples))
        places = (middles[heard] + take.dropped) * take.speed / FRAME_SAMPLES - 0.5 - LESSON_LAG
        part, whole = np.modf(places.clip(0, len(lesson) - 1.001)[:, None])
        earlier = whole[:, 0].astype(int)
        moved[heard] = lesson[earlier] * (1 - part) + lesson[earlier + 1] * part
    return moved


def _masked(features: Floats, rng: Random) -> Floats:
    """SpecAugment, kept light because the noise already hides much."""
    if rng.random() < 0.5:
        band = rng.integers(features.shape[1])
        features[:, band : band + rng.integers(12)] = features.mean()
        for start in rng.integers(len(features), size=len(features) // 150):
            features[start : start + rng.integers(8)] = features.mean(0)
    return features


def _batch(takes: Sequence[_Take], augment: Augmenter, rng: Random) -> Batch:
    """The last take is the longest. Noise fills what the others leave, so none needs a mask."""
    # A network that has only heard short quiet invents words in long quiet.
    quiet = int(rng.choice([3, 7])) if rng.random() < 0.18 else 1
    length = ((len(takes[-1].samples) + FRAME_SAMPLES) // STRIDE + quiet) * STRIDE
    features, lessons = [], []
    for take in takes:
        spare = length - len(take.samples)
        before = 0 if rng.random() < 0.25 else int(rng.integers(spare))
        features.append(_masked(log_mel(augment(take.samples, before, spare - before)), rng))
        lessons.append(_lesson(take, before, length))
    targets = [take.clip.target if take.clip else Target([], []) for take in takes]
    return Batch(np.stack(features), targets, np.stack(lessons))


def batches(
    clips: Sequence[Clip], augment: Augmenter, rng: Random, seconds: float
) -> Iterator[Batch]:
    """Clips of like length, for ever."""
    while True:
        order = rng.permutation(len(clips))
        for pool in np.array_split(order, max(len(order) // 600, 1)):
            takes = [_take(clips[i], rng) for i in pool.tolist()]
            lengths = rng.integers(RATE, 7 * RATE, len(pool) // 30)
            takes += [_Take(np.zeros(length, np.float32)) for length in lengths]
            groups: list[list[_Take]] = [[]]
            for take in sorted(takes, key=lambda take: len(take.samples)):
                if (len(groups[-1]) + 0.5) * (len(take.samples) / RATE + 0.3) > seconds:
                    groups.append([])
                groups[-1].append(take)
            for index in rng.permutation(len(groups)):
                yield _batch(groups[index], augment, rng)


class _Stream(IterableDataset[Batch]):
    def __init__(self, examples: Iterator[Batch]) -> None:
        self._examples = examples

    def __iter__(self) -> Iterator[Batch]:
        return self._examples


def ahead(examples: Iterator[Batch]) -> Iterator[Batch]:
    """The same batches, made by a second process while the first one learns."""
    loader = DataLoader(
        _Stream(examples),
        batch_size=None,
        num_workers=1,
        prefetch_factor=64,
        collate_fn=Batch._make,
        multiprocessing_context="fork",
    )
    return iter(loader)
