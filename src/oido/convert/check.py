"""The closing check of a conversion: a misread file gives nonsense, and must not reach a device."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ..audio import read_blocks
from ..core.errors import OidoError
from ..engine import Recognizer
from ..evaluation.scoring import edit_distance, words_of
from ..model import Model
from ..transcription import transcribe_whole

SAMPLES = Path(__file__).with_name("samples")

# The weakest published model misses a tenth of the words of clean speech, and a misread one all.
_WRONG_WORDS = 0.2
_MISREAD = "it may be damaged, or of another kind or language"


@dataclass(frozen=True)
class Sample:
    audio: Path
    text: str
    language: str


BUILT_IN = {
    language: Sample(SAMPLES / f"{language}.opus", text, language)
    for language, text in (
        ("en", "the children were playing in the garden while their mother read a book"),
        ("es", "los niños están en el jardín y su madre prepara la comida en casa"),
    )
}


def first_understood(
    model: Model, samples: Iterable[Sample], likely_cause: str = _MISREAD
) -> tuple[Sample, str]:
    """The first of the samples that the model gets right, and what it heard."""
    mistakes = []
    for sample in samples:
        heard = transcribe_whole(Recognizer(model), None, read_blocks(sample.audio)).heard
        said = words_of(sample.text)
        if edit_distance(words_of(heard), said) <= _WRONG_WORDS * len(said):
            return sample, heard
        mistakes.append(f"it heard {heard[:80]!r} for {sample.text!r}")
    raise OidoError(f"not converted, as {mistakes[0]}; {likely_cause}")
