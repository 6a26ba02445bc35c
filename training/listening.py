"""The engine's own network, which is the fastest way to logits on a processor."""

import ctypes

import numpy as np

from oido.binding import library
from oido.engine import Recognizer
from oido.model import Model
from oido.records import RecordKind, unpack

from .features import FEATURE_STEP, Floats
from .network import CHUNK_FRAMES


class Listener:
    def __init__(self, model: Model) -> None:
        self._recognizer, self._units = Recognizer(model), len(model.units)
        self._stages = sum(record.kind >= RecordKind.STEM for record in unpack(model.data))

    def __call__(self, features: Floats) -> Floats:
        """Logits as [frame, unit], for features of whole frames."""
        codes = np.pad(np.round(features / FEATURE_STEP).clip(-127, 127), ((2, 0), (0, 0)))
        codes, length = codes.astype(np.int8), len(features) // 4
        out, parts = np.zeros(CHUNK_FRAMES * 1024, np.float32), []
        for first in range(0, length, CHUNK_FRAMES):
            frames = min(CHUNK_FRAMES, length - first)
            source, to = (ctypes.c_void_p(each.ctypes.data) for each in (codes[4 * first :], out))
            count = library.oido_inspect_network(
                self._recognizer.handle, source, first, frames, self._stages, to
            )
            parts.append(out[:count].reshape(frames, -1)[:, : self._units].copy())
        return np.concatenate(parts)
