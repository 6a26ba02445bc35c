"""Turns one template into part of the graph: which names it takes, and what it means."""

from functools import partial

from hassil.expression import ListReference
from hassil.intents import RangeSlotList, SlotList, TextSlotList, WildcardSlotList

from . import abilities, manners
from .graph import GUARDED, NOWHERE, WILDCARD, Call, Ending, State, Word, meaning_of, slot_of
from .lists import inline_range, value_text, wordings
from .names import HERE, NAME_COST, NameList
from .result import GrammarError, quoted
from .sources import Block, Origin
from .templates import Scope, contents_of, parse
from .workshop import Fit, Workshop, context_keys

_HOME_LISTS = ("name", "area", "floor")
_TARGET_SLOTS = (*_HOME_LISTS, "domain", "device_class")
_ORIGIN_COSTS = {Origin.ANSWER: 0, Origin.TRIGGER: 1, Origin.CUSTOM: 2, Origin.BUILT_IN: 3}
"""With the costs of names, these rank readings of the same words as Home Assistant does."""


class Command:
    def __init__(self, shop: Workshop, block: Block, text: str) -> None:
        self._shop = shop
        self._graph = shop.graph
        self._known = shop.language.templates
        self._block = block
        self._built_in = block.origin is Origin.BUILT_IN
        self._stands_alone = block.origin in (Origin.TRIGGER, Origin.ANSWER)
        """Home Assistant matches these without its rules and lists."""
        self._rules = {} if self._stands_alone else shop.sources.rules | block.data.expansion_rules
        self._expression = parse(self._known.mend(text) if self._built_in else text).expression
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
        self._offered = {key for listed in self._lists.values() for key in context_keys(listed)}
        from_name = {"domain", "device_class"} - self._offered
        self._fit = Fit()
        if "name" in self._of_home or self._free:
            self._fit = shop.fitting(block, self._slots, from_name)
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
            start = self._graph.only(start, lambda label: label[0] not in self._known.bad_starts)
            if self._block.intent == "HassMediaSearchAndPlay":
                start = self._without_vague_verbs(start)
        return self._with_own_words(start, end)

    def _find(self, reference: ListReference) -> SlotList | None:
        """None stands for one of the home's lists."""
        name = reference.list_name
        if reference.is_inline_range:
            return inline_range(reference)
        if self._stands_alone:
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
        if words <= self._known.articles:
            # A bare name turns a thing on, and is what is left of a half-heard "fan off".
            return True
        if "conversation_command" in self._free:
            return True  # see Workshop.delay
        first = getattr(self._expression, "items", [None])[0]
        if isinstance(first, ListReference) and first.slot_name in self._free:
            return True  # any speech could be its start, so no turn would end early
        domain = self._domain()
        return bool(self._free and domain) and domain not in self._fit.domains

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
        return Ending(cost, block.intent, meaning % 2**32, self._flags())

    def _flags(self) -> int:
        intent, domains, flags = self._block.intent, {self._domain() or ""}, 0
        if "name" in self._of_home:
            domains |= self._fit.domains
        if not self._built_in:
            domains |= self._given_domains()
            words = " ".join([intent, *self._contents.texts])
            flags = manners.guard_of(words, self._shop.language.manners)
            for name in self._given("name"):
                flags |= self._shop.names.flags(name)
        return flags | (GUARDED if abilities.is_guarded(intent, domains) else 0)

    def _given_domains(self) -> set[str]:
        """Those that the user's own slots and lists may pick out."""
        domains, classes = self._given("domain"), self._given("device_class")
        domains |= {e.domain for e in self._shop.home.entities if e.device_class in classes}
        for name in self._given("name"):
            # Home Assistant takes an entity's id for its name.
            domains |= self._shop.names.domains(name) or set(name.split(".")[:-1])
        return domains

    def _given(self, slot: str) -> set[str]:
        """The texts that the block or a list of values may put in a slot."""
        values = [self._block.data.slots.get(slot)]
        for reference in self._contents.lists:
            listed = self._lists[reference.list_name]
            if reference.slot_name == slot and isinstance(listed, TextSlotList):
                values += [v.value_out or wordings(v, self._rules) for v in listed.values]
        each = (one for value in values for one in (value if isinstance(value, list) else [value]))
        return {one for one in each if isinstance(one, str)}

    def _kinds_of_name(self) -> list[str]:
        """An area tells apart entities that share a name, and adds nothing to a unique name.

        An area before a name is one entry with it, so that no list is called straight after it.
        """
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
            if self._block.intent == "HassGetWeather" and shop.domains["weather"] == 1:
                slot = 0  # naming the only forecast changes nothing, so it isn't waited for
            return self._call_names(slot, shop.entities(self._fit, which), after)
        if which == "placed":
            return graph.only(after, lambda label: isinstance(label, Call))
        places = shop.names.areas if reference.list_name == "area" else shop.names.floors
        slot = 0 if which == "unique" else slot
        return self._call_names(slot, shop.names.list_of(places.values()), after)

    def _call_numbers(self, slot: int, entries: int, after: State, end: State) -> State:
        """A number needs a word beside it to mark it as one.

        Or "fan one" would be a rival of "fan on", and "volume four TV" of "volume for TV".
        """
        graph, articles = self._graph, self._known.articles
        last = graph.call(slot, entries, after & end)
        self._shop.walker.loose |= last
        words = graph.only(after - end, lambda w: isinstance(w, Word) and w[0] not in articles)
        return last | graph.call(slot, entries, words)

    def _call_names(self, slot: int, names: NameList, after: State) -> State:
        """Beside "Lamp 2", "lamp two off" is that lamp, and "lamp to fifty" is the other."""
        graph = self._graph
        if not (self._built_in and self._known.to and self._shop.names.seconds):
            return graph.call(slot, names.entries, after)
        to = Word(self._known.to, self._known.to)
        values = NOWHERE.union(*(state for label, state in graph.arcs(after) if label == to))
        values = graph.only(values, lambda label: label[0] not in ("on", "off"))
        after = graph.only(after, lambda label: label != to) | graph.arc(to, values)
        others = graph.call(slot, names.entries ^ names.seconds, after)
        return others | graph.call(slot, names.seconds, after - values)

    def _without_vague_verbs(self, start: State) -> State:
        """Or "pon" and anything that is no command would be a search for music."""
        graph, kept = self._graph, NOWHERE
        for label, after in graph.arcs(start):
            if label[0] in self._known.vague:
                after = graph.only(after, lambda label: label != Call(0, WILDCARD))
            kept |= graph.arc(label, after)
        return kept

    def _with_own_words(self, state: State, end: State) -> State:
        """Without the sentences that are empty or all wildcard, as any speech would be one."""
        graph = self._graph
        wildcards = graph.only(state, lambda label: label == Call(0, WILDCARD))
        return (state - end - wildcards).union(
            *(graph.arc(call, self._with_own_words(to, end)) for call, to in graph.arcs(wildcards))
        )
