"""The home's grammar over a subword model's pieces, with constructed scores."""

import random
from functools import cache
from string import ascii_lowercase

import pytest

from oido.core.errors import OidoError
from oido.core.grammar.compiler import compile_grammar
from oido.core.result import Kind, Reason
from oido.engine import Grammar
from oido.graph import Graph
from oido.home import grammar_from_files
from tests.decoders.rig import LOUD, QUIET, Rig, reading_logits, scores
from tests.speech import ROOT

WORDS = "turn on off the light lights lock un door front back stop add to my list in set do dis"
TOKENS = [
    *(" ", "'", "", *ascii_lowercase, *(f" {letter}" for letter in "adfklst")),
    *(f" {word}" for word in WORDS.split()),
    *("lock", "ight", "ts", "ing", "en", "itch", "teen", "ty", "er", "ff", "on", "ll"),
    *(" kitchen", " shopping", " thir", " don", " li", " tim", " minutes", " milk", " oat"),
]


@pytest.fixture(scope="module")
def rig():
    return Rig(reading_logits(TOKENS))


@pytest.fixture(scope="module")
def home(rig):
    data = grammar_from_files(ROOT / "examples/home.yaml", [], rig.model.units).data
    return Grammar(rig.model, data)


def phrases(rig, *texts):
    return Grammar(rig.model, compile_grammar(rig.model.units, None, phrases=texts).data)


@cache
def ways_to_begin(text):
    return sorted((t for t in TOKENS if t and text.startswith(t)), key=len)


def cut(*parts, choose=lambda ways: ways[-1]):
    """The pieces of each text, by default the longest. A dictionary is a frame, and stays."""
    pieces = []
    for part in parts:
        if isinstance(part, dict):
            pieces.append(part)
            continue
        text = f" {part}"
        while text:
            pieces.append(choose(ways_to_begin(text)))
            text = text.removeprefix(pieces[-1])
    return pieces


def said(*parts, **options):
    return scores(TOKENS, cut(*parts), **options)


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ("turn off the kitchen light", "turn off the Kitchen Light"),
        ("unlock the front door", "unlock the Front Door"),
        ("add oat milk to my shopping list", "add oat milk to my Shopping List"),
        ("set a timer for thirteen minutes", "set a timer for 13 minutes"),
    ],
)
def test_a_command_is_heard_however_its_words_are_cut(rig, home, words, text):
    choices = [lambda ways: ways[0], *(random.Random(seed).choice for seed in range(15))]
    for choose in choices:
        pieces = cut(words, choose=choose)
        result = rig.hear(scores(TOKENS, pieces, gap=1), home)
        assert (result.kind, result.text, result.heard) == (Kind.COMMAND, text, words), pieces


def test_every_sentence_of_the_grammar_can_be_said(rig, home):
    graph, rng = Graph(home.data, rig.model.units), random.Random(0)
    for _ in range(100):
        sentence = graph.sample(rng)
        result = rig.hear(said(sentence.spoken, gap=1), home)
        assert (result.kind, result.heard) == (Kind.COMMAND, sentence.spoken)


@pytest.mark.parametrize(
    "words",
    [
        "don't unlock the front door",
        "do not turn off the lights",
        "did you unlock the front door",
        "she never did unlock the front door",
        "unlock the back door",
        "unlock the front",
        "unlock the front doorbell",
        "un lock the front door",
        "block the front door",
        "turn on the attic heater",
        "turn on the kitchen light later",
        "turn the kitchen light",
        "off",
        "how long do i boil a duck egg",
    ],
)
def test_a_near_miss_is_free_text_however_it_is_cut(rig, home, words):
    for choose in (lambda ways: ways[-1], lambda ways: ways[0], random.Random(0).choice):
        result = rig.hear(scores(TOKENS, cut(words, choose=choose)), home)
        assert (result.kind, result.text) == (Kind.FREE, words)


@pytest.mark.parametrize(
    "parts",
    [
        ("turn", {" on": 0, " off": 2}, "the kitchen light"),
        ({" un": 0, " ": 4}, {"lock": 0}, "the front door"),
        ({None: 0, " un": 1}, {" lock": 0, "lock": 1}, "the front door"),
        ("set a timer for thir", {"ty": 0, "teen": 1.5}, "minutes"),
    ],
    ids=["on or off", "unlock or lock", "lock or unlock", "thirty or thirteen"],
)
def test_a_close_rival_leaves_no_text(rig, home, parts):
    result = rig.hear(said(*parts), home)
    assert (result.kind, result.reason, result.text) == (Kind.NONE, Reason.AMBIGUOUS, "")


def test_a_rival_counts_however_many_pieces_are_likelier(rig, home):
    crowd = dict.fromkeys(TOKENS[3:29], 2)
    result = rig.hear(said("turn", {" on": 0, **crowd, " off": 2.5}, "the kitchen light"), home)
    assert result.reason is Reason.AMBIGUOUS


def test_a_distant_rival_does_not_count(rig, home):
    result = rig.hear(said("turn", {" on": 0, " off": 5}, "the kitchen light"), home)
    assert result.text == "turn on the Kitchen Light"


def test_the_ways_of_cutting_a_word_add_up(rig):
    grammar = phrases(rig, "turn lights on", "turn lock on")

    def reason(first, second):
        frames = said("turn", {" lock": 2.75, **first}, {None: 0, **second}, "on")
        return rig.hear(frames, grammar).reason

    assert reason({" lights": 0}, {}) is Reason.AMBIGUOUS
    assert reason({" lights": 0, " light": 0}, {"s": 0}) is Reason.ACCEPTED


@pytest.mark.parametrize(("verb", "kind"), [("lock", Kind.COMMAND), ("unlock", Kind.FREE)])
def test_a_slightly_wrong_word_is_forgiven_unless_the_command_is_guarded(rig, home, verb, kind):
    assert rig.hear(said(f"{verb} the", {" back": 0, " front": 3}, "door"), home).kind is kind


def test_a_repeated_piece_needs_a_blank_and_a_held_one_counts_once(rig):
    grammar = phrases(rig, "lights off")
    held = [" lights", " lights", " ", "o", "f", "f"]
    assert rig.hear(scores(TOKENS, held, gap=0), grammar).text == "lights of"
    held.insert(-1, None)
    assert rig.hear(scores(TOKENS, held, gap=0), grammar).kind is Kind.COMMAND


def test_a_command_may_be_a_single_piece(rig):
    assert rig.hear(said("stop"), phrases(rig, "stop")).kind is Kind.COMMAND
    assert rig.hear(said({" stop": 0, None: 2}), phrases(rig, "stop")).kind is Kind.NONE


@pytest.mark.parametrize("item", ["turn off the lights", "zorblax", "a"])
def test_a_wildcard_takes_any_words(rig, home, item):
    result = rig.hear(said(f"add {item} to my shopping list"), home)
    assert (result.kind, result.text) == (Kind.COMMAND, f"add {item} to my Shopping List")


def test_a_wildcard_needs_a_word_of_its_own(rig):
    grammar = compile_grammar(rig.model.units, None, triggers=["add {item} now"])
    grammar = Grammar(rig.model, grammar.data)
    assert rig.hear(said("add milk now"), grammar).kind is Kind.COMMAND
    for middle in ({" ": 0}, {"": 0}, {"ing": 0}):
        assert rig.hear(said("add", middle, "now"), grammar).kind is Kind.FREE


def test_doubt_about_a_wildcards_words_does_not_excuse_a_wrong_word_beside_it(rig):
    grammar = compile_grammar(rig.model.units, None, triggers=["add {item}"])
    grammar = Grammar(rig.model, grammar.data)
    mumbled = [dict.fromkeys([" oat", " milk", " door", " light"], 0)] * 4
    assert rig.hear(said("add", *mumbled), grammar).kind is Kind.COMMAND
    assert rig.hear(said({" set": 0, " add": 3}, *mumbled), grammar).kind is Kind.FREE


def test_a_wildcard_keeps_the_faint_end_of_a_word(rig, home):
    result = rig.hear(said("add oat", {"s": 0, None: 0.5}, "to my shopping list"), home)
    assert result.text == "add oats to my Shopping List"


@pytest.mark.parametrize("first", [" lock", "lock"])
def test_what_is_left_of_a_clipped_unlock_does_not_lock(rig, home, first):
    frames = said({first: 0, " lock": 0}, "the front door")
    assert rig.hear(frames, home).text == "lock the Front Door"
    assert rig.hear(frames, home, clipped=True).reason is Reason.AMBIGUOUS
    assert rig.hear(said("turn off the kitchen light"), home, clipped=True).kind is Kind.COMMAND


def quiet_until_the_end(rig, grammar, words):
    """In seconds."""
    speech = said(words)
    frames = said(words, after=50)
    rig.hear(frames, grammar, live=True, sounds=[LOUD] * len(speech) + [QUIET] * 50, block=1)
    return (rig.frames_heard - len(speech)) / 25


def test_a_finished_command_ends_the_turn_sooner_than_one_that_could_go_on(rig, home):
    assert quiet_until_the_end(rig, home, "lock the front door") <= 0.3
    assert 0.7 <= quiet_until_the_end(rig, home, "turn off the lights") <= 0.9
    assert 0.7 <= quiet_until_the_end(rig, home, "how long do i boil it") <= 0.9


def test_a_pause_is_timed_from_the_end_of_a_long_piece(rig, home):
    """The model marks "lights" as it begins, and it lasts for 0.36 s. Then comes 0.6 s of quiet."""
    first, second = cut("turn off the lights"), cut("in the kitchen")
    frames = scores(TOKENS, [*first, *[None] * 7, *second], after=50)
    sounds = [LOUD] * (3 * len(first) + 6) + [QUIET] * 15 + [LOUD] * 9 + [QUIET] * 50
    result = rig.hear(frames, home, live=True, sounds=sounds)
    assert result.text == "turn off the lights in the Kitchen"


def test_a_grammar_of_phonemes_is_refused(rig, example_grammar):
    with pytest.raises(OidoError, match="another model"):
        Grammar(rig.model, example_grammar.data)
