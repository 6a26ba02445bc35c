"""What the templates of one grammar share, with each list made once."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from hassil.expression import ListReference, Sentence
from hassil.intents import IntentData, RangeSlotList, SlotList, TextSlotList
from hassil.util import (
    check_excluded_context,
    check_required_context,
    normalize_text,
    remove_punctuation,
)

from . import abilities, manners
from .graph import NOWHERE, Ending, Graph, State, slot_of
from .home import Entity, Home
from .lists import inline_range, range_entries, text_entries
from .names import Name, NameList, Names
from .sources import Block, Origin, Sources
from .spelling import Speller
from .templates import Scope, Walker, parse


def _as_matched(name: str) -> str:
    """Home Assistant drops the curly apostrophe that ends a word in a name, but not in a text."""
    name = " ".join(name.split())
    matched = remove_punctuation(name).strip()
    return name if remove_punctuation(normalize_text(name)) == normalize_text(matched) else matched


def _allows(data: IntentData, context: dict[str, Any], offered: set[str]) -> bool:
    """Whether a value may be said here, of a list whose values offer these keys of context."""
    required = {key: value for key, value in data.requires_context.items() if key in offered}
    return check_required_context(required, context) and check_excluded_context(
        data.excludes_context, context
    )


class Fit(NamedTuple):
    able: frozenset[object] = frozenset()
    unable: frozenset[object] = frozenset()
    """Both hold profiles of entities."""
    domains: frozenset[str] = frozenset()
    """Of those that are able."""


class Workshop:
    def __init__(self, home: Home | None, sources: Sources, speller: Speller) -> None:
        self.has_home = home is not None
        self.home = home or Home()
        self.sources = sources
        self.graph = Graph()
        self.speller = speller
        self.language = speller.language
        self.walker = Walker(self.graph, self.speller)
        self.names = Names(self.home, self.graph, self.speller, _as_matched)
        self.warnings = self.names.warnings
        self.domains = Counter(entity.domain for entity in self.home.entities)
        self._delay = parse(self.language.templates.delay).expression
        self._lists: dict[object, int] = {}
        self._ends: dict[tuple[Ending, bool], State] = {}
        self._entity_lists: dict[object, NameList] = {}
        self._alike: dict[object, list[Entity]] = {}
        for entity in self.home.entities:
            self._alike.setdefault(abilities.profile(entity), []).append(entity)

    def lacks_names_for(self, block: Block, text: str) -> bool:
        """Spares parsing most of the templates that a small home can't use."""
        domains = block.data.requires_context.get("domain")
        return (
            (domains is not None and self.domains.keys().isdisjoint(domains))
            or ("{floor}" in text and not self.names.floors)
            or ("{area}" in text and not self.names.areas)
        )

    def fitting(self, block: Block, slots: set[str], offered: set[str]) -> Fit:
        """The entities that suit the context of a template, and which can do what it asks."""
        able: set[object] = set()
        unable: set[object] = set()
        for profile, (entity, *_) in self._alike.items():
            context = {"domain": entity.domain, "device_class": entity.device_class}
            if _allows(block.data, {key: one for key, one in context.items() if one}, offered):
                (able if abilities.can(entity, block.intent, slots) else unable).add(profile)
        domains = frozenset(self._alike[profile][0].domain for profile in able)
        return Fit(frozenset(able), frozenset(unable), domains)

    def entities(self, fit: Fit, which: str) -> NameList:
        """`which` names: "all", "unique", "shared", or "placed" after their area.

        Those that can't do as asked are decoys, or they would be taken for a neighbour that can.
        """
        if (fit, which) not in self._entity_lists:
            names = self.names.placed if which == "placed" else self.names.entities.values()
            wanted = [n for n in names if which != ("unique" if n.needs_area else "shared")]

            def having(profiles: frozenset[object]) -> list[Name]:
                ids = {id(entity) for profile in profiles for entity in self._alike[profile]}
                return [name for name in wanted if not ids.isdisjoint(map(id, name.entities))]

            able, unable = having(fit.able), having(fit.unable)
            self._entity_lists[fit, which] = self.names.list_of(able, unable)
        return self._entity_lists[fit, which]

    def values(
        self, listed: SlotList, block: Block, rules: Mapping[str, Sentence], offset: int = 0
    ) -> int:
        """The entries of a range, or of the values of a text list that suit the block."""
        if isinstance(listed, RangeSlotList):
            return self._numbers(listed, offset)
        assert isinstance(listed, TextSlotList)
        data, guard = block.data, block.origin is not Origin.BUILT_IN
        offered = context_keys(listed)
        key = (id(listed), offset, guard, id(data) if offered or data.expansion_rules else None)
        if key not in self._lists:
            self._lists[key] = self.graph.list_of(
                entry
                for value in listed.values
                if _allows(data, value.context or {}, offered)
                for entry in text_entries(value, rules, self.speller, offset, guard, self.warnings)
            )
        return self._lists[key]

    def _numbers(self, listed: RangeSlotList, offset: int = 0) -> int:
        key = (repr(replace(listed, name=None)), offset)
        if key not in self._lists:
            self._lists[key] = self.graph.range_of(range_entries(listed, self.speller, offset))
        return self._lists[key]

    def end(self, ending: Ending, delayable: bool) -> State:
        if (ending, delayable) not in self._ends:
            close = partial(manners.close, self.graph, manners=self.language.manners)
            end = close(ending)
            if delayable:
                end |= self.delay(close(ending._replace(delayed=True)))
            self._ends[ending, delayable] = end
        return self._ends[ending, delayable]

    def delay(self, after: State) -> State:
        """As "in ten minutes". Home Assistant lets any words go with it; here only commands do."""

        def call(reference: ListReference, target: State) -> State:
            entries = self._numbers(inline_range(reference))
            return self.graph.call(slot_of("delay", reference.slot_name), entries, target)

        return (
            self.walker.walk(self._delay, Scope({}, call, built_in=True), after)
            if after
            else NOWHERE
        )


def context_keys(listed: SlotList | None) -> set[str]:
    """The keys of context that the values of a list bring."""
    values = listed.values if isinstance(listed, TextSlotList) else ()
    return {key for value in values for key in value.context or ()}
