"""The rules around each token: loops, whole characters and the home's names."""

import ctypes
import random
from pathlib import Path

import pytest

from oido.binding import TEXT_BYTES, library
from oido.convert.cact import convert
from oido.core.grammar.bias import compile_names
from oido.engine import Grammar
from oido.model import Model

from .models import random_cact

BEGINNING, CONTINUING, COMPLETE = 1, 3, 4
NAMES = (
    "Kitchen Light",
    "TV",
    "Éclairage",
    "entrée",
    "hall_led (left)",
    "Mum\u2019s Fan",
    "💡",
    "",
)


@pytest.mark.parametrize(
    ("tokens", "repeated"),
    [
        ("no, no, no, no,", 0),
        ("1000000", 0),
        ("x" + "a" * 11, 0),
        ("x" + "a" * 12, 11),
        ("ab" * 6, 10),
        ("xabcabcabc", 0),
        ("xabcabcabcabc", 9),
        ("abcdefgh" * 4, 24),
        ("abcdefghi" * 4, 0),
    ],
)
def test_a_loop_is_told_from_what_people_say(tokens, repeated):
    count = len(tokens)
    array = (ctypes.c_uint16 * count)(*tokens.encode())
    assert library.oido_whistle_looping(array, count) == repeated


def test_only_whole_characters_are_written():
    rng = random.Random(0)
    edges = b"a\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc2\xdf\xe0\xe1\xed\xef\xf0\xf1\xf4\xf5"
    for _ in range(5000):
        text, out = bytes(rng.choices(edges, k=8)), ctypes.create_string_buffer(9)
        library.oido_whistle_copy_characters(text, out)
        assert out.value == text.decode(errors="ignore").encode()


@pytest.fixture(scope="module")
def model():
    return Model(convert(random_cact(), name="x"), Path("x"))


def match(grammar, text, piece):
    graph, transcript = (
        ctypes.create_string_buffer(256),
        ctypes.create_string_buffer(2 * TEXT_BYTES),
    )
    library.oido_read_graph(ctypes.byref(grammar.handle), graph)
    library.oido_transcript_add(transcript, text.encode())
    return library.oido_whistle_match_name(graph, transcript, piece.encode())


@pytest.mark.parametrize(
    ("text", "piece", "expected"),
    [
        ("", "Kit", BEGINNING),
        ("turn on the", " kit", BEGINNING),
        ("turn on the ", "kit", BEGINNING),
        ("turn on the", " k", 0),
        ("turn on the", " tv", BEGINNING | COMPLETE),
        ("turn on the kit", "chen", CONTINUING),
        ("turn on the kit", "ten", 0),
        ("a long sentence " * 20 + "KITCHEN", " light", CONTINUING | COMPLETE),
        ("turn on the kitchen", " lights", 0),
        ("turn on the kitchen", "", 0),
        ("a s", "kit", 0),
        ("allume l'", "entr", BEGINNING),
        ("allume l'", "écl", BEGINNING),
        ("the hall", " LED", CONTINUING),
        ("Mum", "'s", CONTINUING),
    ],
)
def test_a_piece_is_matched_to_the_name_that_it_spells(model, text, piece, expected):
    assert match(Grammar(model, compile_names(NAMES).data), text, piece) == expected


def test_a_home_without_names_matches_nothing(model):
    assert match(Grammar(model, compile_names([]).data), "the", " kitchen") == 0


def test_names_that_do_not_fit_are_reported_and_the_rest_work(model):
    compiled = compile_names(["客厅灯" * 100, *(f"Lamp number {n} upstairs" for n in range(5000))])
    (warning,) = compiled.warnings
    assert len(compiled.data) < 190_000
    assert warning.subjects[-1] == "Lamp number 4999 upstairs"
    assert match(Grammar(model, compiled.data), "lamp number 2999", " up") == CONTINUING
