"""The engine's C interface, `firmware/engine/include/oido.h`, as ctypes sees it."""

import ctypes
from ctypes import c_bool, c_char, c_char_p, c_int, c_size_t, c_uint32, c_void_p
from importlib.util import find_spec
from typing import Any

from .core.errors import OidoError
from .core.result import Kind, Reason, Result

SAMPLE_RATE = 16_000
TEXT_BYTES = 512
LIVE, RECORDING = range(2)
WAITING, SPEECH, DONE = range(3)
Progress = ctypes.CFUNCTYPE(c_bool, c_void_p, c_uint32)


def _words(*names: str) -> list[tuple[str, Any]]:
    return [(name, c_uint32) for name in names]


class CModel(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        *_words("size", "hash", "units_hash"),
        *((name, c_char_p) for name in ("name", "language", "units", "licence")),
        *_words("streams", "takes_grammar", "takes_names"),
    )


class CGrammar(ctypes.Structure):
    _fields_ = (("data", c_void_p), *_words("size", "hash"))


class CMemory(ctypes.Structure):
    _fields_ = _words("fast", "large", "cache")


class CResult(ctypes.Structure):
    _fields_ = (
        *_words("kind", "reason", "confidence", "grammar_hash", "meaning"),
        *_words("samples", "speech_end", "encoded_samples"),
        *((name, c_char * TEXT_BYTES) for name in ("text", "heard", "nearest")),
    )

    def to_result(self) -> Result:
        return Result(
            kind=list(Kind)[self.kind],
            text=self.text.decode(errors="replace"),
            reason=list(Reason)[self.reason],
            confidence=self.confidence,
            grammar_hash=self.grammar_hash,
            heard=self.heard.decode(errors="replace"),
            nearest=self.nearest.decode(errors="replace"),
            end_s=self.samples / SAMPLE_RATE,
            speech_end_s=self.speech_end / SAMPLE_RATE,
        )


_FUNCTIONS: dict[str, tuple[Any, ...]] = {
    # The result's type, then the arguments'.
    "oido_status_message": (c_char_p, c_int),
    "oido_model_open": (c_int, c_void_p, c_void_p, c_size_t),
    "oido_grammar_open": (c_int, c_void_p, c_void_p, c_void_p, c_size_t),
    "oido_memory_wanted": (None, c_void_p, c_void_p),
    "oido_engine_create": (c_int, c_void_p, c_void_p, c_void_p, c_size_t, c_void_p, c_size_t),
    "oido_set_language": (c_bool, c_void_p, c_char_p),
    "oido_get_language": (c_uint32, c_void_p),
    "oido_set_progress": (None, c_void_p, c_void_p, c_void_p),
    "oido_start": (None, c_void_p, c_void_p, c_int),
    "oido_feed": (c_size_t, c_void_p, c_void_p, c_size_t),
    "oido_finish": (None, c_void_p),
    "oido_get_phase": (c_int, c_void_p),
    "oido_get_partial": (c_char_p, c_void_p),
    "oido_get_result": (ctypes.POINTER(CResult), c_void_p),
    "oido_encoder_digest": (c_uint32, c_void_p),
    "oido_inspect_output": (c_uint32, c_void_p, c_void_p),
    "oido_inspect_decoder": (c_uint32, c_void_p, c_void_p, c_uint32, c_void_p),
    "oido_inspect_levels": (None, c_void_p, c_void_p, c_uint32, c_void_p),
    "oido_inspect_encoder": (c_uint32, c_void_p, c_void_p, c_uint32, c_uint32, c_uint32, c_void_p),
}


def _load() -> ctypes.CDLL:
    spec = find_spec("oido._engine")
    assert spec and spec.origin, "the package was installed without its engine"
    loaded = ctypes.CDLL(spec.origin)
    for name, (result, *arguments) in _FUNCTIONS.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, arguments
    return loaded


library = _load()


def check(status: int, subject: str) -> None:
    if status:
        raise OidoError(f"{subject}: {library.oido_status_message(status).decode()}")
