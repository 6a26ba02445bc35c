"""Turns a close, clean recording into what a satellite across a room might deliver."""

from collections.abc import Sequence

import numpy as np
from pyspeex_noise import AudioProcessor
from scipy.fft import irfft, next_fast_len, rfft
from scipy.signal import fftconvolve

from oido.evaluation.conditions import peak_level

from .features import HOP, RATE, Floats

Random = np.random.Generator


def _filtered(samples: Floats, hertz: Sequence[float], decibels: Sequence[float]) -> Floats:
    size = next_fast_len(len(samples), real=True)
    curve = np.interp(np.linspace(0, RATE / 2, size // 2 + 1), hertz, decibels).astype(np.float32)
    result: Floats = irfft(rfft(samples, size) * 10 ** (curve / 20), size)[: len(samples)]
    return result


def _colored(samples: Floats, rng: Random, spread_db: float) -> Floats:
    hertz = [0.0, 120, 300, 700, 1500, 3000, 5000, 8000]
    return _filtered(samples, hertz, list(np.cumsum(rng.normal(0, spread_db, len(hertz)))))


def synthetic_room(rng: Random) -> Floats:
    """A direct path, early reflections that thicken into a tail, and treble that dies first."""
    decay_s = rng.uniform(0.15, 0.9)
    time = np.arange(int(decay_s * RATE)) / RATE
    density = 0.01 + (time / rng.uniform(0.005, 0.06)) ** 2
    echoes = rng.normal(size=len(time)) * (rng.random(len(time)) < density)
    echoes[: rng.integers(16, 120)] = 0
    bass = _filtered(echoes.astype(np.float32), [500, 4000], [0, -20])
    tail = bass * 10 ** (-3 * time / decay_s)
    tail += (echoes - bass) * 10 ** (-3 * time / (decay_s * rng.uniform(0.5, 1.1)))
    tail *= 10 ** (rng.uniform(-8, 8) / 20) / np.linalg.norm(tail)
    tail[0] = 1
    room: Floats = tail.astype(np.float32)
    return room


def _ringing(rng: Random, hertz: Sequence[float], decay_s: float) -> Floats:
    time = np.arange(int(5 * decay_s * RATE), dtype=np.float32) / RATE
    tones = sum(rng.uniform(0.2, 1) * np.sin(2 * np.pi * float(f) * time) for f in hertz)
    return np.asarray(tones * np.exp(-time / decay_s), np.float32)


def _add_at(samples: Floats, sound: Floats, start: int) -> None:
    target = samples[start : start + len(sound)]
    target += sound[: len(target)]


class Augmenter:
    def __init__(
        self,
        rng: Random,
        noises: Sequence[Floats],
        rooms: Sequence[Floats],
        talkers: Sequence[Floats],
    ) -> None:
        self._rng = rng
        self._noises = noises
        self._rooms = [room[np.abs(room).argmax() :] for room in rooms]
        self._talkers = talkers

    def _excerpt(self, sounds: Sequence[Floats], length: int) -> Floats:
        sound = sounds[int(self._rng.integers(len(sounds)))]
        excerpt: Floats = sound.take(
            np.arange(length) + self._rng.integers(len(sound)), mode="wrap"
        )
        return excerpt / peak_level(excerpt)

    def _in_room(self, samples: Floats) -> Floats:
        rng = self._rng
        measured = self._rooms and rng.random() < 0.2
        room = self._rooms[rng.integers(len(self._rooms))] if measured else synthetic_room(rng)
        result: Floats = fftconvolve(samples, room)[: len(samples)]
        return result

    def _clatter(self, length: int) -> Floats:
        """Knocks and clinks, as of crockery and cutlery."""
        rng = self._rng
        samples = np.zeros(length, np.float32)
        for _ in range(1 + rng.poisson(rng.uniform(1, 6) * length / RATE)):
            knock = _ringing(rng, list(rng.uniform(300, 7500, 4)), rng.uniform(0.004, 0.05))
            knock[:160] += rng.normal(size=160) * np.linspace(rng.uniform(0, 2), 0, 160)
            _add_at(samples, knock * rng.uniform(0.1, 1) ** 2, int(rng.integers(length)))
        return samples

    def _chime(self, length: int) -> Floats:
        rng = self._rng
        samples = np.zeros(length, np.float32)
        for note in range(rng.integers(1, 4)):
            pitch = rng.uniform(400, 2000)
            tone = _ringing(rng, [pitch, 2 * pitch], rng.uniform(0.05, 0.25))
            _add_at(samples, tone, int(note * rng.uniform(0.08, 0.2) * RATE))
        return samples

    def _music(self, length: int) -> Floats:
        rng = self._rng
        samples = np.zeros(length, np.float32)
        for start in range(0, length, int(rng.uniform(0.15, 0.6) * RATE)):
            pitch = 110 * 2 ** (rng.integers(36) / 12)
            note = _ringing(rng, [pitch * n for n in range(1, 7)], rng.uniform(0.05, 0.2))
            _add_at(samples, note, start)
        return samples

    def _crowd(self, length: int) -> Floats:
        """Talkers at different distances, from a table's worth to a restaurant's."""
        rng = self._rng
        gains = rng.uniform(0.3, 1, int(2 ** rng.uniform(2, 4.6))).tolist()
        voices = sum(gain * self._excerpt(self._talkers, length + RATE // 4) for gain in gains)
        # The room takes a moment to fill.
        return _colored(self._in_room(np.asarray(voices))[-length:], rng, 3)

    def _noise(self, length: int, alone: bool) -> tuple[Floats, float]:
        """A background, and the least ratio in dB by which speech must stand above it."""
        rng = self._rng
        kind = rng.choice(6, p=[0.18, 0.12, 0.4, 0.11, 0.04, 0.15])
        if kind == 0 and self._noises:
            return _colored(self._excerpt(self._noises, length), rng, 3), 0
        if kind == 1:
            return self._in_room(self._clatter(length)), 0
        if kind == 2:
            return self._crowd(length), 2
        # A second talker is only to be ignored behind a first.
        if kind == 3 and not alone:
            return self._in_room(self._excerpt(self._talkers, length)), 9
        if kind == 4:
            return self._in_room(self._music(length)), 4
        return _colored(rng.standard_normal(length, np.float32), rng, 6), 3

    def _satellite_processing(self, samples: Floats) -> Floats:
        """Home Assistant's own noise suppression and automatic gain."""
        rng = self._rng
        speex = AudioProcessor(float(rng.choice([0, 4000, 9000])), -15 * int(rng.integers(1, 4)))
        blocks = (samples * 32767).astype(np.int16).reshape(-1, HOP)
        processed = b"".join(speex.process_10ms(block.tobytes()) for block in blocks)
        return np.asarray(np.frombuffer(processed, np.int16) / 32768, np.float32)

    def __call__(self, speech: Floats, before: int, after: int) -> Floats:
        """Pads the speech, to a whole number of 10 ms. All zeros give noise alone."""
        speech = np.pad(speech, (before, after))
        rng, length = self._rng, len(speech)
        if rng.random() < 0.6:
            speech = self._in_room(speech)
        mix = speech / peak_level(speech)
        for _ in range(rng.choice(3, p=[0.22, 0.58, 0.2])):
            noise, least_db = self._noise(length, alone=not speech.any())
            mix += noise * (10 ** (-rng.uniform(least_db, 23) / 20) / peak_level(noise))
        if rng.random() < 0.1:
            chime = self._chime(length)
            mix += chime * (10 ** (rng.uniform(-15, 6) / 20) / peak_level(chime))
        if rng.random() < 0.6:
            mix = _colored(mix, rng, 3)
        if rng.random() < 0.08:
            edge = rng.uniform(3400, 7000)
            mix = _filtered(mix, [edge, edge + 400], [0, -70])
        if rng.random() < 0.25:
            # Automatic gain that is still settling.
            steps = np.cumsum(rng.normal(0, 3, length // (RATE // 2) + 2))
            mix *= 10 ** (np.interp(np.arange(length) / (RATE // 2), range(len(steps)), steps) / 20)
        mix *= 10 ** (rng.uniform(-44, -7) / 20) / peak_level(mix)
        mix = np.clip(mix * (4 if rng.random() < 0.04 else 1), -1, 1)
        if rng.random() < 0.12:
            mix = self._satellite_processing(mix)
        if rng.random() < 0.03:
            mix += rng.uniform(-0.05, 0.05)
        # A stream may begin late, and the engine follows its end with zeros.
        if rng.random() < 0.05:
            mix[: rng.integers(before + 1)] = 0
        if rng.random() < 0.2:
            mix[length - rng.integers(after + 1 if speech.any() else length) :] = 0
        return np.asarray(np.round(mix * 32768) / 32768, np.float32)
