"""The grammar and Home Assistant's matcher agree, on sentences drawn at random from each."""

import random
from functools import cache

import pytest

from oido.evaluation.manifest import read_rows
from oido.graph import Graph
from oido.home import grammar_from_files, read_home
from oido.homes import generate_home
from tests.grammar.agent import HERE, Agent
from tests.grammar.homes import HOUSE, UNITS, graph_of, heard
from tests.grammar.sampling import FREE_WORDS, disagreements, draw, unsaid_templates
from tests.speech import RECORDINGS, needs_recordings


@cache
def plain_house():
    return graph_of(HOUSE)


@cache
def agent():
    return Agent(HOUSE)


def test_a_meaning_is_one_intent_target_and_value_in_home_assistant():
    intents, texts = disagreements(HOUSE, plain_house(), agent(), 1200)
    assert len(intents) >= 36
    assert texts == []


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


def test_every_template_can_be_said():
    unsaid = unsaid_templates(HOUSE, "turn off the lights")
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
    texts = [row["text"] for row in read_rows(folder / "manifest.tsv") if row["text"]]
    assert [graph.command(text.lower()).text for text in texts] == texts
    assert all(map(satellite_agent.match, texts))
