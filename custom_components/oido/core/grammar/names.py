"""A home's names as list entries: how each is said, how it is written, and what it means."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, combinations

from ..lexicon import Sound
from . import manners
from .graph import Ending, Entry, Graph, meaning_of, slot_of, words_of
from .home import Entity, Home
from .language import Form, fold
from .result import GrammarError, GrammarWarning, Problem, quoted
from .spelling import Speller

MAX_NAMES = 10_000
NAME_COST = 3
"""The most that a name costs. Home Assistant prefers the longest, and so the costs do too."""

HERE = meaning_of("the satellite's area")
_TWO = ("T", "UW")
_RUN_BY_NAME = {"script", "scene", "button", "input_button", "switch", "input_boolean"}


def term(slot: str, value: str) -> int:
    """What a slot with this value adds to a meaning."""
    return slot_of(slot) * meaning_of(value)


def _key(name: str) -> str:
    return " ".join(name.casefold().split())


@dataclass(eq=False)
class Name:
    """One spelling. Home Assistant can't tell apart the entities that share it."""

    text: str
    forms: list[Form]
    sounds: list[Sound]
    """Of each form."""
    generic: bool = False
    """Whether it is only the word for its kind, as "lamp" is."""
    meaning: int = 0
    flags: int = 0
    entities: list[Entity] = field(default_factory=list)
    alone: "Name | None" = None
    """The entity's own name, if this is one with an area before it."""

    @property
    def needs_area(self) -> bool:
        """Whether an area said with it can change the target, as it does for "lamp"."""
        return len(self.entities) > 1 or self.generic

    @property
    def cost(self) -> int:
        return self.alone.cost if self.alone else max(0, NAME_COST + 1 - len(self.forms[0]))


@dataclass(frozen=True)
class NameList:
    entries: int
    seconds: int
    """Those that sound like another name and "to": "Lamp 2", if there is also a "Lamp"."""


class Names:
    """`as_matched` gives a name as it must be written for Home Assistant to find it.

    Names are taken in sorted order, so that the same home always compiles to the same bytes.
    """

    def __init__(
        self, home: Home, graph: Graph, speller: Speller, as_matched: Callable[[str], str]
    ) -> None:
        count = sum(len(thing.names) for thing in home.things)
        if count > MAX_NAMES:
            raise GrammarError(
                f"the home has {count:,} names and aliases, and the limit is {MAX_NAMES:,}; "
                "expose fewer entities"
            )
        self.warnings: list[GrammarWarning] = []
        self._graph = graph
        self._speller = speller
        self._known = speller.language.templates
        self._as_matched = as_matched
        self._lists: dict[object, NameList] = {}
        self.areas = self._places([area.names for area in home.areas])
        self._folded_areas = {fold(key): name.meaning for key, name in self.areas.items()}
        self.floors = self._places([floor.names for floor in home.floors])
        self.entities: dict[str, Name] = {}
        self._add_entities(
            sorted(home.entities, key=lambda e: (sorted(e.names), e.domain, e.area or ""))
        )
        self.placed = self._place_entities()
        self._spelled = [*self.entities.values(), *self.areas.values(), *self.floors.values()]
        sounds = {sound for name in self._spelled for sound in name.sounds}
        self.seconds = {(*sound, *_TWO) for sound in sounds} & sounds
        for names in (self.entities, self.areas, self.floors):
            self._warn_of_likeness(names.values())

    def everything(self) -> int:
        """A list of every name, for free text. A model that spells writes names by itself."""
        if self._speller.spells:
            return 0
        entries: dict[Form, Entry] = {}
        for name in self._spelled:
            for form in name.forms:
                entries.setdefault(form, self._entry(name, form))
        return self._graph.list_of(entries.values())

    def list_of(self, names: Iterable[Name], decoys: Iterable[Name] = ()) -> NameList:
        """A sound goes to the name that is usually said so. If that is two of them, to neither."""
        key = names, decoys = tuple(names), tuple(decoys)
        if key not in self._lists:
            claims: dict[Sound, list[tuple[bool, Name, Form]]] = defaultdict(list)
            for name in names:
                for form, sound in zip(name.forms, name.sounds, strict=True):
                    claims[sound].append((sound != name.sounds[0], name, form))
            entries = {
                sound: [manners.decoy(form)]
                for name in decoys
                for form, sound in zip(name.forms, name.sounds, strict=True)
            }
            for sound, claimants in claims.items():
                unusual, name, form = min(claimants, key=lambda claim: claim[0])
                clash = any(c[0] == unusual and c[1].meaning != name.meaning for c in claimants)
                # A model that spells tells apart forms that sound the same, such as "tv" and "t v".
                alike = [c[2] for c in claimants if clash or c[1] is name]
                entries[sound] = [
                    manners.decoy(each) if clash else self._entry(name, each)
                    for each in (alike if self._speller.spells else [form])
                ]
            self._lists[key] = NameList(
                self._graph.list_of(chain(*entries.values())),
                self._graph.list_of(chain(*(entries[s] for s in entries if s in self.seconds))),
            )
        return self._lists[key]

    def meaning(self, slot: str, text: str) -> int | None:
        """Of a name that a custom sentence gives as a slot's value."""
        known = {"name": self.entities, "area": self.areas, "floor": self.floors}.get(slot, {})
        return known[_key(text)].meaning if _key(text) in known else None

    def domains(self, text: str) -> set[str]:
        name = self.entities.get(_key(text))
        return {entity.domain for entity in name.entities} if name else set()

    def flags(self, text: str) -> int:
        name = self.entities.get(_key(text))
        return name.flags if name else 0

    @staticmethod
    def _entry(name: Name, form: Form) -> Entry:
        return Entry(words_of(form), Ending(name.cost, "", name.meaning, name.flags, name.text))

    def _warn(self, kind: Problem, subjects: tuple[str, ...], message: str) -> None:
        self.warnings.append(GrammarWarning(kind, subjects, message.format(*map(quoted, subjects))))

    def _spell(self, text: str) -> Name | None:
        if fault := self._speller.fault(text):
            cure = "give it an alias or a pronunciation"
            self._warn(Problem.UNSAYABLE, (text,), f"{{}} is left out, as {fault}; {cure}")
            return None
        forms = [form for form in self._speller.forms(text) if form]
        for word in forms[0]:
            if self._speller.is_guess(word):
                message = "the sound of {} is a guess; if it is misheard, give a pronunciation"
                self._warn(Problem.GUESSED, (word,), message)
        sounds = list(map(self._speller.sound_of, forms))
        return Name(self._as_matched(text), forms, sounds, self._is_generic(text))

    def _is_generic(self, text: str) -> bool:
        return bool(self._known.kind.fullmatch(fold(_key(text))))

    def _places(self, places: Sequence[tuple[str, ...]]) -> dict[str, Name]:
        names: dict[str, Name] = {}
        for texts in sorted(places, key=lambda texts: texts[:1]):
            for text in sorted(texts):
                if _key(text) not in names and (name := self._spell(text)):
                    name.meaning = meaning_of(_key(texts[0]))
                    names[_key(text)] = name
        return names

    def _add_entities(self, entities: Sequence[Entity]) -> None:
        meanings = dict(zip(map(id, entities), self._meanings(entities), strict=True))
        for entity in entities:
            for key, text in {_key(text): text for text in sorted(entity.names)}.items():
                if name := self.entities.get(key) or self._spell(text):
                    self.entities[key] = name
                    name.entities.append(entity)
                    if entity.domain in _RUN_BY_NAME:
                        name.flags = manners.guard_of(text, self._speller.language.manners)

        for key, name in self.entities.items():
            name.meaning = meanings[id(name.entities[0])]
            if len(name.entities) > 1:
                name.meaning = meaning_of("name", key)
            if len({(self._area(e), e.domain) for e in name.entities}) < len(name.entities):
                message = "several entities are called {}; give each an alias, or its own area"
                self._warn(Problem.SOUND_ALIKE, (name.text,), message)

    def _place_entities(self) -> list[Name]:
        """Each name after each name of its area, unless it starts with that already."""
        names_of: dict[int | None, list[Name]] = defaultdict(list)
        for area in self.areas.values():
            names_of[area.meaning].append(area)
        return [
            Name(
                f"{area.text} {name.text}",
                [(*first, *second) for first in area.forms[:2] for second in name.forms],
                [(*first, *second) for first in area.sounds[:2] for second in name.sounds],
                False,
                name.meaning + slot_of("area") * area.meaning * name.needs_area,
                name.flags,
                [entity],
                name,
            )
            for name in self.entities.values()
            for entity in name.entities
            for area in names_of[self.meaning("area", entity.area or "")]
            if name.sounds[0][: len(area.sounds[0])] != area.sounds[0]
        ]

    def _meanings(self, entities: Sequence[Entity]) -> list[int]:
        """An entity that is all there is of its kind means the same as the plural does.

        Otherwise "the kitchen lights" would be a rival of "the Kitchen Light", and "the garage
        doors" of "the Garage Door", and they sound too alike for either to be accepted.
        """
        found = [(self._kind(entity), self._area(entity)) for entity in entities]
        in_area, in_home = Counter(found), Counter(kind for kind, _ in found)
        meanings = []
        for index, (entity, (kind, area)) in enumerate(zip(entities, found, strict=True)):
            if kind and in_home[kind] == 1 and any(map(self._is_generic, entity.names)):
                meanings.append(kind + HERE)
            elif kind and area and in_area[kind, area] == 1:
                meanings.append(kind + slot_of("area") * area)
            else:
                meanings.append(meaning_of("entity", index))
        return meanings

    def _kind(self, entity: Entity) -> int:
        """The meaning of the slots that pick out entities like this one, or 0 if none do."""
        if entity.domain in ("light", "fan", "media_player", "climate"):
            return term("domain", entity.domain)
        if entity.domain != "cover":
            return 0
        found = (self._known.kind.search(fold(_key(text))) for text in entity.names)
        called = (self._known.kinds[match[1]] for match in found if match)
        device_class = entity.device_class or next(called, None)
        return term("domain", "cover") + term("device_class", device_class) if device_class else 0

    def _area(self, entity: Entity) -> int | None:
        """The meaning of its area, or else of the one that it is named after."""
        if entity.area:
            return self.meaning("area", entity.area)
        named = (self._known.kind.sub("", fold(_key(text))) for text in entity.names)
        return next(filter(None, map(self._folded_areas.get, named)), None)

    def _warn_of_likeness(self, names: Iterable[Name]) -> None:
        """Of names that sound the same, or differ in one phoneme and serve the same commands."""
        alike: dict[tuple[object, ...], dict[int, Name]] = defaultdict(dict)
        for name in names:
            sound = name.sounds[0]
            alike[(sound,)].setdefault(name.meaning, name)
            for domain in dict.fromkeys(entity.domain for entity in name.entities) or [""]:
                for index in range(len(sound)):
                    alike[domain, sound[:index], sound[index + 1 :]].setdefault(name.meaning, name)
        for group in alike.values():
            for one, other in combinations(list(group.values())[:4], 2):
                how = "the same" if one.sounds[0] == other.sounds[0] else "alike"
                message = f"{{}} and {{}} sound {how}; give one of them an alias"
                self._warn(Problem.SOUND_ALIKE, (one.text, other.text), message)
