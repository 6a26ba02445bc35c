"""What may be passed on to Home Assistant.

Its built-in agent matches loosely, and opens the garage on "don't open the garage door". So unless
the user has chosen open vocabulary, only a command of the current grammar gets through.
"""

import re
from collections.abc import Container, Iterable
from enum import StrEnum

from .pool import Heard
from .result import Kind


class Verdict(StrEnum):
    PASSED = "passed"
    """The result's text goes on. With any other verdict, nothing does."""
    NO_TEXT = "no_text"
    FREE_TEXT = "free_text"
    STALE_GRAMMAR = "stale_grammar"
    OTHER_LANGUAGE = "other_language"
    HANDLED_LOCALLY = "handled_locally"
    LOCAL_PHRASE = "local_phrase"


def judge(
    heard: Heard,
    *,
    open_vocabulary: bool,
    grammar_hashes: Container[int],
    foreign_hashes: Container[int] = (),
    local_phrases: Iterable[str] = (),
) -> Verdict:
    """`local_phrases` are in the current grammars only so that some device can act on them.

    `foreign_hashes` are those of grammars in another language than the agent expects.
    """
    result = heard.result
    if heard.frame and heard.frame.handled:
        return Verdict.HANDLED_LOCALLY
    if result.kind is Kind.NONE or not result.text:
        return Verdict.NO_TEXT
    if open_vocabulary:
        return Verdict.PASSED
    if result.kind is Kind.FREE:
        return Verdict.FREE_TEXT
    if result.grammar_hash in foreign_hashes:
        return Verdict.OTHER_LANGUAGE
    if result.grammar_hash not in grammar_hashes:
        return Verdict.STALE_GRAMMAR
    if _letters(result.text) in map(_letters, local_phrases):
        return Verdict.LOCAL_PHRASE
    return Verdict.PASSED


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())
