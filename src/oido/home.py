"""Reads a home from YAML, and compiles the grammar that the command line asks for."""

from collections.abc import Collection, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from oido.core.grammar.compiler import compile_for, compile_grammar
from oido.core.grammar.files import read_sentences, read_yaml
from oido.core.grammar.home import Area, Entity, Floor, Home
from oido.core.grammar.result import CompiledGrammar, GrammarError, quoted
from oido.core.hearing import Hearing

_SECTIONS = ("floors", "areas", "entities", "pronunciations")
_ENTITY_KEYS = ("domain", "device_class", "area", "supported_features", "supported_color_modes")
_DOMAINS = (
    "binary_sensor", "button", "climate", "cover", "fan", "input_boolean", "input_button",
    "lawn_mower", "light", "lock", "media_player", "person", "scene", "script", "sensor", "switch",
    "todo", "vacuum", "valve", "weather",
)  # fmt: skip
"""Those that Home Assistant's sentences name. Others may be used, but not misspellings."""


def grammar_from_files(
    home: Path | None, sentences: Sequence[Path], units: Sequence[str], language: str = "en"
) -> CompiledGrammar:
    documents = {str(path): read_sentences(path) for path in sentences}
    try:
        names = read_home(home) if home else None
        return compile_grammar(units, names, documents, language=language)
    except GrammarError as error:
        raise GrammarError(error.cause, error.source or (str(home) if home else None)) from None


def names_from_file(home: Path, hearing: Hearing) -> CompiledGrammar:
    """For a model that favours names, and follows no grammar."""
    names = compile_for(hearing, read_home(home), {})
    assert names
    return names


def read_home(path: Path) -> Home:
    document = read_yaml(path)
    try:
        return _home(document)
    except GrammarError as error:
        raise GrammarError(error.cause, str(path)) from None


def _home(document: object) -> Home:
    if not isinstance(document, dict) or not {_word(key) for key in document} & set(_SECTIONS):
        raise GrammarError("not a home: it has no `entities:` or `areas:`")
    sections = _fields(document, (*_SECTIONS, "language"), "the file")
    sounds = sections.get("pronunciations", {})
    if not isinstance(sounds, dict) or set(map(type, [*sounds, *sounds.values()])) - {str}:
        raise GrammarError("`pronunciations` must be lines of `name: how it sounds`")

    floors = [Floor(names) for names, _, _ in _things(sections, "floors", ())]
    areas = [
        Area(names, _text(fields, "floor", place))
        for names, fields, place in _things(sections, "areas", ("floor",))
    ]
    entities = [_entity(*thing) for thing in _things(sections, "entities", _ENTITY_KEYS)]
    # An area or a floor needs no entry of its own.
    floors += [Floor((name,)) for name in _unlisted([area.floor for area in areas], floors)]
    areas += [Area((name,)) for name in _unlisted([entity.area for entity in entities], areas)]
    language = _text(sections, "language", "the file")
    return Home(tuple(entities), tuple(areas), tuple(floors), sounds, language)


def _word(text: object) -> str:
    """A key, domain or class as Home Assistant writes it: "Media Player" is media_player."""
    return "_".join(str(text).casefold().replace("-", " ").split())


def _unlisted(mentioned: list[str | None], listed: Sequence[Area | Floor]) -> list[str]:
    known = {name.casefold() for place in listed for name in place.names}
    new = {name.casefold(): name for name in reversed(mentioned) if name}
    return sorted(name for key, name in new.items() if key not in known)


def _fields(mapping: dict[Any, Any], keys: Collection[str], place: str) -> dict[str, Any]:
    for key in mapping:
        if _word(key) not in keys:
            raise GrammarError(f"{place} has the key {quoted(str(key))}; use {', '.join(keys)}")
    return {_word(key): value for key, value in mapping.items() if value is not None}


def _text(fields: dict[str, Any], key: str, place: str) -> str | None:
    value = fields.get(key, "")
    if not isinstance(value, str):
        raise GrammarError(f"the {key} of {place} must be text; put it in quotes")
    return value.strip() or None


def _texts(fields: dict[str, Any], key: str, place: str) -> list[str]:
    values = fields.get(key, [])
    values = values if isinstance(values, list) else [values]
    texts = (_text({key: value}, key, place) for value in values if value is not None)
    return [text for text in texts if text]


def _things(
    sections: dict[str, Any], section: str, keys: Collection[str]
) -> list[tuple[tuple[str, ...], dict[str, Any], str]]:
    """The names of each, its fields, and what to call it in a message."""
    items = sections.get(section, [])
    if not isinstance(items, list):
        raise GrammarError(f"`{section}` must be a list, each item starting with `- name:`")
    things = []
    for number, item in enumerate(items, 1):
        place = f"item {number} of `{section}`"
        item = item if isinstance(item, dict) else {"name": item}
        fields = _fields(item, ("name", "aliases", *keys), place)
        name = _text(fields, "name", place)
        if not any(_word(key) == "name" for key in item):
            raise GrammarError(f"{place} has no name")
        place = quoted(name) if name else place
        things.append(((name or "", *_texts(fields, "aliases", place)), fields, place))
    return things


def _entity(names: tuple[str, ...], fields: dict[str, Any], place: str) -> Entity:
    domain = _text(fields, "domain", place)
    if not domain:
        raise GrammarError(f"the entity {place} has no domain, such as `domain: light`")
    domain = _word(domain)
    begun = [known for known in _DOMAINS if known.startswith(domain)]
    if domain not in _DOMAINS and (meant := begun or get_close_matches(domain, _DOMAINS, 1, 0.8)):
        raise GrammarError(f"{quoted(domain)} is no domain; should {place} have {meant[0]}?")
    features = _text(fields, "supported_features", place)
    if features and not features.isdecimal():
        raise GrammarError(f"the supported_features of {place} must be a whole number")
    modes = [_word(mode) for mode in _texts(fields, "supported_color_modes", place)]
    return Entity(
        names,
        domain,
        _word(_text(fields, "device_class", place) or "") or None,
        _text(fields, "area", place),
        int(features) if features else None,
        {"supported_color_modes": modes} if modes else {},
    )
