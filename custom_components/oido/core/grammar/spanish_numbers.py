"""The usual ways to say a number in Spanish, the plainest first."""

import re

_SMALL = (
    "cero", "uno", "dos", "tres", "cuatro", "cinco", "seis", "siete", "ocho", "nueve", "diez",
    "once", "doce", "trece", "catorce", "quince", "dieciséis", "diecisiete", "dieciocho",
    "diecinueve", "veinte", "veintiuno", "veintidós", "veintitrés", "veinticuatro", "veinticinco",
    "veintiséis", "veintisiete", "veintiocho", "veintinueve",
)  # fmt: skip
_TENS = ("treinta", "cuarenta", "cincuenta", "sesenta", "setenta", "ochenta", "noventa")
_HUNDREDS = (
    "ciento", "doscientos", "trescientos", "cuatrocientos", "quinientos", "seiscientos",
    "setecientos", "ochocientos", "novecientos",
)  # fmt: skip
_ORDINALS = (
    "primero", "segundo", "tercero", "cuarto", "quinto", "sexto", "séptimo", "octavo", "noveno",
    "décimo",
)  # fmt: skip
_LONGEST = 9
"""Digits in the largest number that has a name here."""


def _before_noun(words: str) -> str:
    """As in "veintiún grados" and "treinta y un mil"."""
    return re.sub("uno$", "un", re.sub("veintiuno$", "veintiún", words))


def _plain(number: int) -> str:
    if number < 30:
        return _SMALL[number]
    if number < 100:
        head, rest = _TENS[number // 10 - 3], number % 10
        return f"{head} y {_SMALL[rest]}" if rest else head
    if number < 1000:
        head, rest = "cien" if number == 100 else _HUNDREDS[number // 100 - 1], number % 100
    elif number < 10**6:
        count, rest = divmod(number, 1000)
        head = "mil" if count == 1 else f"{_before_noun(_plain(count))} mil"
    else:
        count, rest = divmod(number, 10**6)
        head = "un millón" if count == 1 else f"{_before_noun(_plain(count))} millones"
    return f"{head} {_plain(rest)}" if rest else head


def cardinal(number: int) -> list[str]:
    """By itself, before a masculine noun, and before a feminine one."""
    plain = _plain(number)
    feminine = re.sub("uno$", "una", plain.replace("ientos", "ientas"))
    return list(dict.fromkeys([plain, _before_noun(plain), feminine]))


def ordinal(number: int, feminine: bool) -> list[str]:
    if not 1 <= number <= len(_ORDINALS):
        return cardinal(number)
    word = _ORDINALS[number - 1]
    if feminine:
        return [f"{word[:-1]}a"]
    return [word, word[:-1]] if word.endswith("ero") else [word]


def _one_by_one(digits: str) -> str:
    return " ".join(_SMALL[int(digit)] for digit in digits)


def amount(written: str) -> list[str]:
    """A quantity such as "21.5" or "-3"."""
    if written.startswith("-"):
        return [f"menos {way}" for way in amount(written[1:])]
    whole, _, fraction = written.partition(".")
    wholes = cardinal(int(whole)) if len(whole) <= _LONGEST else [_one_by_one(whole)]
    if not fraction:
        return wholes
    decimals = _one_by_one(fraction) if fraction[0] == "0" else amount(fraction)[0]
    ways = [f"{wholes[0]} {point} {decimals}" for point in ("coma", "punto", "con")]
    return [*ways, f"{wholes[0]} y medio"] if fraction == "5" and whole.strip("0") else ways


def temperature(written: str) -> list[str]:
    """The half usually follows the unit: "veintiún grados y medio"."""
    ways = amount(written)
    wholes = [way.removesuffix(" y medio") for way in ways if way.endswith(" y medio")]
    units = {whole: "grado" if whole == "uno" else "grados" for whole in wholes}
    return ways + [f"{_before_noun(whole)} {unit} y medio" for whole, unit in units.items()]


def label(digits: str) -> list[str]:
    """A number that names something: sala "ciento uno", lámpara "cero dos"."""
    ways = amount(digits)[:1] if len(digits) <= 6 else []
    if len(digits) > 2 or digits[0] == "0":
        ways.append(_one_by_one(digits))
    return list(dict.fromkeys(ways))
