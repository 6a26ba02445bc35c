"""All that the compiler knows of one language. `english` and `spanish` each fill this in."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..lexicon import Sound
from .result import GrammarError, quoted

Form = tuple[str, ...]
"""Words in lower case, as they are said. A letter said by its English name ends in a full stop."""
Choices = list[list[str]]
"""For each part of a text, the ways to say it, the usual one first."""

_FOLDED = str.maketrans({
    "\u2019": "'", "\u2018": "'", "\u201d": '"', "\u2033": '"', "\u2044": "/", "ß": "ss",
    "æ": "ae", "Æ": "Ae", "œ": "oe", "Œ": "Oe", "ø": "o", "Ø": "O", "ð": "th", "Ð": "Th",
    "þ": "th", "Þ": "Th", "ł": "l", "Ł": "L", "đ": "d", "Đ": "D", "\u0131": "i", "\u03bc": "u",
})  # fmt: skip


def fold(text: str, kept: str = "") -> str:
    """Without accents, in whichever way they were encoded, but for those of the `kept` letters."""
    if text.isascii():
        return text
    folded = []
    for letter in unicodedata.normalize("NFC", text).translate(_FOLDED):
        parts = letter if letter.lower() in kept else unicodedata.normalize("NFKD", letter)
        folded += [part for part in parts if not unicodedata.combining(part)]
    return "".join(folded).translate(_FOLDED)


@dataclass(frozen=True, kw_only=True)
class Writing:
    """How written text is read aloud, and how a model that spells would write it down."""

    letters: str = ""
    """Those that it has besides a to z."""
    choices: Callable[[str], Choices]
    """Of a folded text."""
    long_forms: Sequence[tuple[re.Pattern[str], Sequence[str]]]
    respell: Callable[[str], str] = str
    """A text's foreign words, as this language would write their sounds."""
    amount: Callable[[str], list[str]]
    """The ways to say a quantity such as "21.5"."""
    temperature: Callable[[str], list[str]]
    sound: Callable[[str], Sound]
    """Equal for words that sound the same."""
    is_guess: Callable[[str], bool] = lambda word: False
    spellings: Callable[[str], list[str]] = lambda word: [word]
    """The right ones of a word, the usual one first."""
    corrections: Callable[[str], list[str]]
    """What a user who wrote this word may have meant."""
    joinings: Callable[[Form], list[Form]] = lambda form: [form]
    """Where the spaces may fall in these words, the usual way first."""


@dataclass(frozen=True, kw_only=True)
class Manners:
    """What people say around a command, and the words that make it no command or a risky one."""

    wake_words: Sequence[str]
    hesitations: Sequence[str]
    please: str
    closers: Sequence[str]
    """Besides `please`."""
    request: re.Pattern[str]
    """Finds the skip words that `please` may go with."""
    denials: Sequence[str]
    denied: Callable[[str], list[str]] = lambda verb: []
    """The forms that a verb may take after a denial, besides its own."""
    reports: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Forms of a verb that are no request."""
    questions: Sequence[str]
    subjects: frozenset[str]
    """With a name, these start the commands that a question ends in: "are the fans on"."""
    reversal: str
    """The prefix that makes a verb its opposite."""
    remnant: str
    """What is left of that when its start is cut off."""
    risky: re.Pattern[str]


@dataclass(frozen=True, kw_only=True)
class Templates:
    """What Home Assistant's sentences in this language need to be safe when spoken."""

    articles: frozenset[str]
    anchors: frozenset[str]
    """The words after which a number may end a sentence."""
    kinds: Mapping[str, str]
    """What the sentences call a domain, or a class of cover."""
    kind: re.Pattern[str]
    """Finds one of `kinds` in a folded name, with the words that tie it to an area."""
    delay: str
    extras: Mapping[str, list[dict[str, Any]]]
    """Everyday wordings that have no template. `said=written+words` rewrites a word."""
    mend: Callable[[str], str] = str
    """A template, as the matcher reads it."""
    unsaid: frozenset[str] = frozenset()
    """Tokens that have an alternative in words."""
    bad_starts: frozenset[str] = frozenset()
    """Words that start no sentence."""
    vague: frozenset[str] = frozenset()
    """Verbs that are too common to be followed by free words alone."""
    to: str | None = None
    """A word before values that sounds like the number two."""


@dataclass(frozen=True)
class Language:
    code: str
    name: str
    writing: Writing
    manners: Manners
    templates: Templates

    def expect(self, written: str, source: str | None) -> None:
        """Refuses a file that says it is written in another language."""
        if not written.lower().startswith((self.code, self.name.lower())):
            raise GrammarError(
                f"its language is {quoted(written)}, but this model hears only {self.name}; "
                "choose a model for that language",
                source,
            )
