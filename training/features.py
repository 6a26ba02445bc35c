"""The float reference of the engine's log-mel front end."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.fft import rfft

RATE = 16_000
HOP = 160
WINDOW = 400
FFT = 512
BANDS = 80

# Whisper's scaling, (log10(power) + 4) / 4, without its dependence on the loudest frame.
POWER_FLOOR = 1e-7
LOG_GAIN = 0.25 / np.log(10)
LOG_OFFSET = 1.0

Floats = NDArray[np.float32]


@cache
def window() -> Floats:
    """The periodic Hann window."""
    return np.hanning(WINDOW + 1)[:-1].astype(np.float32)


@cache
def mel_bank() -> Floats:
    """Slaney's bands as [band, bin], scaled so that energies match Whisper's 400-point FFT."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(8) / step, BANDS + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(step * (mels - 15)))
    bins = np.linspace(0, RATE / 2, FFT // 2 + 1)
    bank = [
        np.interp(bins, edges[band : band + 3], [0, 2 / (edges[band + 2] - edges[band]), 0])
        for band in range(BANDS)
    ]
    return np.asarray(np.array(bank) * WINDOW / FFT, np.float32)


def log_mel(samples: Floats) -> Floats:
    """Features as [frame, band]. Frame m ends at sample 160 (m + 1), so none looks ahead."""
    padded = np.pad(samples, (WINDOW - HOP, 0))
    frames = np.lib.stride_tricks.sliding_window_view(padded, WINDOW)[::HOP]
    spectrum = rfft(frames * window(), FFT)
    power = (spectrum.real**2 + spectrum.imag**2) @ mel_bank().T
    features: Floats = (np.log(power + POWER_FLOOR) * LOG_GAIN + LOG_OFFSET).astype(np.float32)
    return features
