"""From text as it is written to the words that people say for it, and to a model's units."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from ..hearing import Hearing
from ..lexicon import PHONEMES, Sound, pronounce
from .english import ENGLISH
from .language import Choices, Form, Language, fold
from .result import GrammarError
from .spanish import SPANISH

LANGUAGES = {language.code: language for language in (ENGLISH, SPANISH)}
MAX_FORMS = 16
MAX_CHARACTERS = 150

_BYTES = tuple(map(chr, range(256)))
_LONGEST_SOUND = 255


def _combine(choices: Choices) -> list[Form]:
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


class Speller:
    """`pronunciations` maps a text, or a word in one, to words that sound like it.

    `units` are a model's: English phonemes, or pieces of words with a space before each word.
    """

    def __init__(
        self,
        pronunciations: Mapping[str, str] | None = None,
        language: str = "en",
        units: Sequence[str] = ("", *PHONEMES),
    ) -> None:
        if not (hearing := Hearing((language,), tuple(units))).takes_commands:
            raise GrammarError(hearing.refusal("this model"))
        self.language: Language = LANGUAGES[language]
        self.units = units
        self.spells = not set(PHONEMES) <= set(units)
        self.symbols = _BYTES if self.spells else units
        """What the numbers in a grammar's sounds stand for."""
        self.trusted: set[str] = set()
        """Words that are known to be spelled right."""
        self._writing = self.language.writing
        self._letters = set("".join(units))
        self._forms: dict[str, list[Form]] = {}
        self._given = {
            " ".join(self._fold(text).casefold().split()): self._fold(sounds_like)
            for text, sounds_like in (pronunciations or {}).items()
            if text.strip() and sounds_like.strip()
        }
        longest_first = sorted(self._given, key=len, reverse=True)
        texts = "|".join(map(re.escape, longest_first)) or "(?!)"
        self._is_given = re.compile(rf"(?<![^\W_])(?:{texts})(?![^\W_])", re.IGNORECASE)

    def is_guess(self, word: str) -> bool:
        """Whether neither the dictionary nor the user has said how a word sounds."""
        given = (sounds_like.lower().split() for sounds_like in self._given.values())
        return self._writing.is_guess(word) and not any(word in words for words in given)

    def fault(self, text: str) -> str | None:
        """Why a name or a plain sentence can't be in a grammar."""
        if len(text) > MAX_CHARACTERS:
            return f"it is longer than {MAX_CHARACTERS} characters"
        if any(unicodedata.category(c) in ("Cc", "Cs") and not c.isspace() for c in text):
            return "it has a control character"
        if any(self.forms(text)):
            return None
        if any(self._said(text)):
            return "it has a letter that this model can't write"
        return "it is not in Latin letters or digits"

    def forms(self, text: str) -> list[Form]:
        """The ways to say a text, the usual one first.

        Mere punctuation has one form, with no words. Another script than Latin has none.
        """
        if text not in self._forms:
            forms = self._said(text)
            if self.spells:
                joined = (joining for form in forms for joining in self.joinings(form))
                forms = [form for form in joined if all(map(self._written, form))]
            self._forms[text] = list(dict.fromkeys(forms))[:MAX_FORMS]
        return self._forms[text]

    def joinings(self, form: Form) -> list[Form]:
        """The words that the model may take a form for, the usual way first."""
        return self._writing.joinings(form) if self.spells else [form]

    def sound_of(self, form: Form) -> Sound:
        """Equal for forms that sound the same, however the model would write them."""
        return tuple(phoneme for word in form for phoneme in self._writing.sound(word))

    def pronounce(self, word: str) -> list[Sound]:
        """The strings of `symbols` that a word may come out as, the usual one first."""
        if not self.spells:
            return pronounce(word)
        written = self._written(word)
        if word not in self.trusted:
            written += filter(self._letters.issuperset, self._writing.corrections(word))
        return [tuple(f" {each}".encode().decode("latin-1")) for each in dict.fromkeys(written)]

    def _written(self, word: str) -> list[str]:
        """In the letters that the model has."""
        spellings = (
            "".join(c if c in self._letters else fold(c).strip("'") for c in spelling)
            for spelling in self._writing.spellings(word.lower())
        )
        return [
            spelling
            for spelling in spellings
            if self._letters.issuperset(spelling)
            and 0 < len(spelling.encode()) < _LONGEST_SOUND - 1
        ]

    def _fold(self, text: str) -> str:
        return fold(text, self._writing.letters)

    def _said(self, text: str) -> list[Form]:
        folded = " ".join(self._fold(text).split())
        foreign = self._fold(self._writing.respell(unicodedata.normalize("NFC", text)))
        text = self._is_given.sub(lambda found: self._given.get(found[0].casefold(), ""), folded)
        if any(c.isalnum() and not c.isascii() for c in fold(text)):
            return []
        texts = [text, foreign] if text == folded != foreign else [text]
        for short, long_forms in self._writing.long_forms:
            if short.search(text):
                texts += [short.sub(long_form, text) for long_form in long_forms]
        return [form for text in texts for form in _combine(self._writing.choices(text))]
