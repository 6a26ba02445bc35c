"""Synthetic sounds of a home, which fill in for the recordings that we lack."""

import numpy as np
from numpy.typing import NDArray

from .features import RATE, Floats

Random = np.random.Generator


def _ringing(rng: Random, hertz: NDArray[np.number], decay_s: float) -> Floats:
    time = np.arange(int(5 * decay_s * RATE), dtype=np.float32) / RATE
    tones = sum(rng.uniform(0.2, 1) * np.sin(2 * np.pi * f * time) for f in hertz.tolist())
    return np.asarray(tones * np.exp(-time / decay_s), np.float32)


def _add_at(samples: Floats, sound: Floats, start: int) -> None:
    target = samples[start : start + len(sound)]
    target += sound[: len(target)]


def clatter(rng: Random, length: int) -> Floats:
    """Knocks and clinks, as of crockery and cutlery."""
    samples = np.zeros(length, np.float32)
    for _ in range(1 + rng.poisson(rng.uniform(1, 9) * length / RATE)):
        hertz = rng.uniform(200, 7800, rng.integers(2, 9))
        knock = _ringing(rng, hertz, 0.004 * 2 ** rng.uniform(0, 5))
        scrape = rng.integers(80, min(len(knock), 1600))
        knock[:scrape] += rng.normal(size=scrape) * np.linspace(rng.uniform(0, 1.5), 0, scrape) ** 2
        _add_at(samples, knock * rng.uniform(0.1, 1) ** 2, int(rng.integers(length)))
    return samples


def chime(rng: Random, length: int) -> Floats:
    """At the start, where a satellite plays its own."""
    samples = np.zeros(length, np.float32)
    for note in range(rng.integers(1, 4)):
        tone = _ringing(rng, rng.uniform(400, 2000) * np.arange(1, 3), rng.uniform(0.05, 0.25))
        _add_at(samples, tone, int(note * rng.uniform(0.08, 0.2) * RATE))
    return samples


def music(rng: Random, length: int) -> Floats:
    samples = np.zeros(length, np.float32)
    for start in range(0, length, int(rng.uniform(0.15, 0.6) * RATE)):
        for pitch in 110 * 2 ** (rng.integers(36, size=rng.integers(1, 4)) / 12):
            _add_at(samples, _ringing(rng, pitch * np.arange(1, 7), rng.uniform(0.05, 0.3)), start)
    return samples
