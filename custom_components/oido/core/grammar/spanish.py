"""Spanish, for the grammar compiler. Its models spell, so it needs no dictionary."""

import re
from functools import lru_cache
from typing import Any

from ..lexicon import Sound
from . import spanish_numbers as numbers
from .language import Choices, Language, Manners, Templates, Writing, fold

_ACCENTED = dict(zip("aeiou", "áéíóú", strict=True))
_LETTERS = "áéíóúüñ"
_LOWER = f"a-z{_LETTERS}"
_UPPER = _LOWER.upper()
_TOKEN = re.compile(
    rf"""(?P<ordinal> [0-9]{{1,9}} ) \.? (?P<gender> [ºª] | e?r | [rdtvmn][oa] ) (?![{_LOWER}])
      | (?P<symbol> (?<![0-9]) (?: 1/[24] | 3/4 ) (?![0-9]) | (?<=[0-9]) " | [&+%°\#@/] )
      | (?P<thousands> [1-9][0-9]{{0,2}} (?: \.[0-9]{{3}} )+ (?![0-9]) )
      | (?P<decimal> [0-9]+ [.,] [0-9]+ )
      | (?P<digits> [0-9]+ )
      | (?P<word> [{_LOWER}]+ (?: '[{_LOWER}]+ )* )""",
    re.VERBOSE | re.IGNORECASE,
)
_CAMEL_CASE = re.compile(rf"[{_UPPER}]+(?![{_LOWER}])|[{_UPPER}]?[{_LOWER}]+")
_SYMBOLS = {
    "&": ["y"], "+": ["más", "plus", "y"], "%": ["por ciento"], "°": ["grados"],
    "#": ["", "número"], "@": ["arroba"], "/": ["", "barra"], '"': ["pulgadas", ""],
    "1/2": ["medio", "media"], "1/4": ["un cuarto"], "3/4": ["tres cuartos"],
}  # fmt: skip
_LETTER_NAMES = {
    "b": "be", "c": "ce", "d": "de", "f": "efe", "g": "ge", "h": "hache", "j": "jota", "k": "ka",
    "l": "ele", "m": "eme", "n": "ene", "ñ": "eñe", "p": "pe", "q": "cu", "r": "erre", "s": "ese",
    "t": "te", "v": "uve", "w": "uve doble", "x": "equis", "z": "zeta",
}  # fmt: skip
_ABBREVIATIONS = {
    "hab": ["habitación"], "dorm": ["dormitorio"], "ppal": ["principal"], "temp": ["temperatura"],
    "izq": ["izquierda", "izquierdo"], "izda": ["izquierda"], "izdo": ["izquierdo"],
    "dcha": ["derecha"], "dcho": ["derecho"], "ii": ["dos"], "iii": ["tres"],
    "iv": ["cuatro"], "tv": ["tele", "televisión", "te uve", "te ve"],
}  # fmt: skip
_LONG_FORMS = (
    (re.compile(r"\ba[/.]?[ac]\b", re.IGNORECASE), ("aire acondicionado", "aire")),
    (re.compile(r"\bco2\b", re.IGNORECASE), ("dióxido de carbono",)),
)
_SOUNDS = (
    ("ch", "C"), ("h", ""), ("qu(?=[ei])", "K"), ("g(?=[ei])", "j"), ("gu(?=[ei])", "g"),
    ("[üw]", "u"), ("z|c(?=[ei])", "s"), ("[ckq]", "K"), ("v", "b"), ("x", "Ks"),
    ("y(?![aeiou])", "i"), ("ll", "y"), ("rr", "R"),
)  # fmt: skip
"""As in America, where "casa" and "caza" sound the same."""
_WITH_TILDE = re.compile(r"\b(ba|ni|ma|caba|sue|peque|due|oto|monta|le|ara|espa)n(?=[aeo])")
"""Household words whose ñ is often typed as n."""


def _word(written: str) -> list[str]:
    word = written.lower().replace("'", "")
    letters = " ".join(_LETTER_NAMES.get(letter, letter) for letter in word)
    if word in _ABBREVIATIONS:
        return [*_ABBREVIATIONS[word], word]
    if len(parts := _CAMEL_CASE.findall(written.replace("'", ""))) > 1:
        return [" ".join(_word(part)[0] for part in parts), word]
    if not re.search("[aeiouy]", fold(word)):
        return [letters, word]
    return list(dict.fromkeys([word, letters])) if written.isupper() and len(word) <= 4 else [word]


def _choices(text: str) -> Choices:
    choices = []
    for token in _TOKEN.finditer(re.sub(r"(?i)\bn\.?º", " # ", text)):
        if token["ordinal"]:
            choices.append(numbers.ordinal(int(token["ordinal"]), token[0][-1] in "ªaA"))
        elif token["symbol"]:
            choices.append(_SYMBOLS[token[0]])
        elif token["decimal"]:
            choices.append(numbers.amount(token[0].replace(",", ".")))
        elif token["word"]:
            choices.append(_word(token[0]))
        else:
            choices.append(numbers.label(token[0].replace(".", "")))
    return choices


@lru_cache(maxsize=1 << 14)
def _sound(word: str) -> Sound:
    """Without its stress, which people often don't write."""
    word = fold(word, "üñ")
    for letters, sound in _SOUNDS:
        word = re.sub(letters, sound, word)
    return tuple(word)


def _corrections(word: str) -> list[str]:
    """People leave accents out ("salon", "lampara", "bano"), and models sometimes do."""
    if (bare := fold(word, "üñ")) != word:
        return [bare]
    vowels = [at for at, letter in enumerate(word) if letter in _ACCENTED]
    stressed = [word[:at] + _ACCENTED[word[at]] + word[at + 1 :] for at in vowels[-4:]]
    return [*stressed, _WITH_TILDE.sub(r"\1ñ", word)]


def _denied(verb: str) -> list[str]:
    """As "abras", from either "abra" or "abre"."""
    if len(verb) < 4 or verb[-1] not in "ae":
        return []
    if verb[-1] == "e":
        return [f"{verb}s", f"{verb[:-1]}as"]
    return [f"{verb}s", verb[:-2] + {"g": "gu", "c": "qu", "z": "c"}.get(verb[-2], verb[-2]) + "es"]


def _reports(subjunctive: str, stem: str, vowel: str, participle: str) -> list[str]:
    """The end of a denial whose "no" was lost, and the past: "abras", "abrió", "has abierto"."""
    past = ("ó", "aste", "aron", "aba") if vowel == "a" else ("ió", "iste", "ieron", "ía")
    perfect = [f"{have} {participle}" for have in ("he", "has", "ha", "han")]
    return [subjunctive, *(stem + ending for ending in past), *perfect]


def _mend(template: str) -> str:
    """Where a template lacks a space, the matcher misses the little word, so it isn't written."""
    template = template.replace("[el|l(a[s]|os) ]{", "[el=|l(a[s]|os)] {")
    return re.sub(
        r"\[( [^{]*\)) \](\[\[en\|de\] \[el\|la\]\|del\]) (?=\{area\})",
        r"(\1 \2| [[en=|de=] [el|la]|del=]) ",
        template,
    )


_IN = "(de [la]|del|en [el|la])"
_EXTRAS: dict[str, list[dict[str, Any]]] = {
    "HassLightSet": [
        {
            "sentences": [
                "(<establece>|<sube>|<baja>) (la=el luz=brillo|las=el luces=brillo) "
                f"{_IN} {{area}} (a|al) {{brightness}} <porciento>"
            ],
            "slots": {"domain": "light"},
        }
    ],
    "HassMediaSearchAndPlay": [
        {
            "sentences": ["pon=reproduce (música=|algo=) de= {search_query}"],
            "requires_context": {"area": {"slot": True}},
        }
    ],
}
_KINDS = {
    "luz": "light", "luces": "light", "lampara": "light", "ventilador": "fan",
    "puerta del garaje": "garage", "puerta de garaje": "garage", "puerta garaje": "garage",
    "puerta": "door", "toldo": "awning", "persiana": "blind", "cortina": "curtain",
    "verja": "gate", "cancela": "gate", "porton": "gate", "estor": "shade",
    "contraventana": "shutter", "veneciana": "shutter", "ventana": "window",
}  # fmt: skip
_HOURS = "{1..100:hours} hora[s]"
_MINUTES = "{1..100:minutes} minuto[s]"
_SECONDS = "{1..100:seconds} segundo[s]"
_ARTICLES = frozenset({"el", "la", "los", "las"})

SPANISH = Language(
    "es",
    "Spanish",
    Writing(
        letters=f"{_LETTERS}ºª",
        choices=_choices,
        long_forms=_LONG_FORMS,
        amount=numbers.amount,
        temperature=numbers.temperature,
        sound=_sound,
        corrections=_corrections,
    ),
    Manners(
        wake_words=(
            "okay nabu", "ok nabu", "okey nabu", "nabu", "bu", "hey jarvis", "jarvis",
            "hey mycroft", "mycroft", "alexa", "ok", "oye", "vale",
        ),
        hesitations=("eh", "em", "pues"),
        please="por favor",
        closers=("porfa", "gracias"),
        request=re.compile("pod|pued|import|anim"),
        denials=(
            "no", "nunca", "jamás", "ni", "no me", "que no", "ya no", "mejor no", "por favor no",
            "sin", "no quiero", "no puedo", "no puedes", "no pude", "no hay que", "no vayas a",
            "debo", "debería", "voy a", "quién",
        ),
        denied=_denied,
        reports={
            "abre": _reports("abras", "abr", "i", "abierto"),
            "cierra": _reports("cierres", "cerr", "a", "cerrado"),
            "enciende": _reports("enciendas", "encend", "i", "encendido"),
            "apaga": _reports("apagues", "apag", "a", "apagado"),
            "sube": _reports("subas", "sub", "i", "subido"),
            "quita": _reports("quites", "quit", "a", "quitado"),
        },
        questions=("está", "están", "estaba", "estaban"),
        subjects=_ARTICLES | {"todas", "luz", "luces", "brillo", "ventilador", "ventiladores"},
        reversal="des",
        remnant="es",
        # Intents are often named in English.
        risky=re.compile(
            r"unlock|open|disarm|(?<![a-z])[aá]br|abiert|apertura|desbloq|desarm|destrab"
            r"|(desactiv|desconect|apag|quit).*(alarma|cerr|llave|candado|pestillo|seguro)",
            re.IGNORECASE,
        ),
    ),
    Templates(
        articles=_ARTICLES,
        anchors=frozenset({"a", "al", "en", "de", "un", "brillo", "velocidad", "volumen"}),
        kinds=_KINDS,
        kind=re.compile(rf"^({'|'.join(_KINDS)})(?:e?s)?(?: de(?:l| la| los| las)?)?(?: |$)"),
        delay=(
            f"(en|dentro de) ({_HOURS} [[y] {_MINUTES}] [[y] {_SECONDS}]"
            f"|{_MINUTES} [[y] {_SECONDS}]|{_SECONDS})"
        ),
        extras=_EXTRAS,
        mend=_mend,
        unsaid=frozenset({"%"}),
        vague=frozenset(
            {"pon", "ponga", "poner", "poné", "escuchar", "oir", "oír", "ver", "visualizar"}
        ),
    ),
)  # fmt: skip
