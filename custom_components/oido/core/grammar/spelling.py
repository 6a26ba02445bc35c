"""From text as it is written to the words that people say for it."""

import re
import unicodedata
from collections.abc import Mapping

from ..lexicon import Sound, look_up, pronounce
from . import numbers

Form = tuple[str, ...]
"""Words that the lexicon can pronounce. A letter said by its name ends in a full stop."""

MAX_FORMS = 16
MAX_CHARACTERS = 150

_FOLDED = str.maketrans({
    "\u2019": "'", "\u2018": "'", "\u201d": '"', "\u2033": '"', "\u2044": "/", "ß": "ss",
    "æ": "ae", "Æ": "Ae", "œ": "oe", "Œ": "Oe", "ø": "o", "Ø": "O", "ð": "th", "Ð": "Th",
    "þ": "th", "Þ": "Th", "ł": "l", "Ł": "L", "đ": "d", "Đ": "D", "\u0131": "i", "\u03bc": "u",
})  # fmt: skip
_TOKEN = re.compile(
    r"""(?P<ordinal> \d{1,9} ) (?: st | nd | rd | th ) (?![a-z])
      | (?P<symbol> (?<!\d) 1/2 (?!\d) | (?<=\d) (?: " | '(?![a-z]) ) | [&+%°\#@/] )
      | (?P<decimal> \d+ \. \d+ )
      | (?P<digits> \d{1,3} (?: ,\d{3} )+ (?!\d) | \d+ )
      | (?P<word> [a-z]+ (?: '[a-z]+ )* | 's (?![a-z]) )""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_CAMEL_CASE = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SYMBOLS = {
    "&": ["and"], "+": ["plus", "and"], "%": ["percent"], "°": ["degrees", "degree"],
    "#": ["", "number"], "@": ["at"], "/": ["", "slash"], '"': ["inch", ""], "'": ["foot", ""],
    "1/2": ["half"],
}  # fmt: skip
_ABBREVIATIONS = {
    "bdrm": ["bedroom"], "rm": ["room"], "lr": ["living room"], "flr": ["floor"],
    "ft": ["foot"], "st": ["saint", "street"], "ii": ["two"], "iii": ["three"], "iv": ["four"],
}  # fmt: skip
_LONG_FORMS = (
    (re.compile(r"\ba[/.]?c\b", re.IGNORECASE), ("air conditioner", "air conditioning", "aircon")),
    (re.compile(r"\btv\b", re.IGNORECASE), ("television",)),
    (re.compile(r"\btemp\b", re.IGNORECASE), ("temperature",)),
    (re.compile(r"\bco2\b", re.IGNORECASE), ("carbon dioxide",)),
)
_UMLAUTED = re.compile(r"[a-zß]*[äöü][a-zäöüß]*", re.IGNORECASE)
_GERMAN = (("ü", "oo"), ("ö", "er"), ("ä", "e"), ("s?ch", "sh"), ("w", "v"), ("e$", "a"))


def _respell(found: re.Match[str]) -> str:
    """A word with an umlaut, as English would spell its sound."""
    word = found[0].lower()
    for letters, english in _GERMAN:
        word = re.sub(letters, english, word)
    return word


def _fold(text: str) -> str:
    """Without accents, in whichever way they were encoded."""
    letters = unicodedata.normalize("NFKD", text.translate(_FOLDED)).translate(_FOLDED)
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _word(written: str) -> list[str]:
    word = written.lower()
    stem = written[:-2] if word.endswith("'s") else written
    letters = " ".join(f"{letter}." for letter in word)
    if len(word) == 1:
        return [letters, "a"] if word == "a" else [letters]
    if word in _ABBREVIATIONS:
        return [*_ABBREVIATIONS[word], letters]
    if word == "'s" or look_up(word):
        return [word, letters] if written.isupper() and len(word) <= 3 else [word]
    if stem != written:
        return [f"{way} 's" for way in _word(stem)]
    if "'" in word:
        return [word]
    if len(parts := _CAMEL_CASE.findall(written)) > 1:
        return [" ".join(_word(part)[0] for part in parts)]
    if not re.search("[aeiouy]", word) or len(word) == 2:
        return [letters]
    if len(word) == 3 or (written.isupper() and len(word) <= 5):
        return [letters, word] if written.isupper() else [word, letters]
    halves = [(word[:cut], word[cut:]) for cut in range(3, len(word) - 2)]
    compounds = [f"{head} {tail}" for head, tail in halves if look_up(head) and look_up(tail)]
    return [word, *compounds[:2]]


def _combine(choices: list[list[str]]) -> list[Form]:
    """The likeliest combinations, where each choice has its likeliest way first."""
    ranked: list[tuple[int, Form]] = [(0, ())]
    for ways in choices:
        ranked = [
            (rank + index, (*form, *way.split()))
            for rank, form in ranked
            for index, way in enumerate(ways)
        ]
        ranked = sorted(ranked, key=lambda pair: pair[0])[:MAX_FORMS]
    return [form for _, form in ranked]


def sound_of(form: Form) -> Sound:
    """The usual phonemes of a form."""
    return tuple(phoneme for word in form for phoneme in pronounce(word)[0])


class Speller:
    """`pronunciations` maps a text, or a word in one, to English that sounds like it."""

    def __init__(self, pronunciations: Mapping[str, str] | None = None) -> None:
        self._given = {
            " ".join(_fold(text).casefold().split()): _fold(sounds_like)
            for text, sounds_like in (pronunciations or {}).items()
            if text.strip() and sounds_like.strip()
        }
        longest_first = sorted(self._given, key=len, reverse=True)
        texts = "|".join(map(re.escape, longest_first)) or "(?!)"
        self._is_given = re.compile(rf"(?<![^\W_])(?:{texts})(?![^\W_])", re.IGNORECASE)

    def given(self, word: str) -> bool:
        """Whether the user spelled this word for its sound."""
        return any(word in sounds_like.lower().split() for sounds_like in self._given.values())

    def fault(self, text: str) -> str | None:
        """Why a name or a plain sentence can't be in a grammar."""
        if len(text) > MAX_CHARACTERS:
            return f"it is longer than {MAX_CHARACTERS} characters"
        if any(unicodedata.category(c) in ("Cc", "Cs") and not c.isspace() for c in text):
            return "it has a control character"
        if not any(self.forms(text)):
            return "it is not in Latin letters or digits"
        return None

    def forms(self, text: str) -> list[Form]:
        """The ways to say a text, the usual one first.

        Mere punctuation has one form, with no words. Another script than Latin has none.
        """
        folded = " ".join(_fold(text).split())
        german = _UMLAUTED.sub(_respell, unicodedata.normalize("NFC", text))
        text = self._is_given.sub(lambda found: self._given.get(found[0].casefold(), ""), folded)
        if any(c.isalnum() and not c.isascii() for c in text):
            return []
        texts = [text, _fold(german)] if text == folded != _fold(german) else [text]
        for short, long_forms in _LONG_FORMS:
            if short.search(text):
                texts += [short.sub(long_form, text) for long_form in long_forms]
        forms = (form for text in texts for form in _combine(self._choices(text)))
        return list(dict.fromkeys(forms))[:MAX_FORMS]

    @staticmethod
    def _choices(text: str) -> list[list[str]]:
        choices = []
        for token in _TOKEN.finditer(text):
            if token["ordinal"]:
                choices.append(numbers.ordinal(int(token["ordinal"])))
            elif token["symbol"]:
                choices.append(_SYMBOLS[token[0]])
            elif token["decimal"]:
                choices.append(numbers.amount(token[0]))
            elif token["digits"]:
                choices.append(numbers.label(token[0].replace(",", "")))
            else:
                choices.append(_word(token[0]))
        return choices
