"""For a model whose units are pieces of words, the grammar holds spellings."""

import random
from functools import cache

import pytest

from oido.core.grammar.home import Home
from oido.core.grammar.result import Problem
from tests.grammar.homes import HOUSE, PIECES, entity, graph_of, heard, sentences, text_of


@cache
def house():
    return graph_of(HOUSE, units=PIECES)


def spellings(graph):
    return {"".join(sound).encode("latin-1").decode() for sound, _ in graph.words}


def test_every_word_is_a_space_and_letters_that_the_model_has():
    assert {" kitchen", " don't", " percent", " per cent"} <= spellings(house())
    assert all(word[0] == " " and set(word) <= set("".join(PIECES)) for word in spellings(house()))


def test_the_sentences_and_their_meanings_are_those_of_a_phoneme_model():
    phonemes, rng = graph_of(HOUSE), random.Random(0)
    for _ in range(300):
        text = phonemes.sample(rng).text
        one, other = phonemes.command(text), house().command(text)
        assert (other.meaning, other.guarded) == (one.meaning, one.guarded), text
    assert house().parse("don't open the garage door")[0].veto


@pytest.mark.parametrize(
    ("name", "ways"),
    [
        ("LG TV", ["l g tv", "lg tv", "lg television"]),
        ("Anna's Küche", ["anna's kuche"]),
        ("PC's Fan", ["pc's fan"]),
        ("Night Stand 2", ["night stand two", "nightstand two"]),
    ],
)
def test_a_name_is_spelled_as_the_model_might_write_it(name, ways):
    graph = graph_of(Home((entity(name),)), units=PIECES)
    assert {text_of(graph, f"{way} on") for way in ways} == {f"{name} on"}


def test_a_compound_may_come_out_as_two_words():
    assert " back yard" in spellings(graph_of(None, sentences("water the backyard"), units=PIECES))


def test_names_that_sound_the_same_are_not_obeyed_however_they_are_spelled():
    graph = graph_of(Home((entity("Knight Lamp"), entity("Night Lamp"))), units=PIECES)
    assert not heard(graph, "knight lamp on") and not heard(graph, "night lamp on")


def test_a_name_with_a_letter_that_the_model_lacks_is_reported():
    units = tuple(unit for unit in PIECES if unit != "z")
    graph = graph_of(Home((entity("Gazebo"), entity("Porch"))), units=units)
    (warning,) = graph.grammar.warnings
    assert (warning.kind, warning.subjects) == (Problem.UNSAYABLE, ("Gazebo",))
    assert "a letter that this model can't write" in warning.message
