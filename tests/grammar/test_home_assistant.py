"""The grammar and Home Assistant's matcher agree, on sentences drawn at random from each."""

import csv
import random
from collections import defaultdict
from dataclasses import replace
from functools import cache

import pytest
from hassil import Intents, RangeSlotList, TextSlotList
from hassil.expression import Alternative, ListReference, Permutation, RuleReference, TextChunk
from home_assistant_intents import get_intents

from oido.graph import Graph
from oido.home import grammar_from_files, read_home
from oido.homes import generate_home
from tests.grammar.agent import HERE, Agent
from tests.grammar.homes import HOUSE, UNITS, entity, graph_of, heard
from tests.speech import RECORDINGS, needs_recordings

FREE_WORDS = "oat milk"


@cache
def plain_house():
    return graph_of(HOUSE)


@cache
def agent():
    return Agent(HOUSE)


def targets(home, slots):
    """The entities that slots pick out, or the slots themselves where that isn't known."""
    place = {key: slots.pop(key) for key in ("area", "floor") if key in slots}
    if slots.get("name", FREE_WORDS) == FREE_WORDS:
        return frozenset(place.items())
    name = slots.pop("name")
    named = [entity for entity in home.entities if name in entity.names]
    # With a place, Home Assistant tries "garage door" as a kind of cover there before the name.
    is_unique = len(named) == 1 and not (place and name == "Garage Door")
    return named[0].names if is_unique else (name, *place.items())


def resolution(home, match):
    slots = {key: float(v) if isinstance(v, int) else v for key, v in match.slots.items()}
    if match.intent == "HassGetWeather":
        slots.clear()  # the house has one forecast
    area = slots.get("area") if match.intent == "HassVacuumCleanArea" else None
    question = match.response if match.intent in ("HassGetState", "HassRespond") else None
    return match.intent, targets(home, slots), area, frozenset(slots.items()), question


def draw(graph, count):
    rng = random.Random(0)
    texts = {graph.sample(rng, lambda _: FREE_WORDS).text for _ in range(count)}
    return [graph.command(text) for text in sorted(texts)]


def is_a_plural(home, resolutions):
    """Whether these are an entity, and the area in which it is the only one of its kind."""
    entities = [e for e in home.entities if e.names in {r[1] for r in resolutions}]
    if len(entities) != 1 or len({r[0] for r in resolutions}) != 1:
        return False
    (one,) = entities
    kin = [e for e in home.entities if (e.domain, e.area) == (one.domain, one.area)]
    allowed = {one.names, frozenset({("area", one.area)}), frozenset({("area", HERE)})}
    return kin == [one] and {r[1] for r in resolutions} <= allowed


def test_a_meaning_is_one_intent_target_and_value_in_home_assistant():
    resolutions, meanings, intents = defaultdict(dict), defaultdict(dict), set()
    for command in draw(plain_house(), 1200):
        match = agent().match(command.text)
        assert match, command.text
        intents.add(match.intent)
        if inner := match.slots.get("conversation_command"):
            assert agent().match(inner), command.text
            continue
        resolutions[command.meaning][resolution(HOUSE, match)] = command.text
        meanings[resolution(HOUSE, match)][command.meaning] = command.text
    assert len(intents) >= 36
    assert [r for r in resolutions.values() if len(r) > 1 and not is_a_plural(HOUSE, r)] == []
    assert [texts for texts in meanings.values() if len(texts) > 1] == []


def test_a_large_home_resolves_to_the_name_that_was_written():
    home = generate_home(200)
    graph, large_agent, named = graph_of(home), Agent(home), 0
    for command in draw(graph, 400):
        match = large_agent.match(command.text)
        assert match, command.text
        if match.slots.get("name", FREE_WORDS) != FREE_WORDS:
            assert match.slots["name"].lower() in command.text.lower()
            named += 1
    assert named > 50


def test_no_two_sentences_with_different_meanings_sound_the_same():
    """The engine would refuse both. Readings of the very same words are no rivals."""
    graph, rng = plain_house(), random.Random(1)
    for _ in range(1500):
        best, *others = graph.parse(graph.sample(rng).spoken) or [None]
        for other in others:
            if other.meaning != best.meaning and other.wildcard_words == best.wildcard_words:
                assert other.spoken == best.spoken


def typed(expression, intents, lists, rng):
    """A random text that a template matches."""
    if isinstance(expression, TextChunk):
        return expression.text
    if isinstance(expression, RuleReference):
        return typed(intents.expansion_rules[expression.rule_name].expression, intents, lists, rng)
    if isinstance(expression, ListReference):
        listed = lists.get(expression.list_name) or intents.slot_lists[expression.list_name]
        if isinstance(listed, str):
            return listed
        if isinstance(listed, RangeSlotList):
            return str(rng.choice(list(listed.get_numbers())))
        if isinstance(listed, TextSlotList):
            return typed(rng.choice(listed.values).text_in, intents, lists, rng)
        return "turn off the lights" if expression.list_name == "timer_command" else FREE_WORDS
    items = expression.items
    if isinstance(expression, Alternative):
        items = [rng.choice(items)]
    elif isinstance(expression, Permutation):
        items = rng.sample(items, len(items))
    return "".join(typed(item, intents, lists, rng) for item in items)


def test_every_template_can_be_said():
    intents, rng, unsaid = Intents.from_dict(get_intents("en")), random.Random(0), []
    domains = {
        domain
        for intent in intents.intents.values()
        for data in intent.data
        for domain in data.requires_context.get("domain", ())
    }
    names = {domain: f"Big {domain.replace('_', ' ')} thing" for domain in domains}
    entities = tuple(entity(name, domain, "Kitchen") for domain, name in names.items())
    graph = graph_of(replace(HOUSE, entities=entities))
    for intent in intents.intents.values():
        for data in intent.data:
            domain = rng.choice(data.requires_context.get("domain", ["light"]))
            lists = {"name": names[domain], "area": "Kitchen", "floor": "Upstairs"}
            for sentence in data.sentences:
                texts = (typed(sentence.expression, intents, lists, rng) for _ in range(12))
                if not any(graph.command(text) for text in texts):
                    unsaid.append(sentence.text)
    assert unsaid == ["{timer_name:name} timer status", "[<the>] {name}"]


@pytest.mark.parametrize(
    ("spoken", "intent", "slots"),
    [
        ("turn off the study light", "HassTurnOff", {"name": "Study Light"}),
        ("turn off the study lights", "HassTurnOff", {"area": "Study", "domain": "light"}),
        ("pantry light on", "HassTurnOn", {"name": "Pantry Light"}),
        ("could you switch the fan off please", "HassTurnOff", {"area": HERE, "domain": "fan"}),
        ("okay nabu turn on the kettle", "HassTurnOn", {"name": "Kettle"}),
        ("turn on the loft spots", "HassTurnOn", {"name": "Spots", "area": "Loft"}),
        ("turn on all the lights", "HassTurnOn", {"area": HERE, "domain": "light"}),
        (
            "set the porch lamp brightness to twelve percent",
            "HassLightSet",
            {"name": "Porch Lamp", "brightness": 12},
        ),
        (
            "dim the desk lamp to a hundred percent",
            "HassLightSet",
            {"name": "Desk Lamp", "brightness": 100},
        ),
        (
            "set the porch lamp color temperature to twenty seven hundred kelvin",
            "HassLightSet",
            {"name": "Porch Lamp", "temperature": 2700},
        ),
        (
            "set the lounge lights to green",
            "HassLightSet",
            {"area": "Living Room", "domain": "light", "color": "green"},
        ),
        (
            "are the loft lights on",
            "HassGetState",
            {"area": "Loft", "domain": "light", "state": "on"},
        ),
        (
            "set the thermostat to twenty one point five degrees",
            "HassClimateSetTemperature",
            {"name": "Thermostat", "temperature": 21.5},
        ),
        (
            "set the thermostat to twenty one and a half degrees",
            "HassClimateSetTemperature",
            {"name": "Thermostat", "temperature": 21.5},
        ),
        ("set a timer for thirty seven minutes", "HassStartTimer", {"minutes": 37}),
        ("set a timer for a hundred and ten minutes", "HassStartTimer", {"minutes": 110}),
        ("set a timer for half an hour", "HassStartTimer", {"minutes": 30}),
        ("set a timer for an hour", "HassStartTimer", {"hours": 1}),
        ("start a nine minute pasta timer", "HassStartTimer", {"minutes": 9, "name": "pasta"}),
        ("set a pasta timer for nine minutes", "HassStartTimer", {"minutes": 9, "name": "pasta"}),
        (
            "turn off the kettle in five minutes",
            "HassStartTimer",
            {"minutes": 5, "conversation_command": "turn off the Kettle"},
        ),
        (
            "in one hour lock the side door",
            "HassStartTimer",
            {"hours": 1, "conversation_command": "lock the Side Door"},
        ),
        ("add oat milk to my shopping list", "HassShoppingListAddItem", {"item": "oat milk"}),
        (
            "add turn off the lights to my chores list",
            "HassListAddItem",
            {"item": "turn off the lights", "name": "Chores"},
        ),
    ],
)
def test_what_is_said_resolves(spoken, intent, slots):
    assert agent().match(heard(plain_house(), spoken).text)[:2] == (intent, slots)


@needs_recordings
def test_the_satellite_sentences_are_written_as_their_manifest_has_them():
    folder = RECORDINGS / "satellite"
    graph = Graph(grammar_from_files(folder / "home.yaml", [], UNITS).data, UNITS)
    satellite_agent = Agent(read_home(folder / "home.yaml"))
    with (folder / "manifest.tsv").open() as file:
        texts = [row["text"] for row in csv.DictReader(file, delimiter="\t") if row["text"]]
    assert [graph.command(text.lower()).text for text in texts] == texts
    assert all(map(satellite_agent.match, texts))
