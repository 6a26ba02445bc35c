"""hassil's ranges and text lists as list entries."""

from collections.abc import Mapping
from itertools import islice

from hassil.expression import ListReference, Sentence, TextChunk
from hassil.intents import RangeFractionType, RangeSlotList, RangeType, TextSlotValue
from hassil.sample import sample_expression

from . import manners
from .graph import Ending, Entry, entries_of, meaning_of
from .result import GrammarError, GrammarWarning, Problem, quoted
from .spelling import MAX_CHARACTERS, Speller
from .templates import contents_of

MAX_NUMBERS = 10_001
MAX_WORDINGS = 1_000


def value_text(value: object) -> str:
    """One spelling for 5, 5.0 and "5"."""
    try:
        return f"{float(str(value)):.12g}"
    except ValueError:
        return str(value)


def inline_range(reference: ListReference) -> RangeSlotList:
    """The list of a reference such as {1..10:cups}."""
    if len(reference.list_name) > MAX_CHARACTERS:
        raise GrammarError(f"the range {quoted(reference.list_name)} has too many digits")
    bounds = reference.get_inline_range()
    if not bounds or bounds[0] > bounds[1] or not bounds[2]:
        raise GrammarError(f"the range {quoted(reference.list_name)} is empty")
    return RangeSlotList(None, *bounds)


def range_entries(numbered: RangeSlotList, speller: Speller, offset: int) -> list[Entry]:
    """`offset` is taken from every meaning."""
    fractions = 1 + len(RangeFractionType.get_fractions(numbered.fraction_type))
    count = ((numbered.stop - numbered.start) // numbered.step + 1) * fractions
    if count > MAX_NUMBERS:
        raise GrammarError(
            f"the range from {numbered.start} to {numbered.stop} has {count:,} numbers, "
            f"and the limit is {MAX_NUMBERS:,}; narrow it, or give it a step"
        )
    writing, entries = speller.language.writing, []
    say = writing.temperature if numbered.type == RangeType.TEMPERATURE else writing.amount
    for number in numbered.get_numbers():
        digits = f"{number:.1f}" if isinstance(number, float) else str(number)
        ways = say(digits)
        meaning = meaning_of(value_text(number * (numbered.multiplier or 1))) - offset
        ending = Ending(0, "", meaning, 0, digits if numbered.digits else ways[0])
        entries += entries_of((tuple(way.split()) for way in ways), ending)
    if numbered.stop == 100:
        # Or "a hundred and ten minutes" is taken for "one hour and ten minutes".
        beyond = (way for number in range(101, 200) for way in writing.amount(str(number)))
        entries += [manners.decoy(tuple(way.split())) for way in beyond]
    speller.trusted.update(word.spoken for entry in entries for word in entry.words)
    return entries


def wordings(value: TextSlotValue, rules: Mapping[str, Sentence]) -> list[str]:
    if isinstance(value.text_in, TextChunk):
        texts = [value.text_in.text]
    elif contents_of(value.text_in, rules).lists:
        raise GrammarError("a value of a list refers to another list")
    else:
        sampled = sample_expression(value.text_in, expansion_rules=dict(rules))
        texts = list(islice(sampled, MAX_WORDINGS + 1))
    if len(texts) > MAX_WORDINGS:
        raise GrammarError(f"a value of a list has more than {MAX_WORDINGS:,} wordings")
    return [" ".join(text.split()) for text in texts if text.strip()]


def text_entries(
    value: TextSlotValue,
    rules: Mapping[str, Sentence],
    speller: Speller,
    offset: int,
    guard: bool,
    warnings: list[GrammarWarning],
) -> list[Entry]:
    """Every wording of one value of a list. With `guard`, its words may make it risky."""
    entries = []
    for text in wordings(value, rules):
        if fault := speller.fault(text):
            message = f"{quoted(text)} is left out of its list, as {fault}"
            warnings.append(GrammarWarning(Problem.UNSAYABLE, (text,), message))
            continue
        out = value_text(text if value.value_out is None else value.value_out)
        flags = manners.guard_of(f"{text} {out}", speller.language.manners) if guard else 0
        # Of "half" and "1/2", the one in words.
        ending = Ending(0, "" if text[0].isalpha() else "~", meaning_of(out) - offset, flags, text)
        entries += entries_of(speller.forms(text), ending)
    return entries
