"""What the compiler hands back."""

from dataclasses import dataclass
from enum import StrEnum

from ..errors import OidoError


class GrammarError(OidoError):
    """Nothing was compiled. `source` is the file at fault, where there is one."""

    def __init__(self, cause: str, source: str | None = None) -> None:
        super().__init__(f"{source}: {cause}" if source else cause)
        self.cause = cause
        self.source = source


class Problem(StrEnum):
    UNSAYABLE = "unsayable"
    SOUND_ALIKE = "sound_alike"
    GUESSED = "guessed"
    SKIPPED_SENTENCE = "skipped_sentence"


@dataclass(frozen=True, slots=True)
class GrammarWarning:
    kind: Problem
    subjects: tuple[str, ...]
    """The names, words or sentences concerned."""
    message: str

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True, slots=True)
class Counts:
    entities: int = 0
    areas: int = 0
    floors: int = 0
    templates: int = 0
    words: int = 0
    states: int = 0
    arcs: int = 0


@dataclass(frozen=True, slots=True)
class CompiledGrammar:
    data: bytes
    hash: int
    warnings: tuple[GrammarWarning, ...]
    counts: Counts
    local_phrases: tuple[str, ...] = ()
    """The plain phrases that are no other sentence of the grammar."""


def quoted(text: str) -> str:
    """A user's text, short and on one line, for a message."""
    return repr(text if len(text) <= 60 else f"{text[:57]}...")
