"""English, for the grammar compiler."""

import re
from itertools import groupby
from typing import Any

from ..lexicon import is_guess, look_up, pronounce
from . import english_numbers as numbers
from .language import Choices, Form, Language, Manners, Templates, Writing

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
_SPELLINGS = {
    "percent": "per cent", "okay": "ok", "color": "colour", "gray": "grey", "mum": "mom",
    "tv": "t v", "todo": "to do",
}  # fmt: skip


def _respell(found: re.Match[str]) -> str:
    """A word with an umlaut, as English would spell its sound."""
    word = found[0].lower()
    for letters, english in _GERMAN:
        word = re.sub(letters, english, word)
    return word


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
    return [word, *_compounds(word)]


def _compounds(word: str) -> list[str]:
    """The likeliest ways to cut a word into two."""
    halves = [(word[:cut], word[cut:]) for cut in range(3, len(word) - 2)]
    return [f"{head} {tail}" for head, tail in halves if look_up(head) and look_up(tail)][:2]


def _choices(text: str) -> Choices:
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


def _spellings(word: str) -> list[str]:
    word = word.strip(".'")
    return [word, _SPELLINGS[word]] if word in _SPELLINGS else [word]


def _joinings(form: Form) -> list[Form]:
    """As "anna's" for "anna 's", "lg" for "l. g." and "nightstand" for "night stand"."""
    words = " ".join(form).replace(" 's", "'s").split()
    runs = groupby(words, lambda word: word[1:2] == ".")
    initials = [" ".join(run).replace(". " if is_letter else ".", "") for is_letter, run in runs]
    ways = [" ".join(words).replace(".'s", "'s"), " ".join(initials).replace(".'s", "'s")]
    ways += [
        " ".join([*words[:at], joined, *words[at + 2 :]])
        for at in range(len(words) - 1)
        if len(joined := words[at] + words[at + 1]) > 6 and look_up(joined)
    ]
    return [tuple(way.split()) for way in dict.fromkeys(ways)]


_HERE = {"area": {"slot": True}}
_LIGHT = {"domain": "light"}
_NAMED = "{timer_name:name} timer="
_EXTRAS: dict[str, list[dict[str, Any]]] = {
    "HassLightSet": [
        {
            "sentences": [
                "(set|change|turn|make) [the] {area} (light|lights) [to] {color}",
                "(set|change|turn|dim=set) [the] {area} (light|lights) to {brightness} percent",
            ],
            "slots": _LIGHT,
        },
        {
            "sentences": ["(set|change|turn|dim=set) [the] lights to {brightness} percent"],
            "slots": _LIGHT,
            "requires_context": _HERE,
        },
        {
            "sentences": ["dim=set [the] {name} to {brightness} percent"],
            "requires_context": {"domain": ["light"]},
        },
    ],
    "HassTurnOn": [
        {
            "sentences": ["<turn> on all= [the] lights", "<turn> all= [the] lights on"],
            "slots": _LIGHT,
            "requires_context": _HERE,
        }
    ],
    "HassGetState": [
        {
            "sentences": ["are the=any {area} lights {on_off_states:state}"],
            "slots": _LIGHT,
            "response": "any",
        }
    ],
    "HassStartTimer": [
        {"sentences": ["[<timer_set> [a]] timer for an=1 hour"], "slots": {"hours": 1}},
        *(
            {
                "sentences": [
                    f"<timer_set> a {{timer_{unit}s:{unit}s}} {unit}={unit}+timer+named {_NAMED}",
                    f"<timer_set> a=a+timer+named {_NAMED} for {{timer_{unit}s:{unit}s}} {unit}[s]",
                ]
            }
            for unit in ("hour", "minute", "second")
        ),
        *(
            {
                "sentences": [
                    f"<timer_set> a timer for {{101..300:{unit}s}} {unit}s",
                    f"<timer_set> a {{101..300:{unit}s}} {unit} timer",
                ]
            }
            for unit in ("minute", "second")
        ),
    ],
}
"""Home Assistant's second matcher takes those that aren't rewritten."""

_KINDS = {
    "light": "light", "lamp": "light", "fan": "fan", "garage door": "garage", "door": "door",
    "awning": "awning", "blind": "blind", "curtain": "curtain", "gate": "gate", "shade": "shade",
    "shutter": "shutter", "window": "window",
}  # fmt: skip
_HOURS = "{1..100:hours} hour[s]"
_MINUTES = "{1..100:minutes} minute[s]"
_SECONDS = "{1..100:seconds} second[s]"

ENGLISH = Language(
    "en",
    "English",
    Writing(
        choices=_choices,
        long_forms=_LONG_FORMS,
        respell=lambda text: _UMLAUTED.sub(_respell, text),
        amount=numbers.amount,
        temperature=numbers.amount,
        sound=lambda word: next(iter(pronounce(word)), ()),
        is_guess=is_guess,
        spellings=_spellings,
        corrections=_compounds,
        joinings=_joinings,
    ),
    Manners(
        wake_words=(
            "okay nabu", "nabu", "boo", "hey jarvis", "jarvis", "hey mycroft", "mycroft", "alexa",
            "okay", "hey",
        ),
        hesitations=("uh", "um"),
        please="please",
        closers=("for me", "for me please", "thanks", "thank you"),
        request=re.compile(" you$"),
        # They let the search hear "did you unlock" for what it is, and not as "could you".
        denials=(
            "don't", "do not", "please don't", "please do not", "never", "did you", "didn't you",
            "did i", "have you", "should i", "i can't", "i didn't",
        ),
        questions=("is", "are", "was", "were"),
        subjects=frozenset({"the", "my", "all", "light", "lights", "lamp", "lamps", "fan", "fans"}),
        reversal="un",
        remnant="'n",
        risky=re.compile("unlock|open|disarm", re.IGNORECASE),
    ),
    Templates(
        articles=frozenset({"the", "my", "our"}),
        anchors=frozenset(
            {"to", "by", "up", "down", "brightness", "speed", "temperature", "volume"}
        ),
        kinds=_KINDS,
        kind=re.compile(rf"(?:^| )({'|'.join(_KINDS)})s?$"),
        delay=(
            f"(in|after) ({_HOURS} [[and] {_MINUTES}] [[and] {_SECONDS}]"
            f"|{_MINUTES} [[and] {_SECONDS}]|{_SECONDS})"
        ),
        extras=_EXTRAS,
        # "Our lights on" sounds like the question "are lights on".
        bad_starts=frozenset({"our"}),
        to="to",
    ),
)  # fmt: skip
