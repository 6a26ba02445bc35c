"""What the engine computes inside a model with a centred front end, for tests and benchmarks."""

import numpy as np
from numpy.typing import NDArray

from ..binding import library
from ..engine import Recognizer
from ..model import Model
from ..records import RecordKind, unpack
from ..tables import BANDS, FEATURE_STEP

HOP = 160
HISTORY_HOPS = 3
LONGEST_HOPS = 2800


class Stages:
    """All of a recording is used as it is: no silence is skipped, and its level isn't changed."""

    def __init__(self, model: Model, samples: NDArray[np.int16]) -> None:
        hops = len(samples) // HOP
        if hops < 2 or (hops > LONGEST_HOPS and not model.streams):
            raise ValueError(f"{len(samples)} samples are not one utterance")
        records = list(unpack(model.data))
        modules = [record for record in records if record.kind >= RecordKind.STEM]
        self.count = len(modules)
        self._width = modules[0].values[0]
        self._chunk = 4 * records[0].values[2] if model.streams else hops + 1
        self._recognizer = Recognizer(model)
        self._codes = np.zeros((HISTORY_HOPS + hops + 1, BANDS), np.int16)[HISTORY_HOPS:]
        library.oido_inspect_levels(
            self._recognizer.handle, samples.tobytes(), len(samples), self._codes.ctypes.data
        )

    @property
    def features(self) -> NDArray[np.float32]:
        """[hop, band], ending with a hop of zeros."""
        return np.asarray(self._codes * np.float32(FEATURE_STEP), np.float32)

    def after(self, modules: int) -> NDArray[np.float32]:
        """[frame, width], from the first `modules` of them."""
        out, filled = np.zeros(len(self._codes) * self._width, np.float32), 0
        for position in range(0, len(self._codes), self._chunk):
            chunk = self._codes[position : position + self._chunk]
            filled += library.oido_inspect_encoder(
                *(self._recognizer.handle, chunk.ctypes.data, position, len(chunk)),
                *(modules, out[filled:].ctypes.data),
            )
        return out[:filled].reshape(-1, self._width)


def turn_output(model: Model, samples: NDArray[np.int16]) -> NDArray[np.float32]:
    """[frame, width]: all that the encoder gives in the first turn of a recording."""
    width = next(r for r in unpack(model.data) if r.kind >= RecordKind.STEM).values[0]
    out, filled = np.zeros((len(samples) // HOP + 1) * width, np.float32), 0
    recognizer = Recognizer(model)
    for start in range(0, len(samples) + HOP, HOP):
        if start < len(samples):
            recognizer.feed(samples[start : start + HOP])
        else:
            recognizer.finish()
        filled += library.oido_inspect_output(recognizer.handle, out[filled:].ctypes.data)
    return out[:filled].reshape(-1, width)
