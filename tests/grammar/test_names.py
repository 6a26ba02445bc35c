"""How names are said and written, and what is reported about them."""

import random
from functools import cache

import pytest

from oido.core.grammar.home import Area, Home
from oido.core.grammar.result import Problem
from oido.core.grammar.spelling import Speller
from oido.core.lexicon import PHONEMES, household_words, look_up, pronounce
from oido.engine import Grammar
from tests.grammar.agent import Agent
from tests.grammar.homes import entity, graph_of, heard, text_of

SAID = {
    "Lamp 2": ["lamp two"],
    "LG TV": ["l. g. tv", "l. g. television"],
    "CO2 Sensor": ["co two sensor", "carbon dioxide sensor"],
    "A/C": ["a. c.", "air conditioner", "aircon"],
    "2nd Floor": ["second floor"],
    "Room 101": ["room one oh one", "room one hundred and one", "room a hundred one"],
    "Mum & Dad\u2019s Fan": ["mum and dad's fan"],
    "hall_led-strip": ["hall led strip"],
    '65" TV': ["sixty five inch tv", "sixty five tv"],
    "Kids\u2019 Heater": ["kids heater"],
    "St. Mary's Bell": ["saint mary's bell"],
    "Plug #03": ["plug three", "plug number oh three"],
    "PM2.5": ["pm two point five"],
    "BackYardHose": ["back yard hose"],
    "HALL FAN": ["hall fan"],
    "usb hub": ["usb hub"],
    "TRÅDFRI": ["tradfri"],
    "Roborock": ["roborock"],
    "En-suite": ["en suite"],
    "Küche": ["kuche", "koosha"],
    "Siobhán's Lamp": ["siobhan 's lamp"],
    "💡 Reading": ["reading"],
    "Lamp (left|right)": ["lamp left right"],
    "Desk {old}": ["desk old"],
    "<the> [Sofa]": ["the sofa"],
    "bedlamp": ["bed lamp"],
    "No": ["no"],
    "101": ["one oh one"],
}
UNSAYABLE = ["💡", "---", "", "Lamp\0", "客厅灯", "Лампа 2", "lamp " * 60, "\ud83d"]
ODD_HOME = Home(tuple(entity(name, "switch") for name in [*SAID, *UNSAYABLE]))


@cache
def odd():
    return graph_of(ODD_HOME), Agent(ODD_HOME)


def subjects(graph, kind):
    return [warning.subjects for warning in graph.grammar.warnings if warning.kind is kind]


@pytest.mark.parametrize("name", SAID)
def test_each_way_of_saying_a_name_reaches_it_in_home_assistant(name):
    graph, agent = odd()
    for spoken in SAID[name]:
        for sentence in (f"turn on {spoken}", f"switch {spoken} on"):
            text = text_of(graph, sentence)
            assert name.replace("\u2019 ", " ") in text
            assert agent.match(text)[:2] == ("HassTurnOn", {"name": name})


def test_a_name_is_never_a_template():
    graph, _ = odd()
    assert graph.parse("turn on lamp left") == []


def test_what_cannot_be_said_is_reported_on_one_short_line():
    graph, _ = odd()
    assert subjects(graph, Problem.UNSAYABLE) == [(name,) for name in sorted(UNSAYABLE)]
    for warning in graph.grammar.warnings:
        assert warning.message.isprintable() and len(warning.message) < 200
    assert ("kuche",) in subjects(graph, Problem.GUESSED)


def test_the_user_can_say_how_a_word_or_a_name_sounds():
    home = Home(
        (entity("Siobhán's Lamp"), entity("客厅灯"), entity("💡"), entity("Ceiling", area="Küche")),
        (Area(("Küche",)),),
        pronunciations={
            "siobhan": "shiv awn", "客厅灯": "lounge lantern", "💡": "bulb", "KÜCHE": "coo kuh",
        },
    )  # fmt: skip
    graph = graph_of(home)
    assert text_of(graph, "turn on shiv awn 's lamp") == "turn on Siobhán's Lamp"
    assert text_of(graph, "turn on the lounge lantern") == "turn on the 客厅灯"
    assert text_of(graph, "turn on the bulb") == "turn on the 💡"
    assert text_of(graph, "turn on the coo kuh lights") == "turn on the Küche lights"
    assert graph.grammar.warnings == ()


def test_the_alias_that_was_said_comes_out():
    graph = graph_of(Home((entity("Den", "climate"), entity(("Den", "den radiator"), "climate"))))
    assert text_of(graph, "turn on the den radiator") == "turn on the den radiator"
    assert text_of(graph, "turn on the den") == "turn on the Den"
    assert subjects(graph, Problem.SOUND_ALIKE) == [("Den",)]


def test_names_that_sound_the_same_are_reported_and_neither_is_obeyed():
    names = ["Night Light", "Knight Light", "Bath Lamp", "Path Lamp", ("Plug 2", "Plug Two")]
    graph = graph_of(
        Home((*map(entity, names), entity("Front Door", "lock"), entity("Front-Door")))
    )
    assert set(subjects(graph, Problem.SOUND_ALIKE)) == {
        ("Knight Light", "Night Light"), ("Bath Lamp", "Path Lamp"), ("Front Door", "Front-Door"),
    }  # fmt: skip
    assert heard(graph, "turn on the night light") is None
    assert text_of(graph, "turn on the path lamp") == "turn on the Path Lamp"
    assert text_of(graph, "turn on plug two") == "turn on Plug 2"
    assert text_of(graph, "lock the front door") == "lock the Front Door"


def test_a_long_form_yields_to_the_name_that_is_spelled_so():
    graph = graph_of(Home((entity("TV", "switch"), entity("Television", "switch"))))
    assert text_of(graph, "turn on the television") == "turn on the Television"


def test_free_text_may_contain_every_name():
    graph, _ = odd()
    texts, states = set(), [graph.states[graph.names]]
    for state in states:
        states += [graph.states[to] for _, to in state.words]
        if state.ending < len(graph.endings):
            texts.add(graph.endings[state.ending][1])
    assert len(texts) == len(SAID)


def test_the_dictionary_is_searched_from_end_to_end():
    assert pronounce("'bout") == [("B", "AW", "T")]
    assert pronounce("The") == [("DH", "AH"), ("DH", "IY")]
    assert pronounce("zywicki") == [("Z", "IH", "W", "IH", "K", "IY")]
    assert look_up("zzzz") == look_up("") == ()
    assert pronounce("123") == []


def test_household_words_use_the_models_phonemes():
    assert len(PHONEMES) == 39 and list(PHONEMES) == sorted(PHONEMES)
    used = {p for sounds in household_words().values() for sound in sounds for p in sound}
    assert used <= set(PHONEMES)


@pytest.mark.parametrize(
    ("word", "sound"),
    [
        ("snuggery", "S N AH G ER IY"),
        ("flimp", "F L IH M P"),
        ("smartplug", "S M AA R T P L AH G"),
    ],
)
def test_an_unknown_word_gets_a_sensible_guess(word, sound):
    assert not look_up(word)
    assert pronounce(word)[0] == tuple(sound.split())


def test_the_engine_opens_a_grammar_of_any_names(model):
    rng = random.Random(0)
    letters = "aeiouhwxyqtrsAEHIX019''..  -_/&%\"#(){}[]<>|;@\\\n\tüßé\u2019\u0301\u0130\u00b2💡灯"
    names = ["".join(rng.choices(letters, k=rng.randint(1, 8))) for _ in range(300)]
    home = Home(tuple(map(entity, [*names, "xxxa" * 37])), pronunciations={names[0]: names[1]})
    grammar = graph_of(home, triggers=names, phrases=names).grammar
    assert Grammar(model, grammar.data).hash == grammar.hash


@pytest.mark.parametrize("language", ["en", "es"])
def test_a_pronunciation_may_have_more_digits_than_python_converts(language):
    assert Speller({"lamp": "1" * 5000 + ".5"}, language).forms("lamp")


def test_every_form_of_any_text_has_a_sound():
    texts = ["hh", "eee", "h'h", "'s", "x's", "0", "00", "1" * 40, "9.99", "1st2nd", "½", "a'b'c"]
    for text in texts:
        forms = Speller().forms(text)
        assert forms and all(map(Speller().sound_of, forms)), text
