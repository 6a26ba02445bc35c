"""What became of a turn, in the form that users see."""

from dataclasses import dataclass
from typing import Self

from .core.frame import Fault
from .core.pool import Heard
from .core.result import Kind, Reason
from .core.verdict import Verdict

ERROR = "error"
OUTCOMES = [
    str(outcome)
    for outcome in (*Reason, *Verdict, *Fault, ERROR)
    if outcome not in (Verdict.PASSED, Verdict.NO_TEXT, Fault.NONE)
]


@dataclass(frozen=True, slots=True)
class Turn:
    outcome: str
    """One of OUTCOMES."""
    text: str = ""
    """What is passed on."""
    heard: str = ""
    nearest: str = ""
    confidence: int = 0
    duration_s: float = 0.0
    response_ms: int | None = None
    """From the last word to the result."""
    device: str | None = None
    error: str | None = None

    @classmethod
    def of(cls, heard: Heard, verdict: Verdict, device: str | None) -> Self:
        result, frame = heard.result, heard.frame
        outcome: str = verdict
        if frame and frame.fault is not Fault.NONE:
            outcome = frame.fault
        elif verdict is Verdict.PASSED and result.kind is Kind.FREE:
            outcome = Verdict.FREE_TEXT
        elif verdict in (Verdict.PASSED, Verdict.NO_TEXT, Verdict.FREE_TEXT):
            outcome = result.reason
        wait_ms = frame.latency_ms if frame else 1000 * (result.end_s - result.speech_end_s)
        return cls(
            outcome=str(outcome),
            text=result.text if verdict is Verdict.PASSED else "",
            heard=result.heard,
            nearest=result.nearest,
            confidence=result.confidence,
            duration_s=round(result.end_s, 2),
            response_ms=round(wait_ms) if result.speech_end_s else None,
            device=device,
        )
