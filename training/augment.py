"""Turns close, clean speech into what a satellite across a room might deliver.

Everything works on a batch of rows at once, on the device that trains.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from oido.evaluation.conditions import LEVEL_SAMPLES

from . import noises
from .features import RATE, Floats, log_bands, spectra
from .rows import ROW_SAMPLES

ROOM_SAMPLES = RATE

# For each kind of background: its share, and the least dB by which speech stands above it.
BACKGROUNDS = {
    "recorded": (0.17, -2),
    "clatter": (0.13, -3),
    "music": (0.04, 2),
    "steady": (0.14, 0),
    "crowd": (0.35, 0),
    "few talkers": (0.1, 6),
    "talker": (0.07, 9),
}
FAINTEST_DB = 24

# The shares of rows that get a room, a background, and a second one.
IN_ROOM, NOISY, NOISIER = 0.55, 0.82, 0.25
MASKED = 0.6


def _gain(decibels: Tensor) -> Tensor:
    return 10 ** (decibels / 20)


def _levelled(x: Tensor, decibels: Tensor | None = None) -> Tensor:
    """With the RMS of each row's loudest stretch at this level, or at one."""
    norms = x.view(len(x), -1, LEVEL_SAMPLES).norm(dim=2).amax(1, True)
    scale: Tensor = LEVEL_SAMPLES**0.5 / (norms + 1e-7)
    return x * (scale if decibels is None else scale * _gain(decibels))


def _stretched(points: Tensor, length: int) -> Tensor:
    return functional.interpolate(points[None], length, mode="linear", align_corners=True)[0]


class Augmenter:
    """Draws `rows` new conditions at each call."""

    def __init__(
        self, rows: int, talkers: Tensor, recorded: Sequence[Floats], rooms: Sequence[Floats]
    ) -> None:
        self._rows, self._device = rows, talkers.device
        self._talkers = talkers.flatten()
        self._time = torch.arange(ROW_SAMPLES, device=self._device) / RATE
        self._hertz = torch.linspace(0, RATE / 2, ROW_SAMPLES // 2 + 1, device=self._device)
        rng = np.random.default_rng(int(torch.randint(1 << 30, ())))

        def made(sound: Callable[[noises.Random, int], Floats], count: int) -> Tensor:
            stack = np.stack([sound(rng, ROW_SAMPLES) for _ in range(count)])
            return torch.from_numpy(stack).to(self._device)

        self._chimes = _levelled(made(noises.chime, rows))
        self._clatter = made(noises.clatter, 4 * rows).flatten()
        self._music = made(noises.music, rows).flatten()
        joined = torch.from_numpy(np.concatenate(recorded)) if recorded else self._clatter
        self._recorded = joined.to(self._device)
        direct = [room[np.abs(room).argmax() :][:ROOM_SAMPLES] for room in rooms]
        self._rooms = torch.zeros(len(rooms), ROOM_SAMPLES, device=self._device)
        for row, room in zip(self._rooms, direct, strict=True):
            row[: len(room)] = torch.from_numpy(room)
        self._shares, self._least_db = torch.tensor([*BACKGROUNDS.values()]).to(self._device).T

    def _uniform(self, low: float = 0, high: float = 1, columns: int = 1) -> Tensor:
        return torch.empty(self._rows, columns, device=self._device).uniform_(low, high)

    def _normal(self, columns: int) -> Tensor:
        return torch.randn(self._rows, columns, device=self._device)

    def _sometimes(self, share: float) -> Tensor:
        return self._uniform() < share

    def _picks(self, count: int) -> Tensor:
        return torch.randint(count, (self._rows,), device=self._device)

    def _excerpts(self, tape: Tensor) -> Tensor:
        if len(tape) <= ROW_SAMPLES:
            tape = tape.repeat(ROW_SAMPLES // len(tape) + 1)
        return tape.unfold(0, ROW_SAMPLES, 1)[self._picks(len(tape) - ROW_SAMPLES)].float()

    def _colours(self, spread_db: float | Tensor) -> Tensor:
        """Gains by frequency, which wander in steps that are about even to the ear."""
        curve = _gain(_stretched((self._normal(9) * spread_db).cumsum(1), 1025))
        return curve[:, (self._hertz * (2 / RATE)).sqrt().mul(1024).long()]

    def _drifts(self, points: int, spread_db: Tensor) -> Tensor:
        return _stretched(_gain(self._normal(points) * spread_db), ROW_SAMPLES)

    def _room_spectra(self) -> Tensor:
        """A direct path, early reflections that thicken into a tail, and treble that dies first."""
        time, decay_s = self._time[:ROOM_SAMPLES], self._uniform(0.15, 1)
        density = (0.01 + (time / self._uniform(0.003, 0.06)) ** 2) * (
            time > self._uniform(0.001, 0.008)
        )
        echoes = self._normal(ROOM_SAMPLES) * (self._uniform(columns=ROOM_SAMPLES) < density)
        bass = functional.avg_pool1d(echoes, 7, 1, 3)
        rooms = bass * 10 ** (-3 * time / decay_s)
        rooms += (echoes - bass) * 10 ** (-3 * time / (decay_s * self._uniform(0.5, 1.1)))
        rooms = functional.normalize(rooms) * _gain(self._uniform(-8, 9))
        rooms[:, 0] = 1
        if len(self._rooms):
            measured = self._rooms[self._picks(len(self._rooms))]
            rooms = torch.where(self._sometimes(0.12), measured, rooms)
        responses: Tensor = torch.fft.rfft(rooms, ROW_SAMPLES)
        return responses

    def _backgrounds(self, rooms: Tensor, share: float, spoken: Tensor) -> Tensor:
        kinds = torch.multinomial(self._shares, self._rows, True)[:, None]
        chosen = {name: kinds == index for index, name in enumerate(BACKGROUNDS)}
        # Talkers at different distances, from one to a restaurant's worth.
        count = 2 ** torch.where(chosen["crowd"], self._uniform(2.3, 5.5), self._uniform(1, 2.3))
        count = torch.where(chosen["talker"], 1, count.long())
        heard = self._uniform(columns=self._rows).argsort(1) < count
        x = (heard * self._uniform(0.3, 1, self._rows)) @ self._excerpts(self._talkers)
        x = torch.where(chosen["recorded"], self._excerpts(self._recorded), x)
        x = torch.where(chosen["clatter"], self._excerpts(self._clatter), x)
        x = torch.where(chosen["music"], self._excerpts(self._music), x)
        flutter = self._drifts(int(2 ** (3 + 6 * torch.rand(()))), self._uniform(-6, 8).relu())
        x = torch.where(chosen["steady"], self._normal(ROW_SAMPLES) * flutter, x)
        colours = self._colours(3 + 3 * chosen["steady"])
        rooms = torch.where(self._sometimes(0.75), rooms[self._picks(self._rows)], 1)
        x = torch.fft.irfft(torch.fft.rfft(x) * (rooms * colours))
        least_db = self._least_db[kinds]
        below_db = least_db + (FAINTEST_DB - least_db) * self._uniform()
        # A second talker is only to be ignored behind a first.
        wanted = self._sometimes(share) & (spoken | (count > 4) | (kinds < 4))
        return _levelled(x, torch.where(wanted, -below_db, -math.inf))

    def _recording(self, speech: Tensor, spoken: Tensor) -> Tensor:
        rooms = self._room_spectra()
        speech = speech * (torch.where(self._sometimes(IN_ROOM), rooms, 1) * self._colours(1.5))
        x = _levelled(torch.fft.irfft(speech) * self._drifts(6, self._uniform(0, 2)))
        x += self._backgrounds(rooms, NOISY, spoken) + self._backgrounds(rooms, NOISIER, spoken)
        chimes = self._chimes[self._picks(self._rows)]
        x.addcmul_(chimes, self._sometimes(0.1) * _gain(self._uniform(-15, 6)))
        x.addcmul_(self._normal(ROW_SAMPLES), self._sometimes(0.7) * _gain(self._uniform(-65, -35)))
        edge = torch.where(self._sometimes(0.08), self._uniform(3400, 7500), RATE)
        band = _gain((edge - self._hertz).clamp(-400, 0) * (70 / 400))
        x = torch.fft.irfft(torch.fft.rfft(x) * (band * self._colours(3 * self._sometimes(0.6))))
        # Automatic gain that is still settling, and now and then far too high.
        x *= self._drifts(16, 3 * self._sometimes(0.25))
        x = _levelled(x, self._uniform(-44, -7) + 12 * self._sometimes(0.04)).clamp_(-1, 1)
        return x.add_(self._sometimes(0.03) * self._uniform(-0.05, 0.05))

    def _suppressed(self, power: Tensor) -> Tensor:
        """As by a satellite's noise suppression, which turns down what is near the floor."""
        floor = (power + 1e-9).log_().mean(1, True).exp() * self._uniform(1, 4)[..., None]
        smooth = functional.avg_pool2d(power, (5, 3), 1, (2, 1))
        least = _gain(self._uniform(-25, -6) * self._sometimes(0.18))[..., None]
        return power * torch.maximum(1 - floor / (smooth + 1e-12), least).square_()

    def _warped(self, power: Tensor) -> Tensor:
        """As from a longer or shorter vocal tract, at the same pace."""
        bins = torch.arange(power.shape[2], device=self._device)
        places = (bins * self._uniform(0.94, 1.06)).clamp_max(len(bins) - 1)
        return power @ (1 - (places[:, None] - bins[:, None]).abs()).relu()

    def _spans(self, length: int, count: int, widest: int) -> Tensor:
        starts = self._uniform(0, length, count)[..., None]
        ends = starts + self._uniform(0, widest, count)[..., None]
        places = torch.arange(length, device=self._device)
        return ((places >= starts) & (places < ends)).any(1) & self._sometimes(MASKED)

    def _masked(self, features: Tensor) -> Tensor:
        """SpecAugment, kept light because the noise already hides much."""
        _, frames, bands = features.shape
        hidden = self._spans(frames, frames // 60, 10)[..., None]
        features = torch.where(hidden, features.mean(1, True), features)
        return torch.where(self._spans(bands, 2, 14)[:, None], features.mean(2, True), features)

    def __call__(self, speech: Tensor, spans: Tensor) -> Tensor:
        """Features, for each row's spectrum and the seconds at which its speech starts and ends."""
        start, end = spans.T[..., None]
        x = self._recording(speech, end > start)
        # A stream may begin late, and the engine follows its end with zeros.
        start = start * self._uniform() * self._sometimes(0.05)
        end = torch.where(self._sometimes(0.2), end.lerp(self._time[-1], self._uniform()), math.inf)
        x = (x * 32768).round_().mul_((self._time >= start) & (self._time < end)).div_(32768)
        return self._masked(log_bands(self._warped(self._suppressed(spectra(x)))))
