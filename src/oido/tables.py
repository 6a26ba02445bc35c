"""The records that every model begins with: its description, front end and curves."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from .conformer.description import FrontEnd
from .core.errors import OidoError
from .matrices import Floats
from .model import Model
from .records import Record, RecordKind, pack, record

WINDOW, FFT, BANDS = 400, 512, 80
WHOLE_UTTERANCE, WHISTLE = 1, 2
LEVEL_NAT = 1024
FEATURE_STEP = 1 / 2048

_FUNCTIONS: dict[str, Callable[[Floats], Floats]] = {
    "gelu": lambda x: x * (1 + np.vectorize(math.erf)(x / math.sqrt(2))) / 2,
    "silu": lambda x: x / (1 + np.exp(-x)),
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "exp": lambda x: np.exp(x - 8),
    "sine": lambda x: np.sin(x * math.pi / 8),
}
CURVES = tuple(_FUNCTIONS)
# Slope and intercept of the two outermost pieces, for functions used beyond -8 or 8.
_ASYMPTOTES = {
    "gelu": {0: (0, 0), -1: (1, 0)},
    "silu": {0: (0, 0), -1: (1, 0)},
    "sigmoid": {0: (0, 0), -1: (0, 1)},
    "exp": {0: (0, 0)},
}


def info(
    name: str, languages: Sequence[str], units: Sequence[str], chunk: int, *licence: str
) -> Record:
    """`chunk` is in frames of 40 ms. Only version 2 can have a licence."""
    texts = [name, " ".join(languages), "\n".join(units), *licence]
    stored = "".join(text.replace("\0", "") + "\0" for text in texts).encode(errors="replace")
    return record(RecordKind.INFO, [len(stored), len(units), chunk], stored)


def mel_bank() -> Floats:
    """[band, bin]: Slaney's triangles of equal area from 0 to 8 kHz, as published models use."""
    step = math.log(6.4) / 27
    mels = np.linspace(0, 15 + math.log(8) / step, BANDS + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp((mels - 15) * step))
    hertz = np.linspace(0, 8000, FFT // 2 + 1)
    corners = (edges[band : band + 3] for band in range(BANDS))
    return np.array([np.interp(hertz, at, [0, 2 / (at[2] - at[0]), 0]) for at in corners])


def spectrum_record(scale: Sequence[float], window: Floats, bank: Floats) -> Record:
    """The front end of version 1, for samples within ±1. `bank` is [band, bin]."""
    if window.shape != (WINDOW,) or bank.shape != (BANDS, FFT // 2 + 1):
        raise OidoError(f"its front end is not one of {BANDS} bands from {WINDOW} samples")
    used = np.abs(bank) > 1e-9 * np.abs(bank).max()
    if used[:, [0, -1]].any() or not used.any(1).all():
        raise OidoError("its mel bank has an empty band, or one that takes in 0 or 8,000 Hz")
    first, end = used.argmax(1), used.shape[1] - used[:, ::-1].argmax(1)
    weights = np.concatenate([band[a:b] for band, a, b in zip(bank, first, end, strict=True)])
    return record(
        RecordKind.FRONT_END,
        [len(weights)],
        np.array(scale, "<f4"),
        (window / 32768).astype("<f4"),
        np.exp(-2j * np.pi * np.arange(FFT * 3 // 4) / FFT).astype("<c8"),
        np.stack([first, end - first], 1).astype("<u2"),
        (weights / 4).astype("<f4"),  # the engine's spectrum is twice the true one
    )


def _centred_front_end(front_end: FrontEnd) -> Record:
    statistics = []
    if front_end.means is not None and front_end.deviations is not None:
        gains = 1 / (front_end.deviations * LEVEL_NAT * FEATURE_STEP)
        statistics = [np.array([front_end.means * LEVEL_NAT, gains], "<f4")]
    # With fixed statistics the engine controls the gain, and adds the floor of 2^-24 after that.
    scale = [2**-38 if statistics else 2**-24, LEVEL_NAT * math.log(2), 0, FEATURE_STEP]
    spectrum = spectrum_record(scale, front_end.window, front_end.mel)
    values = [spectrum.values[0], len(statistics)]
    preemphasis = np.array([front_end.preemphasis], "<f4")
    return record(RecordKind.CENTRED_FRONT_END, values, spectrum.payload, preemphasis, *statistics)


def curves() -> Record:
    """Each piece is the straight line that best fits nine points of its function."""
    places = np.arange(-128, 128)
    x = np.linspace(places - (places <= 0), places + (places >= 0), 9) / 16
    pieces = np.zeros((len(CURVES), len(places), 2), "<f4")
    for curve, (name, function) in zip(pieces, _FUNCTIONS.items(), strict=True):
        y = function(x)
        slopes = ((x - x.mean(0)) * y).mean(0) / x.var(0)
        curve[:] = np.stack([slopes, y.mean(0) - slopes * x.mean(0)], 1)
        for index, line in _ASYMPTOTES.get(name, {}).items():
            curve[index] = line
    return record(RecordKind.CURVES, [], pieces)


def model_file(
    *,
    name: str,
    languages: Sequence[str],
    licence: str,
    units: Sequence[str],
    chunk: int,
    whole: bool,
    front_end: FrontEnd,
    records: Iterable[Record],
) -> bytes:
    """A file of version 2, which the engine has accepted. `records` are those after the curves."""
    rest = [_centred_front_end(front_end), curves(), *records]
    flags = whole * WHOLE_UTTERANCE + (rest[-1].kind == RecordKind.WHISTLE) * WHISTLE
    return packed(info(name, languages, units, chunk, licence), rest, flags)


def packed(first: Record, rest: Sequence[Record], flags: int = 0, version: int = 2) -> bytes:
    """A file of version 2 or later. `first` is its info, which gets the flags and the memory."""

    def with_memory(fast: int, large: int) -> bytes:
        values = (*first.values[:3], flags, fast, large)
        return pack([replace(first, values=values), *rest], version)

    # For firmware builds, which must check that a model fits without having the engine.
    memory = Model(with_memory(0, 0), Path("the new model")).memory
    return with_memory(memory.fast, memory.large)
