"""The usual ways to say a number, the plainest first."""

_SMALL = (
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten",
    "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen",
    "nineteen",
)  # fmt: skip
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_SCALES = ((10**9, "billion"), (10**6, "million"), (1000, "thousand"), (100, "hundred"))
_ORDINALS = {
    "one": "first", "two": "second", "three": "third", "five": "fifth", "eight": "eighth",
    "nine": "ninth", "twelve": "twelfth",
}  # fmt: skip
_LONGEST = 12
"""Digits in the largest number that has a name here."""


def _plain(number: int, joint: str = "") -> str:
    """`joint` goes before the last two digits: "one hundred and ten"."""
    if number < 20:
        return _SMALL[number]
    if number < 100:
        tens, ones = divmod(number, 10)
        return _TENS[tens - 2] + (f" {_SMALL[ones]}" if ones else "")
    size, name = next(scale for scale in _SCALES if scale[0] <= number)
    count, rest = divmod(number, size)
    head = f"{_plain(count, joint)} {name}"
    return f"{head} {joint if rest < 100 else ''}{_plain(rest, joint)}" if rest else head


def cardinal(number: int) -> list[str]:
    ways = [_plain(number), _plain(number, "and ")]
    if number >= 100:
        ways += [f"a{way[3:]}" for way in ways if way.startswith("one ")]
    if 1000 < number < 10_000 and number % 100 == 0 and number % 1000:
        ways.append(f"{_plain(number // 100)} hundred")
    return list(dict.fromkeys(ways))


def ordinal(number: int) -> list[str]:
    ways = []
    for way in cardinal(number):
        *words, last = way.split()
        regular = f"{last[:-1]}ieth" if last.endswith("y") else f"{last}th"
        ways.append(" ".join([*words, _ORDINALS.get(last, regular)]))
    return ways


def _one_by_one(digits: str, zero: str = "zero") -> str:
    return " ".join(zero if digit == "0" else _SMALL[int(digit)] for digit in digits)


def amount(written: str) -> list[str]:
    """A quantity such as "21.5" or "-3"."""
    if written.startswith("-"):
        return [f"{sign} {way}" for way in amount(written[1:]) for sign in ("minus", "negative")]
    whole, _, fraction = written.partition(".")
    wholes = cardinal(int(whole)) if len(whole) <= _LONGEST else [_one_by_one(whole)]
    if not fraction:
        return wholes
    ways = [f"{way} point {_one_by_one(fraction)}" for way in wholes]
    if fraction == "5" and whole.strip("0"):
        ways += [f"{way} and a half" for way in wholes]
    return ways


def label(digits: str) -> list[str]:
    """A number that names something: room "one oh one", lamp "oh two"."""
    ways = amount(digits) if len(digits) <= 6 else []
    if len(digits) in (3, 4) and digits[0] != "0" and int(digits[-2:]):
        head, tail = _plain(int(digits[:-2])), _plain(int(digits[-2:]))
        ways.insert(1, f"{head} oh {tail}" if digits[-2] == "0" else f"{head} {tail}")
    if len(digits) > 2 or digits[0] == "0":
        ways += [_one_by_one(digits, "oh"), _one_by_one(digits)]
    return list(dict.fromkeys(ways))
