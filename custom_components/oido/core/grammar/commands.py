"""Turns one template into part of the graph: which names it takes, and what it means."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from hassil.expression import ListReference, Sentence
from hassil.intents import IntentData, RangeSlotList, SlotList, TextSlotList, WildcardSlotList
from hassil.util import (
    check_excluded_context,
    check_required_context,
    normalize_text,
    remove_punctuation,
)

from . import abilities, manners
from .graph import GUARDED, NOWHERE, WILDCARD, Call, Ending, Graph, State, Word, meaning_of, slot_of
from .home import Entity, Home
from .lists import range_entries, text_entries, value_text
from .names import HERE, NAME_COST, Name, NameList, Names
from .result import GrammarError, quoted
from .sources import Block, Origin, Sources
from .spelling import Speller
from .templates import Scope, Walker, contents_of, parse

_HOME_LISTS = ("name", "area", "floor")
_TARGET_SLOTS = (*_HOME_LISTS, "domain", "device_class")
_ARTICLES = {"the", "my", "our"}
_HOURS = "{timer_hours:hours} hour[s]"
_MINUTES = "{timer_minutes:minutes} minute[s]"
_SECONDS = "{timer_seconds:seconds} second[s]"
_DELAY = (
    f"(in|after) ({_HOURS} [[and] {_MINUTES}] [[and] {_SECONDS}]"
    f"|{_MINUTES} [[and] {_SECONDS}]|{_SECONDS})"
)
_ORIGIN_COSTS = {Origin.ANSWER: 0, Origin.TRIGGER: 1, Origin.CUSTOM: 2, Origin.BUILT_IN: 3}
"""With the costs of names, these rank readings of the same words as Home Assistant does."""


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


class Workshop:
    """What the templates of one grammar share, with each list made once."""

    def __init__(self, home: Home | None, sources: Sources) -> None:
        self.has_home = home is not None
        self.home = home or Home()
        self.sources = sources
        self.graph = Graph()
        self.speller = Speller(self.home.pronunciations)
        self.walker = Walker(self.graph, self.speller)
        self.names = Names(self.home, self.graph, self.speller, _as_matched)
        self.warnings = self.names.warnings
        self.domains = {entity.domain for entity in self.home.entities}
        self._delay = parse(_DELAY).expression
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
            (domains is not None and self.domains.isdisjoint(domains))
            or ("{floor}" in text and not self.names.floors)
            or ("{area}" in text and not self.names.areas)
        )

    def able(self, block: Block, slots: set[str], offered: set[str]) -> frozenset[object]:
        """The profiles of the entities that a template with these slots may name."""

        def is_able(entity: Entity) -> bool:
            context = {"domain": entity.domain, "device_class": entity.device_class}
            known = {key: value for key, value in context.items() if value}
            allowed = _allows(block.data, known, offered)
            return allowed and abilities.can(entity, block.intent, slots)

        return frozenset(key for key, entities in self._alike.items() if is_able(entities[0]))

    def domains_of(self, profiles: frozenset[object]) -> set[str]:
        return {self._alike[profile][0].domain for profile in profiles}

    def entities(self, profiles: frozenset[object], which: str) -> NameList:
        """`which` names: "all", "unique", "shared", or "placed" after their area."""
        if (profiles, which) not in self._entity_lists:
            able = {id(entity) for profile in profiles for entity in self._alike[profile]}

            def wanted(name: Name) -> bool:
                unwanted = "unique" if name.needs_area else "shared"
                return which != unwanted and any(id(entity) in able for entity in name.entities)

            names = self.names.placed if which == "placed" else self.names.entities.values()
            self._entity_lists[profiles, which] = self.names.list_of(filter(wanted, names))
        return self._entity_lists[profiles, which]

    def values(
        self, listed: SlotList, block: Block, rules: Mapping[str, Sentence], offset: int = 0
    ) -> int:
        """The entries of a range, or of the values of a text list that suit the block."""
        if isinstance(listed, RangeSlotList):
            key: object = (*list(vars(listed).values())[1:], offset)
            if key not in self._lists:
                self._lists[key] = self.graph.list_of(range_entries(listed, offset))
            return self._lists[key]
        assert isinstance(listed, TextSlotList)
        data, guard = block.data, block.origin is not Origin.BUILT_IN
        offered = _offered(listed)
        key = (id(listed), offset, guard, id(data) if offered or data.expansion_rules else None)
        if key not in self._lists:
            self._lists[key] = self.graph.list_of(
                entry
                for value in listed.values
                if _allows(data, value.context or {}, offered)
                for entry in text_entries(value, rules, self.speller, offset, guard, self.warnings)
            )
        return self._lists[key]

    def end(self, ending: Ending, delayable: bool) -> State:
        if (ending, delayable) not in self._ends:
            end = manners.close(self.graph, ending)
            if delayable:
                end |= self.delay(manners.close(self.graph, ending._replace(delayed=True)))
            self._ends[ending, delayable] = end
        return self._ends[ending, delayable]

    def delay(self, after: State) -> State:
        """As "in ten minutes". Home Assistant lets any words go with it; here only commands do."""

        def call(reference: ListReference, target: State) -> State:
            listed = self.sources.lists[reference.list_name]
            entries = self.values(listed, Block("", IntentData([]), Origin.BUILT_IN), {})
            return self.graph.call(slot_of("delay", reference.slot_name), entries, target)

        return self.walker.walk(self._delay, Scope({}, call), after) if after else NOWHERE


def _offered(listed: SlotList | None) -> set[str]:
    """The keys of context that the values of a list bring."""
    values = listed.values if isinstance(listed, TextSlotList) else ()
    return {key for value in values for key in value.context or ()}


class Command:
    def __init__(self, shop: Workshop, block: Block, text: str) -> None:
        self._shop = shop
        self._graph = shop.graph
        self._block = block
        self._built_in = block.origin is Origin.BUILT_IN
        self._rules = shop.sources.rules | block.data.expansion_rules
        self._expression = parse(text).expression
        self._contents = contents_of(self._expression, self._rules)
        references = self._contents.lists
        self._lists = {reference.list_name: self._find(reference) for reference in references}
        self._of_home = [name for name, listed in self._lists.items() if listed is None]
        """In the order in which they are said."""
        self._free = {
            reference.slot_name
            for reference in references
            if isinstance(self._lists[reference.list_name], WildcardSlotList)
        }
        self._slots = {reference.slot_name for reference in references} | set(block.data.slots)
        self._values = sorted(self._slots - self._free - set(_TARGET_SLOTS))
        self._offered = {key for listed in self._lists.values() for key in _offered(listed)}
        from_name = {"domain", "device_class"} - self._offered
        self._able: frozenset[object] = frozenset()
        if "name" in self._of_home or self._free:
            self._able = shop.able(block, self._slots, from_name)
        if "name" in self._of_home:
            self._offered |= from_name
        self.delayable = self._built_in and block.intent in abilities.DELAYABLE

    def build(self) -> State:
        """The state from which its sentences start, or nowhere if none can be said."""
        if self._block.data.requires_context.keys() - self._offered - {"area"}:
            return NOWHERE
        if self._built_in and self._is_unfit():
            return NOWHERE
        end = self._shop.end(self._ending(), self.delayable)
        start = NOWHERE
        for which in self._kinds_of_name():
            scope = Scope(self._rules, partial(self._call, which, end), self._built_in)
            start |= self._shop.walker.walk(self._expression, scope, end)
        if self._block.origin is Origin.ANSWER:
            return start - end
        if self._built_in:
            # "Our lights on" sounds like the question "are lights on".
            start = self._graph.only(start, lambda label: label[0] != "our")
        return self._with_own_words(start, end)

    def _find(self, reference: ListReference) -> SlotList | None:
        """None stands for one of the home's lists."""
        name = reference.list_name
        if bounds := reference.get_inline_range():
            if bounds[0] > bounds[1] or not bounds[2]:
                raise GrammarError(f"the range {quoted(name)} is empty")
            return RangeSlotList(None, *bounds)
        if self._block.origin in (Origin.TRIGGER, Origin.ANSWER):
            return WildcardSlotList(name)
        if name in self._block.data.slot_lists:
            return self._block.data.slot_lists[name]
        if name in _HOME_LISTS and self._shop.has_home:
            return None
        if name not in self._shop.sources.lists:
            cure = "give a home as well" if name in _HOME_LISTS else "add it under `lists:`"
            raise GrammarError(f"there is no list {quoted(name)}; {cure}")
        return self._shop.sources.lists[name]

    def _is_unfit(self) -> bool:
        """Whether this is one of Home Assistant's templates that do harm when spoken."""
        words = {word for text in self._contents.texts for word in text.split()}
        if words <= _ARTICLES:
            # A bare name turns a thing on, and is what is left of a half-heard "fan off".
            return True
        if "conversation_command" in self._free:
            return True  # see Workshop.delay
        first = getattr(self._expression, "items", [None])[0]
        if isinstance(first, ListReference) and first.slot_name in self._free:
            return True  # any speech could be its start, so no turn would end early
        domain = self._domain()
        return bool(self._free and domain) and domain not in self._shop.domains_of(self._able)

    def _domain(self) -> str | None:
        """The one that a sentence without a name acts on."""
        if "name" in self._slots - self._free:
            return None
        fixed = self._block.data.slots.get("domain")
        return str(fixed) if fixed else abilities.implied_domain(self._block.intent)

    def _multiplier(self, slot: str) -> int:
        """Values of Home Assistant's intents go by their rank, and the ending says what they are.

        One call then serves "five hours", "five minutes" and "five seconds".
        """
        if slot == "name":
            return 1
        if slot in self._values and self._block.intent in self._shop.sources.built_in:
            return slot_of(self._values.index(slot))
        return slot_of(slot)

    def _fixed(self, slot: str) -> int:
        """The meaning of the value that the block gives a slot."""
        if slot not in self._block.data.slots or slot in self._of_home:
            return 0
        value = value_text(self._block.data.slots[slot])
        return self._shop.names.meaning(slot, value) or meaning_of(value)

    def _ending(self) -> Ending:
        block, data = self._block, self._block.data
        signature: list[object] = [block.intent, sorted(self._free)]
        if block.intent in self._shop.sources.built_in:
            signature.append(self._values)
        if block.intent in ("HassGetState", "HassRespond"):
            signature.append(data.response)  # "are any ..." and "are all ..." differ in no slot
        meaning = meaning_of(*signature)
        meaning += sum(self._multiplier(s) * self._fixed(s) for s in data.slots if s != "domain")
        if domain := self._domain():
            meaning += slot_of("domain") * meaning_of(domain)
        here = "area" in data.requires_context and "area" not in self._slots
        meaning += HERE * here

        cost = _ORIGIN_COSTS[block.origin] + len(self._free)
        if self._built_in and "name" not in self._of_home:
            cost += NAME_COST + 1 + (not here)

        domains = {domain or "", *self._shop.names.domains(str(data.slots.get("name", "")))}
        if "name" in self._of_home:
            domains |= self._shop.domains_of(self._able)
        flags = GUARDED if abilities.is_guarded(block.intent, domains) else 0
        if not self._built_in:
            flags |= manners.guard_of(" ".join([block.intent, *self._contents.texts]))
        return Ending(cost, block.intent, meaning % 2**32, flags)

    def _kinds_of_name(self) -> list[str]:
        """An area tells apart entities that share a name, and adds nothing to a unique name."""
        located = "name" in self._of_home and len(self._of_home) > 1
        if not (self._built_in and located) or self._block.intent == "HassVacuumCleanArea":
            return ["all"]
        return ["unique", "shared"] if self._of_home[0] == "name" else ["placed"]

    def _call(self, which: str, end: State, reference: ListReference, after: State) -> State:
        graph, shop = self._graph, self._shop
        listed, slot = self._lists[reference.list_name], self._multiplier(reference.slot_name)
        if isinstance(listed, WildcardSlotList):
            return graph.arc(Call(0, WILDCARD), after)
        if listed is not None:
            default = self._fixed(reference.slot_name)  # in the ending; a value said replaces it
            entries = shop.values(listed, self._block, self._rules, default)
            if self._built_in and isinstance(listed, RangeSlotList):
                return self._call_numbers(slot, entries, after, end)
            return graph.call(slot, entries, after)
        if reference.list_name == "name":
            return self._call_names(slot, shop.entities(self._able, which), after)
        if which == "placed":
            return graph.only(after, lambda label: isinstance(label, Call))
        places = shop.names.areas if reference.list_name == "area" else shop.names.floors
        slot = 0 if which == "unique" else slot
        return self._call_names(slot, shop.names.list_of(places.values()), after)

    def _call_numbers(self, slot: int, entries: int, after: State, end: State) -> State:
        """A number needs a word beside it to mark it as one.

        Or "fan one" would be a rival of "fan on", and "volume four TV" of "volume for TV".
        """
        graph = self._graph
        last = graph.call(slot, entries, after & end)
        self._shop.walker.loose |= last
        words = graph.only(after - end, lambda w: isinstance(w, Word) and w[0] not in _ARTICLES)
        return last | graph.call(slot, entries, words)

    def _call_names(self, slot: int, names: NameList, after: State) -> State:
        """Beside "Lamp 2", "lamp two off" is that lamp, and "lamp to fifty" is the other."""
        graph, to = self._graph, Word("to", "to")
        if not (self._built_in and self._shop.names.seconds):
            return graph.call(slot, names.entries, after)
        values = NOWHERE.union(*(state for label, state in graph.arcs(after) if label == to))
        values = graph.only(values, lambda label: label[0] not in ("on", "off"))
        after = graph.only(after, lambda label: label != to) | graph.arc(to, values)
        others = graph.call(slot, names.entries ^ names.seconds, after)
        return others | graph.call(slot, names.seconds, after - values)

    def _with_own_words(self, state: State, end: State) -> State:
        """Without the sentences that are empty or all wildcard, as any speech would be one."""
        graph = self._graph
        wildcards = graph.only(state, lambda label: label == Call(0, WILDCARD))
        return (state - end - wildcards).union(
            *(graph.arc(call, self._with_own_words(to, end)) for call, to in graph.arcs(wildcards))
        )
