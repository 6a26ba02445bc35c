"""The records of a model that hold no weights: its description, front end and curves."""

import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from oido.records import Record, RecordKind, record

from . import features
from .layout import CURVES
from .network import CHUNK_FRAMES
from .phonemes import UNITS

# Half a decibel. The loudest tone that 16 bits can hold comes to about 127 steps.
FEATURE_STEP = 0.0125

_FUNCTIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "gelu": functional.gelu,
    "silu": functional.silu,
    "sigmoid": torch.sigmoid,
    "exp": lambda x: torch.exp(x - 8),
    "sine": lambda x: torch.sin(x * math.pi / 8),
}
# Slope and intercept of the two outermost pieces, for functions used beyond -8 or 8.
_ASYMPTOTES = {
    "gelu": {0: (0, 0), -1: (1, 0)},
    "silu": {0: (0, 0), -1: (1, 0)},
    "sigmoid": {0: (0, 0), -1: (0, 1)},
    "exp": {0: (0, 0)},
}


def info(name: str) -> Record:
    texts = "\0".join([name, "en", "\n".join(UNITS), ""]).encode()
    return record(RecordKind.INFO, [len(texts), len(UNITS), CHUNK_FRAMES], texts)


def front_end() -> Record:
    gain = features.LOG_GAIN * math.log(2)
    scale = [features.POWER_FLOOR, gain / FEATURE_STEP, features.LOG_OFFSET / FEATURE_STEP]
    twiddles = np.exp(-2j * np.pi * np.arange(features.FFT * 3 // 4) / features.FFT)
    bank = features.mel_bank()[:, :-1]
    # The engine's spectrum is twice the true one.
    weights = bank[bank > 0] / 4
    return record(
        RecordKind.FRONT_END,
        [len(weights)],
        np.array([*scale, FEATURE_STEP], "<f4"),
        features.window() / 32768,
        twiddles.astype("<c8"),
        np.stack([(bank > 0).argmax(1), (bank > 0).sum(1)], 1).astype("<u2"),
        weights,
    )


def curves() -> Record:
    pieces = np.zeros((len(CURVES), 256, 2), "<f4")
    for curve, name in zip(pieces, CURVES, strict=True):
        for index in range(len(curve)):
            place = index - 128
            x = torch.linspace(place - (place <= 0), place + (place >= 0), 9).double() / 16
            curve[index] = np.polyfit(x.numpy(), _FUNCTIONS[name](x).numpy(), 1)
        for index, line in _ASYMPTOTES.get(name, {}).items():
            curve[index] = line
    return record(RecordKind.CURVES, [], pieces)
