"""Gathers templates from Home Assistant, custom sentence files and triggers."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from hassil.expression import Sentence
from hassil.intents import IntentData, Intents, SlotList, TextSlotList
from home_assistant_intents import get_intents

from .language import Language
from .phrases import plain
from .result import GrammarError, quoted
from .templates import parse


class Origin(Enum):
    BUILT_IN = auto()
    CUSTOM = auto()
    TRIGGER = auto()
    ANSWER = auto()


@dataclass(frozen=True)
class Block:
    """Templates that share an intent, slots and context."""

    intent: str
    data: IntentData
    origin: Origin
    source: str | None = None


@dataclass
class Sources:
    blocks: list[Block] = field(default_factory=list)
    rules: dict[str, Sentence] = field(default_factory=dict)
    lists: dict[str, SlotList] = field(default_factory=dict)
    skip_words: list[str] = field(default_factory=list)
    built_in: set[str] = field(default_factory=set)
    """The names of Home Assistant's intents."""


@contextmanager
def blaming(subject: str, source: str | None) -> Iterator[None]:
    """Says where a fault lies."""
    try:
        yield
    except GrammarError as error:
        raise GrammarError(f"{subject}: {error.cause}", source) from None
    except RecursionError:
        raise GrammarError(f"{subject}: it is too long", source) from None


def _blocks(intents: Intents, origin: Origin, source: str | None = None) -> list[Block]:
    return [
        Block(name, data, origin, source)
        for name, intent in intents.intents.items()
        for data in intent.data
    ]


_SECTION: dict[str, Any] = {"lists": {str: dict}, "expansion_rules": {str: str}}
_BLOCK = {
    "sentences": [str], "slots": dict, "requires_context": dict, "excludes_context": dict,
    **_SECTION,
}  # fmt: skip
_FILE = {"language": str, "intents": {str: {"data": [_BLOCK]}}, "skip_words": [str], **_SECTION}
_REQUIRED = ("data", "sentences")
_SHAPE_NAMES: dict[type, str] = {dict: "a mapping of `key: value`", list: "a list", str: "text"}


def _check(value: object, shape: Any, place: str, source: str) -> None:
    """hassil trusts its input, so a slip would come out as a Python error, or not at all."""
    kind = shape if isinstance(shape, type) else type(shape)
    if not isinstance(value, kind):
        raise GrammarError(f"`{place}` must be {_SHAPE_NAMES[kind]}", source)
    if isinstance(shape, list) and isinstance(value, list):
        for item in value:
            _check(item, shape[0], f"{place}[]", source)
    elif isinstance(shape, dict) and isinstance(value, dict):
        for key in (*value, *(key for key in _REQUIRED if key in shape and key not in value)):
            if inner := shape.get(key, shape.get(str)):
                _check(value.get(key), inner, f"{place}.{key}".lstrip("."), source)
                if shape is _SECTION["expansion_rules"]:
                    with blaming(f"the rule {quoted(str(key))}", source):
                        parse(value[key])
                elif shape is _SECTION["lists"]:
                    _check_list(str(key), value[key], source)
            elif (meant := str(key).strip().lower()) in shape:
                # Home Assistant would pass over it, and with it a slot or a condition.
                raise GrammarError(f"the key {quoted(key)} must be written `{meant}`", source)


def _check_list(name: str, document: dict[str, Any], source: str) -> None:
    try:
        Intents.from_dict({"language": "en", "intents": {}, "lists": {name: document}})
        valid = isinstance(document.get("values", []), list)
    except Exception:  # whatever hassil trips over
        valid = False
    if not valid:
        raise GrammarError(
            f"the list {quoted(name)} needs `values` (texts, or `in` and `out`), "
            "a `range` (`from` no more than `to`) or `wildcard: true`",
            source,
        )


def _read(document: Mapping[str, Any], source: str, language: Language) -> Intents:
    document = {key: value for key, value in document.items() if value is not None}
    _check(document, _FILE, "", source)
    if not document.keys() & {"intents", "lists", "expansion_rules", "skip_words", "responses"}:
        raise GrammarError("not a file of sentences: it has no `intents:`", source)
    language.expect(document.get("language", language.code), source)
    try:
        return Intents.from_dict({"language": language.code, "intents": {}, **document})
    except (AttributeError, TypeError) as error:
        raise GrammarError(f"not in the format of custom sentences: {error}", source) from None


def gather(
    language: Language,
    with_built_in: bool,
    documents: Mapping[str, Mapping[str, Any]],
    triggers: Sequence[str | Sequence[str]],
    answers: Sequence[str | Sequence[str]],
) -> Sources:
    """Home Assistant's rules, lists and skip words are there for custom sentences in any case."""
    document = get_intents(language.code)
    assert document is not None
    built_in = Intents.from_dict(document)
    sources = Sources(
        rules=built_in.expansion_rules,
        skip_words=built_in.skip_words,
        built_in=set(built_in.intents),
    )
    if with_built_in:
        extras = {intent: {"data": data} for intent, data in language.templates.extras.items()}
        sources.lists.update(built_in.slot_lists)
        for intents in (
            built_in,
            Intents.from_dict({"language": language.code, "intents": extras}),
        ):
            sources.blocks += _blocks(intents, Origin.BUILT_IN)
    for source, custom in documents.items():
        intents = _read(custom, source, language)
        sources.blocks += _blocks(intents, Origin.CUSTOM, source)
        sources.rules.update(intents.expansion_rules)
        sources.skip_words += intents.skip_words
        for name, added in intents.slot_lists.items():
            known = sources.lists.get(name)
            if isinstance(known, TextSlotList) and isinstance(added, TextSlotList):
                known.values += added.values  # as Home Assistant merges them
            else:
                sources.lists[name] = added
    sources.lists = built_in.slot_lists | sources.lists
    for origin, groups in ((Origin.TRIGGER, triggers), (Origin.ANSWER, answers)):
        for group in groups:
            texts = [group] if isinstance(group, str) else list(group)
            sources.blocks.append(Block(plain("|".join(texts)), IntentData(texts), origin))
    return sources
