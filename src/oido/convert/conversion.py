"""From the bytes of a published model to a `.oido` model that has passed its check."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from ..conformer.description import Encoder, Streaming
from ..conformer.writer import CHUNKS, FRAME_MS, model_file
from ..core.errors import OidoError
from ..model import Model
from ..subwords import Ctc, Decoder, Gru
from . import cact
from .check import BUILT_IN, Sample, first_understood
from .nemo import is_archive, read_nemo
from .quantise import most_saved, shrunk, usual_saving
from .tnm import TLM_MAGIC, TNM_MAGIC, read_tnm

_OTHER_FILES = {
    b"OIDO": "it is a .oido model already",
    TLM_MAGIC: "it is a language model; give it with --language-model, beside a CTC model",
    b"version https://git-lfs": "it is only a pointer to the model; run `git lfs pull`",
    b"": "not a .nemo, .tnm or .cact model",
}


@dataclass(frozen=True)
class Options:
    name: str
    licence: str
    language: str | None = None
    sample: Sample | None = None
    language_model: Gru | None = None
    bits: int | None = None
    fit: int | None = None
    """The most bytes that the result may have."""
    chunk_ms: int | None = None
    """Zero is the whole utterance."""
    depth: int | None = None


@dataclass(frozen=True)
class Converted:
    model: Model
    heard: str


def _opened(data: bytes) -> Model:
    return Model(data, Path("the engine can't run it"))


def _with_language_model(decoder: Decoder, gru: Gru) -> Ctc:
    if not isinstance(decoder, Ctc):
        raise OidoError("a transducer has its own language model; leave out --language-model")
    if len(gru.embedding) != len(decoder.tokens) + 1:
        counts = (
            f"{len(decoder.tokens):,} tokens, and the language model {len(gru.embedding) - 1:,}"
        )
        raise OidoError(f"it has {counts}")
    return replace(decoder, language_model=gru)


def _with_chunk(encoder: Encoder, chunk_ms: int) -> Encoder:
    if not chunk_ms:
        return replace(encoder, streaming=None)
    if not encoder.streaming:
        raise OidoError("it was not trained to stream; leave out --chunk")
    frame_ms = 2 * FRAME_MS if encoder.stem.stacking else FRAME_MS
    if chunk_ms % frame_ms or chunk_ms // FRAME_MS not in CHUNKS:
        span = f"{CHUNKS[0] * FRAME_MS} to {CHUNKS[-1] * FRAME_MS}"
        raise OidoError(f"its --chunk must be 0, or a multiple of {frame_ms} from {span}")
    return replace(encoder, streaming=Streaming(chunk_ms // frame_ms, encoder.streaming.left))


def _saving(encoder: Encoder, size: int, options: Options) -> int:
    most = most_saved(encoder)
    if options.fit is None:
        if options.bits == 8 and not most:
            raise OidoError("it was published in 4 bits; leave out --bits")
        return usual_saving(encoder) if options.bits == 4 else 0
    if size - most > options.fit:
        raise OidoError(f"it takes {size - most:,} bytes at the least, more than {options.fit:,}")
    return size - options.fit


def _conformer(
    read: Callable[[bytes], tuple[Encoder, Decoder]], data: bytes, options: Options
) -> Converted:
    if options.depth is not None:
        raise OidoError("--depth is only for Whistle")
    if "," in (options.language or ""):
        raise OidoError("only Whistle can have several languages")
    samples = [s for s in BUILT_IN.values() if options.language in (None, s.language)]
    if not (samples := [options.sample] if options.sample else samples):
        raise OidoError(f"there is no built-in sample in {options.language!r}; give --sample")
    encoder, decoder = read(data)
    if options.language_model:
        decoder = _with_language_model(decoder, options.language_model)
    if options.chunk_ms is not None:
        encoder = _with_chunk(encoder, options.chunk_ms)

    def built(encoder: Encoder, language: str) -> Model:
        names = {"name": options.name, "licence": options.licence}
        return _opened(model_file(encoder, decoder, languages=(language,), **names))

    model = built(encoder, samples[0].language)
    saving = _saving(encoder, len(model.data), options)
    # Neither format says its language, so it is that of the sample that the model understands.
    sample, heard = first_understood(model, samples)
    if saving > 0:
        model = built(shrunk(encoder, saving), sample.language)
        _, heard = first_understood(
            model, [sample], "it was right in 8 bits, so allow it more room"
        )
    elif sample is not samples[0]:
        model = built(encoder, sample.language)
    return Converted(model, heard)


def _whistle(data: bytes, options: Options) -> Converted:
    if options.language_model or options.bits or options.chunk_ms is not None:
        raise OidoError("--language-model, --bits and --chunk are not for Whistle")

    def built(language: str | None) -> Model:
        names = {"name": options.name, "licence": options.licence}
        return _opened(
            cact.convert(data, **names, language=language, depth=options.depth, fit=options.fit)
        )

    model = built(options.language)
    sample = options.sample or next((BUILT_IN[c] for c in model.languages if c in BUILT_IN), None)
    # The weights are the same in every language, so English can stand in for one with no sample.
    _, heard = first_understood(model if sample else built("en"), [sample or BUILT_IN["en"]])
    return Converted(model, heard)


def convert(data: bytes, options: Options) -> Converted:
    """A file is known by its contents alone. Errors leave its name to the caller."""
    if data.startswith(cact.MAGIC):
        return _whistle(data, options)
    if data.startswith(TNM_MAGIC):
        return _conformer(read_tnm, data, options)
    if is_archive(data):
        return _conformer(read_nemo, data, options)
    raise OidoError(next(cause for start, cause in _OTHER_FILES.items() if data.startswith(start)))
