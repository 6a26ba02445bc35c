"""The outcome of a turn, as `oido_result` in the engine's `oido.h`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum


class Kind(StrEnum):
    """In the order of `oido_kind`."""

    NONE = "none"
    COMMAND = "command"
    FREE = "free"


class Reason(StrEnum):
    """Why a result is not a command, in the order of `oido_reason`."""

    ACCEPTED = "accepted"
    NO_SPEECH = "no_speech"
    NO_GRAMMAR = "no_grammar"
    NO_MATCH = "no_match"
    AMBIGUOUS = "ambiguous"
    TOO_LONG = "too_long"


@dataclass(frozen=True, slots=True)
class Result:
    kind: Kind
    text: str
    """Empty when the kind is none."""
    reason: Reason
    confidence: int = 0
    """Per cent."""
    grammar_hash: int = 0
    heard: str = ""
    """What the open search heard, whatever the kind."""
    nearest: str = ""
    """The best command, even if it was refused."""
    end_s: float = 0.0
    """The moment in the turn's audio at which it ended."""
    speech_end_s: float = 0.0
    """The moment at which the last word ended."""

    @property
    def refusal(self) -> str:
        """Why it is no command, for a person to read."""
        nearest = f"; nearest command: {self.nearest}" if self.nearest else ""
        return self.reason.replace("_", " ") + nearest


def _words(turn: Result) -> str:
    """A device cuts `heard` short, but never `text`."""
    return turn.text if turn.kind is Kind.FREE else turn.heard


def joined(turns: Sequence[Result]) -> Result:
    """One result for the turns of one recording. It is a command only if nothing else was said."""
    spoken = [turn for turn in turns if turn.reason is not Reason.NO_SPEECH]
    if len(spoken) < 2:
        return (spoken or turns)[0]
    text = " ".join(filter(None, map(_words, spoken)))
    without_grammar = any(turn.reason is Reason.NO_GRAMMAR for turn in spoken)
    return replace(
        min(spoken, key=lambda turn: turn.confidence),
        kind=Kind.FREE,
        text=text,
        reason=Reason.NO_GRAMMAR if without_grammar else Reason.NO_MATCH,
        heard=text,
        nearest="",
    )
