"""A client's raw audio, in whatever format, as the engine takes it."""

import io
from collections.abc import Iterator

import numpy as np
import soundfile
import soxr

from oido.audio import RATES, to_samples
from oido.core.errors import OidoError
from oido.core.link import SAMPLE_RATE

# As in WAV files, 8-bit samples are unsigned.
_SUBTYPES = {1: "PCM_U8", 2: "PCM_16", 3: "PCM_24", 4: "PCM_32"}
_CHANNELS = range(1, 65)


class Converter:
    """Takes one stream in pieces that may end in the middle of a sample."""

    def __init__(self, rate: int, width: int, channels: int) -> None:
        self.format = (rate, width, channels)
        if not (
            all(type(number) is int for number in self.format)
            and rate in RATES
            and width in _SUBTYPES
            and channels in _CHANNELS
        ):
            raise OidoError("audio must have 1 to 768 kHz, 1 to 4 bytes and 1 to 64 channels")
        self._rest = b""
        self._resampler = soxr.ResampleStream(rate, SAMPLE_RATE, 1, quality="MQ")

    def convert(self, data: bytes, last: bool = False) -> Iterator[bytes]:
        """16 kHz mono 16-bit audio, about a second at a time."""
        if self.format == (SAMPLE_RATE, 2, 1):
            if data:
                yield data
            return
        rate, width, channels = self.format
        data = self._rest + data
        whole = len(data) - len(data) % (width * channels)
        self._rest = data[whole:]
        for block in soundfile.blocks(
            io.BytesIO(data[:whole]),
            blocksize=rate,
            dtype="float32",
            always_2d=True,
            format="RAW",
            samplerate=rate,
            channels=channels,
            subtype=_SUBTYPES[width],
            endian="LITTLE",
        ):
            yield self._resample(block.mean(axis=1), False)
        if last:
            yield self._resample(np.zeros(0, np.float32), True)

    def _resample(self, samples: np.typing.NDArray[np.float32], last: bool) -> bytes:
        return to_samples(self._resampler.resample_chunk(samples, last)).tobytes()
