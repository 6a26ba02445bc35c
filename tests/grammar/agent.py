"""Matches text as Home Assistant's default agent does, with its own two matchers."""

from typing import NamedTuple

from gazetteer_matcher import GazetteerMatcher
from hassil import Intents, TextSlotList
from hassil.recognize import recognize_best
from hassil.util import merge_dict, remove_punctuation
from home_assistant_intents import get_intents

HERE = "where the satellite is"


class Match(NamedTuple):
    intent: str
    slots: dict
    response: str | None = None
    by_template: bool = True


def _values(rows):
    rows = [(remove_punctuation(text).strip(), out, context) for text, out, context in rows]
    return TextSlotList.from_tuples([row for row in rows if row[0]], allow_template=False)


def _context(entity):
    return {"domain": entity.domain} | (
        {"device_class": entity.device_class} if entity.device_class else {}
    )


class Agent:
    def __init__(self, home, *documents, language="en"):
        self._language = language
        merged = get_intents(language)
        for document in documents:
            merge_dict(merged, document)
        self._intents = Intents.from_dict(merged)
        self._lists = {
            "name": _values((n, n, _context(e)) for e in home.entities for n in e.names),
            "area": _values((n, area.names[0], {}) for area in home.areas for n in area.names),
            "floor": _values((n, floor.names[0], {}) for floor in home.floors for n in floor.names),
        }

        def spec(thing, **more):
            return {"name": thing.names[0], "aliases": list(thing.names[1:]), **more}

        self._home = {
            "floors": {floor.names[0]: spec(floor) for floor in home.floors},
            "areas": {area.names[0]: spec(area, floor=area.floor) for area in home.areas}
            | {HERE: {"name": "Xyzzy", "aliases": [], "floor": None}},
            "entities": {
                f"{entity.domain}.{index}": spec(entity, area=entity.area, **_context(entity))
                for index, entity in enumerate(home.entities)
            },
        }
        self._gazetteer = None

    def match(self, text):
        result = recognize_best(
            text,
            self._intents,
            slot_lists=self._lists,
            intent_context={"area": {"value": HERE, "text": HERE}},
            language=self._language,
            best_slot_name="name",
        )
        if result:
            slots = {name: entity.value for name, entity in result.entities.items()}
            return Match(result.intent.name, slots, result.response)
        if self._language != "en":
            return None  # the second matcher knows only English
        self._gazetteer = self._gazetteer or GazetteerMatcher(home=self._home)
        reading = self._gazetteer.interpret(text, context_area=HERE)
        if not reading.accepted or len(reading.frames) != 1:
            return None
        slots = dict(reading.frames[0].slots)
        if "name" in slots:
            slots["name"] = self._home["entities"][slots["name"]]["name"]
        return Match(reading.frames[0].intent, slots, by_template=False)
