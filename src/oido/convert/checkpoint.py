"""Reads a PyTorch state dictionary without PyTorch, and without running anything in it."""

import io
import math
import pickle
import pickletools
import reprlib
import zipfile
from collections import OrderedDict
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.errors import OidoError


class _Unpickler(pickle.Unpickler):
    """Builds only containers of numbers and text. A tensor stays the tuple that describes it."""

    def find_class(self, module: str, name: str) -> Any:
        match module, name:
            case "collections", "OrderedDict":
                return OrderedDict
            case "torch._utils", "_rebuild_tensor_v2":
                return lambda *description: description
            case "torch", "FloatStorage":
                return "<f4"
            case "torch", "LongStorage":
                return "<i8"
        named = reprlib.repr(f"{module}.{name}")
        raise OidoError(f"its checkpoint asks for {named}, but may hold only 32-bit weights")

    def persistent_load(self, storage: Any) -> Any:
        return storage


def _tensors(archive: zipfile.ZipFile) -> dict[str, NDArray[np.float32]]:
    (index,) = (name for name in archive.namelist() if name.endswith("/data.pkl"))

    @cache
    def storage(key: str) -> bytes:
        return archive.read(f"{index.removesuffix('.pkl')}/{key}")

    program = archive.read(index)
    # The unpickler would clear a table as long as the highest number that an object is kept under.
    for step, number, _ in pickletools.genops(program):
        if step.name.endswith("PUT") and number not in range(len(program)):
            raise ValueError(number)

    tensors = {}
    for name, description in _Unpickler(io.BytesIO(program)).load().items():
        (_, kind, key, *_), offset, shape, strides, *_ = description
        if kind == "<f4":
            # NumPy checks that the view stays inside the storage, but lets it repeat elements.
            values = np.ndarray(shape, "<f4", storage(key), 4 * offset, [4 * n for n in strides])
            if offset < 0 or 4 * math.prod(shape) > len(storage(key)):
                raise ValueError(name)
            tensors[str(name)] = values
    return tensors


def read_checkpoint(data: bytes) -> dict[str, NDArray[np.float32]]:
    """The tensors of floats, by name."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > len(data):
                raise OidoError("its checkpoint is compressed, which PyTorch never does")
            return _tensors(archive)
    except OidoError:
        raise
    except Exception as error:  # A damaged pickle can raise almost anything.
        raise OidoError("its checkpoint is damaged, or older than PyTorch 1.6") from error
