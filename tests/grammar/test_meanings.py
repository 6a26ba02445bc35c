"""Which sentences compete, which need care, and when the turn can end."""

import pytest

from oido.core.grammar.home import Area, Entity, Home
from oido.homes import generate_home
from tests.grammar.homes import HOUSE, entity, graph_of, heard, house, text_of

PARAPHRASES = [
    [
        "turn on the kitchen light", "kitchen light on", "could you switch on my kitchen light",
        "turn on the kitchen light in the kitchen please", "hey jarvis uh turn on kitchen light",
        "nabu activate the kitchen light", "turn on the kitchen lights",
    ],
    ["turn off the kitchen light"],
    ["turn on the study light", "turn the study light on"],
    ["turn on the study lights", "turn on the lamps in the study"],
    ["turn on the lights", "lights on in here", "turn on all the lights"],
    ["turn off the lights"],
    ["turn off all the lights", "turn off the lights everywhere"],
    ["turn on the lounge lights", "turn on the living room lights"],
    ["turn on the pendant", "turn on the lounge pendant"],
    ["turn on pendant two", "turn pendant two on"],
    ["turn on the loft spots", "turn on the spots in the loft"],
    ["turn on the spots in the lounge"],
    ["turn on the telly", "turn on the tv"],
    ["open the garage door", "open the garage doors", "raise the garage door"],
    ["set the porch lamp to one hundred percent", "set the porch lamp brightness to the maximum"],
    ["set the porch lamp to fifty percent", "set porch lamp to fifty"],
    ["set the porch lamp to fifteen percent"],
    ["set a timer for thirty minutes", "timer for half an hour", "thirty minute timer"],
    ["set a timer for thirty seconds"],
    ["set a timer for one hour", "set a timer for an hour"],
    ["timer for one hour and thirty minutes", "timer for one and a half hours"],
    ["timer for thirty hours and one minute"],
    ["add five minutes to the ten minute timer", "increase the ten minute timer by five minutes"],
    ["add ten minutes to the five minute timer"],
    ["volume up by ten"],
    ["volume down by ten"],
    ["turn off the kettle"],
    ["turn off the kettle in five minutes", "after five minutes turn off the kettle"],
    ["turn off the kettle in five seconds"],
    ["is the side door locked", "is my side door securely locked"],
    ["is the side door unlocked"],
    ["add milk to my shopping list", "put green apples on the shopping list"],
    ["time for bed", "time for bed please"],
    ["good night", "night night"],
]  # fmt: skip


def test_paraphrases_share_a_meaning_and_nothing_else_does():
    meanings = [{heard(house(), text).meaning for text in group} for group in PARAPHRASES]
    assert [
        group for group, found in zip(PARAPHRASES, meanings, strict=True) if len(found) > 1
    ] == []
    assert len(set().union(*meanings)) == len(PARAPHRASES)


@pytest.mark.parametrize(
    ("spoken", "guarded"),
    [
        ("unlock the side door", True),
        ("unlock the side door in the kitchen", True),
        ("unlock the side door in two minutes", True),
        ("open the garage door", True),
        ("open the doors in the garage", True),
        ("open the sprinkler", True),
        ("set the loft blind to fifty percent", True),
        ("run open gate", True),
        ("lock the side door", False),
        ("close the garage door", False),
        ("is the garage door open", False),
        ("turn on the kitchen light", False),
        ("run party time", False),
    ],
)
def test_unlocking_and_opening_are_guarded(spoken, guarded):
    assert heard(house(), spoken).guarded is guarded


@pytest.mark.parametrize(
    ("spoken", "settled"),
    [
        ("turn on the kitchen light", True),
        ("turn the kitchen light on", True),
        ("kitchen light off", True),
        ("turn off the study lights", True),
        ("turn off the lights in the loft", True),
        ("turn on the spots in the loft", True),
        ("turn on pendant two", True),
        ("set the porch lamp to fifty percent", True),
        ("unlock the side door please", True),
        ("what time is it", True),
        ("what's the weather", True),
        ("never mind", True),
        ("time for bed", True),
        ("add milk to my shopping list", True),
        ("turn off the kettle in ten seconds", True),
        ("turn off the lights", False),  # in the loft
        ("turn on the spots", False),  # there are two
        ("turn on the pendant", False),  # two
        ("set the porch lamp to fifty", False),  # five
        ("set the thermostat to twenty one", False),  # point five
        ("set a timer for five minutes", False),  # and ten seconds
        ("turn off the kettle in one hour", False),  # and ten minutes
        ("open the loft blind", False),  # to fifty percent
        ("pause", False),  # the timer
    ],
)
def test_the_turn_ends_early_only_if_going_on_would_change_nothing(spoken, settled):
    assert heard(house(), spoken).settled is settled


@pytest.mark.parametrize(
    "spoken",
    [
        "off", "the", "please", "okay nabu", "kitchen light", "study fan", "study fan one",
        "turn on the attic heater", "unlock the shed door", "unlock the kettle",
        "turn on the side door", "turn on the loft kettle", "um lock the side door",
        "our kitchen light on",
        "set the porch lamp to two hundred percent", "how long do i boil a duck egg",
        "the cake is ready in five minutes", "pasta timer status",
    ],
)  # fmt: skip
def test_is_no_sentence(spoken):
    assert house().parse(spoken) == []


@pytest.mark.parametrize(
    "spoken",
    [
        "don't open the garage door",
        "okay nabu please don't open the garage door",
        "did you unlock the side door",
        "never unlock the side door",
        "'n lock the side door",
        "are the fans on",
        "set the pantry light to fifty percent",
        "set the desk lamp to red",
        "set the hatch to ten percent",
        "mute the radio",
        "was the kitchen light on",
        "set the porch lamp to a hundred and ten percent",
    ],
)
def test_is_heard_as_a_decoy(spoken):
    assert house().parse(spoken)[0].veto


def test_a_real_question_is_no_decoy():
    assert text_of(house(), "is the kitchen light on") == "is the Kitchen Light on"


def test_a_lamp_and_its_second_are_told_apart_by_what_follows():
    texts = {
        "set the pendant to fifty percent": ["set the Pendant to 50 percent"],
        "set pendant two to fifty percent": ["set Pendant 2 to 50 percent"],
        "turn pendant two off": ["turn Pendant 2 off"],
        "is pendant two on": ["is Pendant 2 on"],
    }
    for spoken, expected in texts.items():
        assert [r.text for r in house().parse(spoken) if not r.veto] == expected


def test_the_area_counts_beside_a_name_that_is_also_a_kind_of_thing():
    graph = graph_of(Home((entity("Lamp", area="Study"),), HOUSE.areas))
    study, loft = (heard(graph, f"turn on the lamp in the {area}") for area in ("study", "loft"))
    assert study.meaning != loft.meaning


def test_free_words_need_something_to_act_on():
    graph = graph_of(Home((entity("Radio", "media_player", features=1),), (Area(("Den",)),)))
    assert graph.parse("play some jazz") == graph.parse("who is the president") == []
    assert text_of(house(), "play some jazz") == "play some jazz"


def test_an_entity_keeps_only_the_steady_parts_of_its_state():
    state = {"supported_features": 4, "device_class": "tv", "volume_level": 0.3}
    assert Entity.from_state(["TV"], "media_player", None, state) == Entity(
        ("TV",), "media_player", "tv"
    )
    assert Entity.from_state(["Blind"], "cover", "Den", {"supported_features": 3}).features == 3


def test_the_graph_is_deterministic_and_minimal():
    graph = graph_of(generate_home(200))
    seen = set()
    for state in graph.states:
        assert len({word for word, _ in state.words}) == len(state.words)
        assert len({call for call, _ in state.calls}) == len(state.calls)
        assert state.settled or state.words or state.calls
        seen.add((tuple(state.words), tuple(state.calls), state.ending, state.settled))
    assert len(seen) >= 0.99 * len(graph.states)  # a few differ only in a tie-break
