"""Audio files as the engine takes them: 16 kHz, mono, 16 bits."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from .binding import SAMPLE_RATE
from .core.errors import OidoError

Samples = NDArray[np.int16]

RATES = range(1_000, 768_001)
# Over all channels: 5 s of 48 kHz stereo.
BLOCK_SAMPLES = 480_000
# More than the header and tags of a WAV file without sound, or the ID3 tags that end an MP3 file.
TAG_BYTES = 4096

# A program that writes WAV to a pipe declares at least this many bytes.
UNKNOWN_LENGTH = 0x7F000000
_UNRECOGNISED = 1  # libsndfile's SF_ERR_UNRECOGNISED_FORMAT


def to_samples(audio: NDArray[np.floating]) -> Samples:
    return np.asarray(np.round(np.nan_to_num(audio).clip(-1, 32767 / 32768) * 32768), np.int16)


class _Stream(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        """Otherwise soundfile seeks after every read, which garbles the next frame of an MP3."""
        return False


def _declares_more(log: str) -> bool:
    """libsndfile reads what there is of a cut-off WAV or Ogg file, and says so only in its log."""
    sizes = re.search(r"(?:data|SSND) : (\d+) \(should be", log)
    return "Junk after the last page" in log or bool(sizes and int(sizes[1]) < UNKNOWN_LENGTH)


def _check_length(sound: _Stream, frames: int, descriptor: int) -> None:
    """libsndfile stops at the length that it expects, even if there is more."""
    if not (size := os.fstat(descriptor).st_size):
        return  # a pipe, which is read to its end
    position = os.lseek(descriptor, 0, os.SEEK_CUR)
    left_over = size - position > TAG_BYTES and os.read(descriptor, 8) != b"APETAGEX"
    if sound.format == "WAV" and not frames and left_over:
        raise OidoError("its recorder never finished the header; convert it with ffmpeg")
    if sound.format != "MP3":
        return
    if left_over:
        raise OidoError("its length is not declared, or it is several files in one; convert it")
    # With no header for it, a length is only a guess, as if the bit rate were constant.
    if frames < 0.95 * sound.frames and "constant" not in sound.extra_info:
        raise OidoError("cut off; copy it again")


def _mono(block: NDArray[np.float32]) -> NDArray[np.float32]:
    # The resampler would spread one infinite sample over its neighbours.
    block = np.nan_to_num(block).clip(-2, 2)
    mixed: NDArray[np.float32] = block.mean(1)
    # A balanced microphone on a stereo input gives channels in opposite phase, which cancel.
    return block[:, 0].copy() if 100 * mixed.var() < block[:, 0].var() else mixed


def _blocks(descriptor: int, on_length: Callable[[float], object] | None) -> Iterator[Samples]:
    with _Stream(descriptor, closefd=False) as sound:
        if _declares_more(sound.extra_info):
            raise OidoError("cut off, or several files in one; copy it again, or convert it")
        if sound.samplerate not in RATES:
            raise OidoError(f"its sample rate is {sound.samplerate:,} Hz, not 1 to 768 kHz")
        if on_length and sound.frames < UNKNOWN_LENGTH // 2:
            on_length(sound.frames / sound.samplerate)
        resampler, frames = soxr.ResampleStream(sound.samplerate, SAMPLE_RATE, 1), 0
        size = min(5 * sound.samplerate, BLOCK_SAMPLES // sound.channels)
        while len(block := sound.read(min(size, sound.frames - frames), "float32", always_2d=True)):
            frames += len(block)
            yield to_samples(resampler.resample_chunk(_mono(block)))
        _check_length(sound, frames, descriptor)
        yield to_samples(resampler.resample_chunk(np.zeros(0, np.float32), last=True))


def _cause(error: soundfile.LibsndfileError) -> str:
    if error.code == _UNRECOGNISED:
        return "not audio in WAV, FLAC, MP3 or Ogg; convert other formats with ffmpeg"
    detail = error.error_string.removeprefix("Error : ").rstrip(".")
    if detail == "unknown error in flac decoder":  # all that it says of FLAC inside Ogg
        return "FLAC inside Ogg, which can't be read, or damaged FLAC; convert it with ffmpeg"
    return f"not audio, or damaged or cut off ({detail}); copy it again, or convert it"


def read_blocks(
    path: Path, on_length: Callable[[float], object] | None = None
) -> Iterator[Samples]:
    """The file a few seconds at a time, so that memory doesn't grow with its length.

    `on_length` is told its seconds first, if it declares them.
    """
    try:
        with path.open("rb") as file:
            yield from _blocks(file.fileno(), on_length)
    except OidoError as error:
        raise OidoError(f"{path}: {error}") from None
    except OSError as error:
        raise OidoError(f"{path}: {error.strerror}") from error
    except soundfile.LibsndfileError as error:
        raise OidoError(f"{path}: {_cause(error)}") from error


def read_samples(path: Path) -> Samples:
    return np.concatenate(list(read_blocks(path)))
