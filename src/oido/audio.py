"""Audio files as the engine takes them: 16 kHz, mono, 16 bits."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from .binding import SAMPLE_RATE
from .core.errors import OidoError

Samples = NDArray[np.int16]

BLOCK_S = 5


def to_samples(audio: NDArray[np.floating]) -> Samples:
    return np.round(np.nan_to_num(audio) * 32768).clip(-32768, 32767).astype(np.int16)


def read_blocks(path: Path) -> Iterator[Samples]:
    """The file a few seconds at a time, so that memory doesn't grow with its length."""
    try:
        with path.open("rb") as file, soundfile.SoundFile(file) as sound:
            resampler = soxr.ResampleStream(sound.samplerate, SAMPLE_RATE, 1)
            while len(block := sound.read(BLOCK_S * sound.samplerate, "float32", always_2d=True)):
                yield to_samples(resampler.resample_chunk(block.mean(1)))
            yield to_samples(resampler.resample_chunk(np.zeros(0, np.float32), last=True))
    except OSError as error:
        raise OidoError(f"{path}: {error.strerror}") from error
    except soundfile.LibsndfileError as error:
        raise OidoError(f"{path}: can't be read as audio: {error.error_string}") from error


def read_samples(path: Path) -> Samples:
    return np.concatenate(list(read_blocks(path)))
