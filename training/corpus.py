"""Manifests of local recordings, and the batches drawn from them."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr

from oido.evaluation.manifest import read_rows
from oido.evaluation.scoring import words_of

from .augment import Augmenter, Random
from .features import HOP, RATE, Floats, log_mel
from .near_misses import near_miss
from .phonemes import sounds

FRAME_SAMPLES = 4 * HOP
LONGEST_S = 25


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


# Features [clip, frame, band], and each clip's target.
Batch = tuple[Floats, list[Target]]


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
    result: Floats = soxr.resample(samples[:, 0], rate * speed, RATE)
    return result


def read_sounds(manifests: Sequence[Path]) -> list[Floats]:
    return [read_sound(path.parent / row["file"]) for path in manifests for row in read_rows(path)]


def _trimmed(samples: Floats, rng: Random) -> Floats:
    """Without the quiet at either end, which costs as much to train on as speech does."""
    power = (samples[: len(samples) // HOP * HOP].reshape(-1, HOP) ** 2).mean(1)
    loud = np.flatnonzero(power >= power.max() * 10**-3.2)
    return samples[max(loud[0] - rng.integers(-1, 8), 0) * HOP : (loud[-1] + 10) * HOP]


def _masked(features: Floats, rng: Random) -> Floats:
    """SpecAugment, kept light because the noise already hides much."""
    if rng.random() < 0.5:
        band = rng.integers(features.shape[1])
        features[:, band : band + rng.integers(12)] = features.mean()
        for start in rng.integers(len(features), size=len(features) // 150):
            features[start : start + rng.integers(8)] = features.mean(0)
    return features


def batches(
    clips: Sequence[Clip], augment: Augmenter, rng: Random, seconds: float
) -> Iterator[Batch]:
    """Clips of like length, for ever. Noise fills what a clip leaves over, so none needs a mask."""
    while True:
        order = rng.permutation(len(clips))
        for pool in np.array_split(order, max(len(order) // 600, 1)):
            examples = [
                (_trimmed(read_sound(clips[i].path, rng.uniform(0.88, 1.14)), rng), clips[i].target)
                for i in pool
            ]
            lengths = rng.integers(RATE, 7 * RATE, len(pool) // 30)
            examples += [(np.zeros(length, np.float32), Target([], [])) for length in lengths]
            groups: list[list[tuple[Floats, Target]]] = [[]]
            for example in sorted(examples, key=lambda example: len(example[0])):
                if (len(groups[-1]) + 0.5) * (len(example[0]) / RATE + 0.3) > seconds:
                    groups.append([])
                groups[-1].append(example)
            for index in rng.permutation(len(groups)):
                group = groups[index]
                # A network that has only heard short quiet invents words in long quiet.
                quiet = rng.integers(25, 90) if rng.random() < 0.18 else rng.integers(2, 12)
                length = (len(group[-1][0]) // FRAME_SAMPLES + quiet) * FRAME_SAMPLES
                features = []
                for speech, _ in group:
                    spare = int(length) - len(speech)
                    before = 0 if rng.random() < 0.25 else int(rng.integers(spare))
                    heard = augment(speech, before, spare - before)
                    features.append(_masked(log_mel(heard), rng))
                yield np.stack(features), [target for _, target in group]
