"""The float reference of the engine's log-mel front end."""

from functools import cache
from pathlib import Path

import numpy as np
import soundfile
import soxr
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from oido import tables
from oido.records import Record
from oido.tables import FFT, WINDOW

RATE = 16_000
HOP = 160
FRAME_SAMPLES = 4 * HOP

# Whisper's scaling, (log10(power) + 4) / 4, without its dependence on the loudest frame.
POWER_FLOOR = 1e-7
LOG_GAIN = 0.25 / np.log(10)
LOG_OFFSET = 1.0

# Half a decibel. The loudest tone that 16 bits can hold comes to about 127 steps.
FEATURE_STEP = 0.0125

Floats = NDArray[np.float32]


def read_sound(path: Path) -> Floats:
    samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
    result: Floats = soxr.resample(samples[:, 0], rate, RATE)
    return result


@cache
def window() -> Floats:
    """The periodic Hann window."""
    return np.hanning(WINDOW + 1)[:-1].astype(np.float32)


@cache
def mel_bank() -> Floats:
    """Slaney's bands as [band, bin], scaled so that energies match Whisper's 400-point FFT."""
    return np.asarray(tables.mel_bank() * WINDOW / FFT, np.float32)


@cache
def _tables(device: torch.device) -> tuple[Tensor, Tensor]:
    return torch.from_numpy(window()).to(device), torch.from_numpy(mel_bank()).to(device)


def spectra(samples: Tensor) -> Tensor:
    """Power as [..., frame, bin]. Frame m ends at sample 160 (m + 1), so none looks ahead."""
    frames = functional.pad(samples, (WINDOW - HOP, 0)).unfold(-1, WINDOW, HOP)
    power: Tensor = torch.fft.rfft(frames * _tables(samples.device)[0], FFT).abs().square_()
    return power


def log_bands(power: Tensor) -> Tensor:
    return torch.log(power @ _tables(power.device)[1].T + POWER_FLOOR) * LOG_GAIN + LOG_OFFSET


def log_mel(samples: Floats) -> Floats:
    """Features as [frame, band]."""
    return log_bands(spectra(torch.tensor(samples, dtype=torch.float32))).numpy()


def front_end() -> Record:
    """The tables with which the engine does the same."""
    scale = [POWER_FLOOR, LOG_GAIN * np.log(2) / FEATURE_STEP, LOG_OFFSET / FEATURE_STEP]
    return tables.spectrum_record([*scale, FEATURE_STEP], window(), mel_bank())
