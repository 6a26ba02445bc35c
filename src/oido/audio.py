"""Audio files as the engine takes them: 16 kHz, mono, 16 bits."""

import re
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

# A program that writes WAV to a pipe declares at least this many bytes.
UNKNOWN_LENGTH = 0x7F000000


def to_samples(audio: NDArray[np.floating]) -> Samples:
    return np.asarray(np.round(np.nan_to_num(audio) * 32768).clip(-32768, 32767), np.int16)


class _Stream(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        """Otherwise soundfile seeks after every read, which garbles the next frame of an MP3."""
        return False


def _declares_more(log: str) -> bool:
    """libsndfile reads what there is of a cut-off WAV or Ogg file, and says so only in its log."""
    sizes = re.search(r"(?:data|SSND) : (\d+) \(should be", log)
    return "Junk after the last page" in log or bool(sizes and int(sizes[1]) < UNKNOWN_LENGTH)


def read_blocks(path: Path) -> Iterator[Samples]:
    """The file a few seconds at a time, so that memory doesn't grow with its length."""
    cut_off = OidoError(f"{path}: cut off; copy or record it again")
    try:
        with path.open("rb") as file, _Stream(file.fileno(), closefd=False) as sound:
            if _declares_more(sound.extra_info):
                raise cut_off
            resampler, frames = soxr.ResampleStream(sound.samplerate, SAMPLE_RATE, 1), 0
            while len(block := sound.read(BLOCK_S * sound.samplerate, "float32", always_2d=True)):
                frames += len(block)
                yield to_samples(resampler.resample_chunk(block.mean(1)))
            # An MP3 file's length may be an estimate.
            if sound.format == "MP3" and frames < 0.95 * sound.frames:
                raise cut_off
            yield to_samples(resampler.resample_chunk(np.zeros(0, np.float32), last=True))
    except OSError as error:
        raise OidoError(f"{path}: {error.strerror}") from error
    except soundfile.LibsndfileError as error:
        cause = error.error_string.removeprefix("Error : ").rstrip(".")
        raise OidoError(f"{path}: not audio, or damaged or cut off ({cause})") from error


def read_samples(path: Path) -> Samples:
    return np.concatenate(list(read_blocks(path)))
