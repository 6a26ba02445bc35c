"""The recogniser that runs on the chip, running on this computer."""

import ctypes
from collections.abc import Callable
from typing import TYPE_CHECKING

from . import binding
from .binding import CGrammar, CResult, check, library
from .core.errors import OidoError
from .core.result import Result
from .model import Model

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Grammar:
    """A compiled grammar, checked against the model that will use it."""

    def __init__(self, model: Model, data: bytes) -> None:
        self.data = bytes(data)
        self.handle = CGrammar()
        status = library.oido_grammar_open(
            ctypes.byref(self.handle), ctypes.byref(model.handle), self.data, len(self.data)
        )
        check(status, "the grammar")
        self.hash: int = self.handle.hash


class Recognizer:
    """One stream of audio, a turn at a time. Its calls release the GIL; use it from one thread."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._grammar: Grammar | None = None
        self._progress: object = None
        self._fast = ctypes.create_string_buffer(model.memory.fast)
        self._large = ctypes.create_string_buffer(model.memory.large)
        self.handle = ctypes.c_void_p()
        status = library.oido_engine_create(
            ctypes.byref(self.handle),
            ctypes.byref(model.handle),
            self._fast,
            len(self._fast),
            self._large,
            len(self._large),
        )
        check(status, str(model.path))

    def start(
        self,
        grammar: Grammar | None,
        live: bool = True,
        language: str | None = None,
        on_progress: Callable[[int], bool | None] | None = None,
    ) -> None:
        """Begins a turn. A live one ends by itself when the speaker has finished.

        Without `language`, a model that knows several detects it. A model that doesn't stream tells
        `on_progress` how many per cent it has done, and abandons the turn if that returns False.
        """
        if not library.oido_set_language(self.handle, language.encode() if language else None):
            known = ", ".join(self._model.languages)
            raise OidoError(
                f"{self._model.path}: doesn't know the language {language!r}, only {known}"
            )
        self._progress = on_progress and binding.Progress(
            lambda _, per_cent: on_progress(per_cent) is not False
        )
        library.oido_set_progress(self.handle, self._progress, None)
        self._grammar = grammar
        handle = ctypes.byref(grammar.handle) if grammar else None
        library.oido_start(self.handle, handle, binding.LIVE if live else binding.RECORDING)

    def feed(self, pcm: bytes | bytearray | memoryview | NDArray[np.int16]) -> int:
        """Takes 16 kHz mono int16, and returns the samples used: all, unless the turn is done."""
        data = bytes(pcm)
        taken: int = library.oido_feed(self.handle, data, len(data) // 2)
        return taken

    @property
    def speaking(self) -> bool:
        return bool(library.oido_get_phase(self.handle) == binding.SPEECH)

    @property
    def done(self) -> bool:
        return bool(library.oido_get_phase(self.handle) == binding.DONE)

    @property
    def partial(self) -> str:
        """The words so far, for showing and never for acting on."""
        text: bytes = library.oido_get_partial(self.handle)
        return text.decode(errors="replace")

    @property
    def language(self) -> str:
        """That which the turn was taken to be in."""
        languages = self._model.languages
        index: int = library.oido_get_language(self.handle)
        return languages[min(index, len(languages) - 1)]

    @property
    def raw_result(self) -> CResult:
        result: CResult = library.oido_get_result(self.handle).contents
        return result

    def finish(self) -> Result:
        """Ends the turn, unless it is done already."""
        library.oido_finish(self.handle)
        return self.raw_result.to_result()
