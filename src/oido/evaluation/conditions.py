"""Noise and reverberation, added the same way on every run."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..audio import Samples, read_samples, to_samples
from ..binding import SAMPLE_RATE

LEVEL_SAMPLES = 2048
TALKERS = 4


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
    return np.asarray(heard[: len(speech) + length] / math.sqrt(2))


def _looped(sound: Samples, length: int, rng: np.random.Generator) -> NDArray[np.floating]:
    return sound.take(np.arange(length) + rng.integers(len(sound)), mode="wrap") / 32768


def other_talkers(recordings: Sequence[Path], index: int) -> list[Samples]:
    """Recordings spread evenly through the list, which are the likeliest to be other people."""
    count = len(recordings)
    steps = (max(talker * count // (TALKERS + 1), 1) for talker in range(1, TALKERS + 1))
    return [read_samples(recordings[(index + step) % count]) for step in steps]


@dataclass(frozen=True)
class Condition:
    noise_db: float | None = None
    reverberation_s: float = 0
    babble: bool = False

    def __str__(self) -> str:
        parts = [f"{self.reverberation_s:g} s reverberation"] * bool(self.reverberation_s)
        if self.noise_db is not None:
            parts.append(f"{self.noise_db:g} dB {'babble' if self.babble else 'noise'}")
        return ", ".join(parts) or "as recorded"

    def apply(self, samples: Samples, noises: Sequence[Samples], index: int) -> Samples:
        """The recording at `index` in its manifest takes the next noise in turn; babble, all."""
        if self == AS_RECORDED:
            return samples
        rng = np.random.default_rng(index)
        mix: NDArray[np.floating] = samples / 32768
        if self.reverberation_s:
            mix = _reverberant(mix, self.reverberation_s, rng)
        if self.noise_db is not None:
            sources = noises if self.babble else [noises[index % len(noises)]]
            voices = [_looped(source, len(mix), rng) for source in sources]
            noise = np.sum([voice / peak_level(voice) for voice in voices], 0)
            mix = mix + noise * peak_level(mix) / peak_level(noise) / 10 ** (self.noise_db / 20)
        return to_samples(mix / np.abs(mix).max(initial=1))


AS_RECORDED = Condition()
NOISY = (*map(Condition, (24, 18, 12, 6)), Condition(10, 0.6))
BABBLE = Condition(12, babble=True)
ROOM = Condition(reverberation_s=0.6)
