"""The float reference of the engine's log-mel front end."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.fft import rfft

from oido import tables
from oido.records import Record
from oido.tables import FFT, WINDOW

RATE = 16_000
HOP = 160

# Whisper's scaling, (log10(power) + 4) / 4, without its dependence on the loudest frame.
POWER_FLOOR = 1e-7
LOG_GAIN = 0.25 / np.log(10)
LOG_OFFSET = 1.0

# Half a decibel. The loudest tone that 16 bits can hold comes to about 127 steps.
FEATURE_STEP = 0.0125

Floats = NDArray[np.float32]


@cache
def window() -> Floats:
    """The periodic Hann window."""
    return np.hanning(WINDOW + 1)[:-1].astype(np.float32)


@cache
def mel_bank() -> Floats:
    """Slaney's bands as [band, bin], scaled so that energies match Whisper's 400-point FFT."""
    return np.asarray(tables.mel_bank() * WINDOW / FFT, np.float32)


def log_mel(samples: Floats) -> Floats:
    """Features as [frame, band]. Frame m ends at sample 160 (m + 1), so none looks ahead."""
    padded = np.pad(samples, (WINDOW - HOP, 0))
    frames = np.lib.stride_tricks.sliding_window_view(padded, WINDOW)[::HOP]
    spectrum = rfft(frames * window(), FFT)
    power = (spectrum.real**2 + spectrum.imag**2) @ mel_bank().T
    features: Floats = (np.log(power + POWER_FLOOR) * LOG_GAIN + LOG_OFFSET).astype(np.float32)
    return features


def front_end() -> Record:
    """The tables with which the engine does the same."""
    scale = [POWER_FLOOR, LOG_GAIN * np.log(2) / FEATURE_STEP, LOG_OFFSET / FEATURE_STEP]
    return tables.spectrum_record([*scale, FEATURE_STEP], window(), mel_bank())
