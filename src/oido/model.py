"""A `.oido` model file, checked and ready for the engine."""

import ctypes
import mmap
from pathlib import Path
from typing import Self

from . import models
from .binding import CMemory, CModel, check, library
from .core.errors import OidoError
from .core.hearing import Card

BUNDLED = Path(models.__file__).with_name("english.oido")


class Model:
    def __init__(self, contents: bytes, path: Path) -> None:
        self.path = path
        # The engine needs aligned memory, and a copy that no later write to the file can change.
        memory = mmap.mmap(-1, len(contents) + 1)
        memory.write(contents)
        self.handle = CModel()
        start = ctypes.byref(ctypes.c_char.from_buffer(memory))
        check(library.oido_model_open(ctypes.byref(self.handle), start, len(contents)), str(path))
        self.data = memoryview(memory)[: self.handle.size].toreadonly()
        self.hash: int = self.handle.hash
        self.name: str = self.handle.name.decode(errors="replace")
        self.languages: tuple[str, ...] = tuple(
            self.handle.language.decode(errors="replace").split(" ")
        )
        self.language = self.languages[0]
        self.hearing = Card.read(self.data).hearing
        self.licence: str = self.handle.licence.decode(errors="replace")
        self.streams = bool(self.handle.streams)
        self.takes_grammar = bool(self.handle.takes_grammar)
        self.takes_names = bool(self.handle.takes_names)
        self.units: tuple[str, ...] = tuple(self.handle.units.decode(errors="replace").split("\n"))
        self.memory = CMemory()
        library.oido_memory_wanted(ctypes.byref(self.handle), ctypes.byref(self.memory))

    @classmethod
    def load(cls, path: Path | None = None) -> Self:
        """The model at `path`, or the bundled one."""
        path = path or BUNDLED
        try:
            with path.open("rb") as file:
                # A file of another kind may be of any size.
                magic = file.read(4)
                return cls(magic + (file.read() if magic == b"OIDO" else b""), path)
        except OSError as error:
            raise OidoError(f"{path}: {error.strerror}") from error
