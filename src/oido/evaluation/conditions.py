"""Noise and reverberation, added the same way on every run."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..audio import Samples, to_samples
from ..binding import SAMPLE_RATE

LEVEL_SAMPLES = 2048


def peak_level(samples: NDArray[np.floating]) -> float:
    """The RMS of the loudest 2,048 samples: the level on which noise ratios are stated."""
    frames = np.pad(samples, (0, -len(samples) % LEVEL_SAMPLES)).reshape(-1, LEVEL_SAMPLES)
    return float(np.sqrt((frames**2).mean(1).max(initial=0))) + 1e-9


def _reverberant(
    speech: NDArray[np.floating], decay_s: float, rng: np.random.Generator
) -> NDArray[np.floating]:
    """A direct path, and a tail of the same energy that falls by 60 dB in `decay_s`."""
    length = int(decay_s * SAMPLE_RATE)
    room = rng.normal(size=length) * np.logspace(0, -3, length)
    room /= np.linalg.norm(room)
    room[0] = 1
    size = 1 << (len(speech) + length).bit_length()
    heard = np.fft.irfft(np.fft.rfft(speech, size) * np.fft.rfft(room, size), size)
    return heard[: len(speech) + length] / math.sqrt(2)


@dataclass(frozen=True)
class Condition:
    noise_db: float | None = None
    reverberation_s: float = 0

    def __str__(self) -> str:
        if self.noise_db is None:
            return "as recorded"
        room = f"{self.reverberation_s:g} s reverberation, " * bool(self.reverberation_s)
        return f"{room}{self.noise_db:g} dB noise"

    def apply(self, samples: Samples, noises: Sequence[Samples], index: int) -> Samples:
        """The recording at `index` in its manifest takes the next noise in turn."""
        if self.noise_db is None:
            return samples
        rng = np.random.default_rng(index)
        speech: NDArray[np.floating] = samples / 32768
        if self.reverberation_s:
            speech = _reverberant(speech, self.reverberation_s, rng)
        source = noises[index % len(noises)]
        noise = source.take(np.arange(len(speech)) + rng.integers(len(source)), mode="wrap") / 32768
        mix = speech + noise * peak_level(speech) / peak_level(noise) / 10 ** (self.noise_db / 20)
        return to_samples(mix / np.abs(mix).max(initial=1))


NOISY = (*map(Condition, (24, 18, 12, 6)), Condition(10, 0.6))
