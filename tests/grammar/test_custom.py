"""Custom sentences, triggers, answers and plain phrases, and the limits on them."""

import os
import subprocess
import sys

import pytest

from oido.core.grammar.compiler import compile_grammar
from oido.core.grammar.home import Home
from oido.core.grammar.phrases import compile_phrases
from oido.core.grammar.result import GrammarError, Problem
from oido.engine import Grammar
from oido.graph import Graph
from oido.homes import generate_home
from tests.grammar.agent import Agent
from tests.grammar.homes import (
    HOUSE,
    PIECES,
    UNITS,
    entity,
    graph_of,
    heard,
    house,
    sentences,
    text_of,
)
from tests.speech import ROOT


def numbers(start, stop, **more):
    return {"n": {"range": {"from": start, "to": stop, **more}}}


def test_optional_parts_alternatives_and_permutations():
    graph = graph_of(None, sentences("(brew|make) ([hot];[strong]) tea[s] [for [the ]guest[s]]"))
    said = ["brew tea", "make strong hot teas", "make hot strong tea for the guests"]
    assert [text_of(graph, text) for text in said] == said
    assert graph.parse("brew hot hot tea") == graph.parse("turn on the lights") == []


@pytest.mark.parametrize(
    ("lists", "spoken", "written"),
    [
        (numbers(1, 1500), "a hundred and ten", "110"),
        (numbers(1, 1500), "one thousand two hundred and five", "1205"),
        (numbers(1, 1500), "fifteen hundred", "1500"),
        (numbers(1, 1500), "zero", None),
        (numbers(0, 100, step=5), "twelve", None),
        (numbers(-20, 20), "minus five", "-5"),
        (numbers(0, 30, fractions="tenths"), "twenty one point three", "21.3"),
        (numbers(-5, 5, fractions="halves"), "minus two and a half", "-2.5"),
        (numbers(1, 30, digits=False), "twenty one", "twenty one"),
    ],
)
def test_a_range_is_said_in_words_and_written_as_hassil_reads_it(lists, spoken, written):
    document = sentences("dial {n} now", lists=lists)
    text = text_of(graph_of(None, document), f"dial {spoken} now")
    assert text == (written and f"dial {written} now")
    assert not text or Agent(Home(), document).match(text).intent == "Custom"


def test_symbols_digits_and_endings_in_a_template_are_said():
    values = {"who": {"values": ["Anna"]}}
    templates = [
        "fade to {1..99:level}%",
        "ring {who}'s phone",
        "start CO2 fan 2",
        "wi-fi off",
    ]
    document = sentences(*templates, lists=values)
    graph, agent = graph_of(None, document), Agent(Home(), document)
    said = [
        "fade to ten percent",
        "ring anna 's phone",
        "start co two fan two",
        "wi fi off",
    ]
    for spoken in said:
        assert agent.match(text_of(graph, spoken)).intent == "Custom"


def test_a_value_means_the_same_from_a_synonym_a_fixed_slot_or_a_default():
    sizes = {"size": {"values": [{"in": "(big|large)", "out": "L"}, {"in": "small", "out": "S"}]}}
    document = sentences("brew [a {size} one]", block={"slots": {"size": "S"}}, lists=sizes)
    document["intents"]["Custom"]["data"].append({"sentences": ["fill up"], "slots": {"size": "L"}})
    graph = graph_of(None, document)
    large = {heard(graph, s).meaning for s in ("brew a big one", "brew a large one", "fill up")}
    small = {heard(graph, s).meaning for s in ("brew", "brew a small one")}
    assert len(large) == len(small) == 1 and large != small


def test_custom_sentences_share_home_assistants_names_rules_lists_and_meanings():
    context = {"requires_context": {"domain": "switch"}}
    documents = [
        sentences("fire up [<the>] {name}", intent="HassTurnOn", block=context),
        sentences("tea time", intent="HassTurnOn", block={"slots": {"name": "Kettle"}}),
        sentences("let me in", intent="HassTurnOff", block={"slots": {"name": "Side Door"}}),
        sentences("check {name}", block={"requires_context": {"device_class": "humidity"}}),
        {"lists": {"color": {"values": ["teal"]}}, "skip_words": ["kindly"]},
    ]
    graph = graph_of(HOUSE, *documents)
    said = ["fire up my kettle", "tea time", "kindly turn on the kettle"]
    assert len({heard(graph, spoken).meaning for spoken in said}) == 1
    assert graph.parse("fire up the porch lamp") == graph.parse("check kettle") == []
    assert heard(graph, "check outdoor humidity")
    assert heard(graph, "let me in").guarded
    assert heard(graph, "set the porch lamp to teal") and heard(graph, "set the porch lamp to red")


@pytest.mark.parametrize("intent", ["ShowPlaylists", "read_expansion_rules"])
def test_an_intent_may_be_named_like_a_section(intent):
    assert heard(graph_of(None, sentences("go", intent=intent)), "go")


def test_values_are_filtered_by_their_context():
    pets = [{"in": "rex", "out": 1, "context": {"kind": "dog"}}, {"in": "tom", "out": 2}]
    block = {"requires_context": {"kind": "dog"}}
    graph = graph_of(None, sentences("walk {pet}", block=block, lists={"pet": {"values": pets}}))
    assert heard(graph, "walk rex") and not graph.parse("walk tom")


def test_a_users_own_risky_words_are_guarded():
    modes = {"mode": {"values": ["arm", "disarm"]}}
    graph = graph_of(None, sentences("{mode} the alarm", lists=modes), triggers=["open sesame"])
    said = ["arm the alarm", "disarm the alarm", "open sesame"]
    assert [heard(graph, spoken).guarded for spoken in said] == [False, True, True]


@pytest.mark.parametrize(
    ("intent", "slot", "value", "guarded"),
    [
        ("HassTurnOff", "domain", "lock", True),
        ("HassTurnOff", "domain", ["light", "lock"], True),
        ("HassTurnOff", "name", "Side Door", True),
        ("HassTurnOff", "name", "lock.side_door", True),
        ("HassTurnOn", "device_class", "garage", True),
        ("HassToggle", "name", "Garage Door", True),
        ("HassTurnOn", "name", "Open Gate", True),
        ("HassTurnOn", "name", "Side Door", False),
        ("HassTurnOff", "device_class", "garage", False),
        ("HassToggle", "name", "Kettle", False),
    ],
)
def test_a_custom_sentence_is_guarded_however_it_gives_its_target(intent, slot, value, guarded):
    lists = {"who": {"values": [{"in": "them", "out": value}]}}
    fixed = sentences("let me in", intent=intent, block={"slots": {slot: value}})
    listed = sentences(f"let {{who:{slot}}} in", intent=intent, lists=lists)
    graph = graph_of(HOUSE, fixed, listed)
    assert [heard(graph, f"let {who} in").guarded for who in ("me", "them")] == [guarded] * 2


@pytest.mark.parametrize("value", ["Side Door", "(side|back) door"])
def test_a_lock_in_a_plain_list_of_names_is_guarded(value):
    lists = {"door": {"values": [value]}}
    document = sentences("release the {door:name}", intent="HassTurnOff", lists=lists)
    assert heard(graph_of(HOUSE, document), "release the side door").guarded


def test_a_trigger_wins_over_a_built_in_sentence_and_a_decoy():
    graph = graph_of(HOUSE, triggers=["turn on the kettle", "did I lock the side door"])
    assert text_of(graph, "turn on the kettle") == "turn on the kettle"
    best, decoy = graph.parse("did i lock the side door")
    assert decoy.veto and not best.veto and best.spoken == decoy.spoken


def test_a_trigger_that_cannot_be_used_is_reported_and_the_rest_work():
    bad = ["{anything}", "oops (", "<nothing>", "打开灯", "{9..1:n} left", "", "go []"]
    graph = graph_of(None, triggers=[*bad, "[remind me to] {task}", "Good night!", "goodnight"])
    assert [(w.kind, *w.subjects) for w in graph.grammar.warnings] == [
        (Problem.SKIPPED_SENTENCE, text) for text in bad
    ]
    assert text_of(graph, "remind me to buy milk") == "remind me to buy milk"
    assert graph.parse("buy milk") == []
    assert heard(graph, "good night").meaning == heard(graph, "goodnight").meaning


def test_an_answer_may_be_any_words():
    graph = graph_of(None, answers=[["yes", "yeah"], "no", "{genre}"])
    yes, yeah, no, free = (heard(graph, text) for text in ("yes", "yeah", "no", "smooth jazz"))
    assert yes.meaning == yeah.meaning != no.meaning
    assert free.text == "smooth jazz"


def test_a_devices_phrases_are_plain_text_and_local_unless_the_home_has_them():
    phrases = ["Ring bell (left|right) 2", "turn on the kettle", "💡"]
    graph = graph_of(HOUSE, phrases=phrases)
    assert text_of(graph, "okay nabu ring bell left right two please") == phrases[0]
    assert graph.grammar.local_phrases == (phrases[0],)
    assert [warning.subjects for warning in graph.grammar.warnings] == [("💡",)]


def test_phrases_have_the_meaning_of_their_group(model):
    grammar, meanings = compile_phrases(UNITS, [["Lights on!", "scene 2"], ["unlock it"]])
    graph = Graph(grammar.data, UNITS)
    found = [heard(graph, spoken) for spoken in ("lights on", "scene two", "nabu unlock it")]
    assert [(one.text, one.meaning, one.guarded) for one in found] == [
        ("Lights on!", meanings[0], False),
        ("scene 2", meanings[0], False),
        ("unlock it", meanings[1], True),
    ]
    assert Grammar(model, grammar.data).hash == grammar.hash


@pytest.mark.parametrize(
    ("groups", "cause"),
    [
        ([["good night"], ["good knight"]], "the same"),
        ([["---"]], "can't be said"),
        ([], "no"),
    ],
)
def test_unusable_phrases_are_refused(groups, cause):
    with pytest.raises(GrammarError, match=cause):
        compile_phrases(UNITS, groups)


def python(code, *options, **environment):
    command = [sys.executable, *options, "-c", code]
    return subprocess.check_output(command, text=True, cwd=ROOT, env=os.environ | environment)


def test_phrases_need_only_the_standard_library():
    code = """
import sys
sys.path.append("custom_components/oido")
from core.grammar.phrases import compile_phrases
from core.lexicon import PHONEMES
print(compile_phrases(("", *PHONEMES), [["feed Snuffkin"]])[0].hash)
"""
    assert int(python(code, "-I", "-S")) == compile_phrases(UNITS, [["feed Snuffkin"]])[0].hash


def test_the_same_home_gives_the_same_bytes_in_every_run():
    """Or each restart of Home Assistant would write every satellite's flash."""
    code = "from tests.grammar.homes import house; print(house().grammar.hash)"
    assert int(python(code, PYTHONHASHSEED="7")) == house().grammar.hash


def test_the_order_of_entities_does_not_change_the_bytes():
    home = generate_home(60)
    turned = Home(home.entities[::-1], home.areas[::-1], home.floors[::-1])
    assert compile_grammar(UNITS, home).hash == compile_grammar(UNITS, turned).hash


def test_a_very_large_home_fits_in_a_megabyte_and_loses_nothing(model):
    home = generate_home(1500, 60)
    dishes = [f"{one.names[0]} pie" for one in home.entities[:400]]
    lists = {"dish": {"values": dishes}, **numbers(1, 1500)}
    graph = graph_of(home, sentences("order {n} {dish}", lists=lists))
    assert len(graph.grammar.data) < 1_000_000
    assert Grammar(model, graph.grammar.data).hash == graph.grammar.hash
    assert graph.command(f"order 1499 {dishes[-1]}").text == f"order 1499 {dishes[-1]}"
    for light in [one for one in home.entities if one.domain == "light"][::5]:
        assert light.names[-1] in graph.command(f"turn on {light.names[-1]}").text


DOUBLING = {f"r{n}": f"(<r{n + 1}>|<r{n + 1}>)" for n in range(25)} | {"r25": "x"}


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (sentences("turn (on"), "brackets"),
        (sentences("go", expansion_rules={"r": "[x"}), "the rule 'r': its brackets"),
        (sentences("go <where>"), "no expansion rule 'where'"),
        (sentences("go {where}"), "no list 'where'"),
        (sentences("turn on {name}"), "give a home"),
        (sentences("<a>", expansion_rules={"a": "x <b>", "b": "[<a>]"}), "'a' uses itself"),
        (sentences("(x|" * 80 + "y" + ")" * 80), "nested"),
        (sentences("(" * 2000 + "y" + ")" * 2000), "nested"),
        (sentences("x " * 20_000), "longer than"),
        (sentences("x " * 2000), "too long"),
        (sentences("(" + ";".join("abcdefghi") + ")"), "more than 8 parts"),
        (sentences("<r0>", expansion_rules=DOUBLING), "too many alternatives"),
        (sentences("(a|b)" * 16), "too many alternatives"),
        (sentences("{n}", lists=numbers(0, 10**9)), "the limit is 10,001"),
        (sentences("{n}", lists=numbers(5, 1)), "the list 'n' needs"),
        (sentences("{n}", lists={"n": {"values": "abc"}}), "the list 'n' needs"),
        (sentences("{n}", lists={"n": {"values": [None]}}), "the list 'n' needs"),
        (sentences("{n}", lists={"n": {"values": ["(a|b) " * 12]}}), "1,000 wordings"),
        (sentences("{n}", lists={"n": {"values": ["[{n}]"]}}), "refers to another list"),
        (sentences("{n}", lists={"n": {"wildcard": True}}), "no sentences to listen for"),
        ({"intents": {"A": {"data": [{"sentences": "go"}]}}}, "sentences` must be a list"),
        ({"intents": {"A": {"sentences": ["go"]}}}, "`intents.A.data` must be a list"),
        ({"intents": {"A": None}}, "`intents.A` must be a mapping"),
        ({"Intents": {"A": {"data": []}}}, "the key 'Intents' must be written `intents`"),
        ({"intents": {"A": {"Data": []}}}, "'Data' must be written `data`"),
        ({"intents": {"A": {"data": [{"sentences": ["go"], "Slots": {}}]}}}, "written `slots`"),
        ({"entities": []}, "not a file of sentences"),
        (sentences("geh") | {"language": "de"}, "only English"),
    ],
)
def test_a_fault_or_a_passed_limit_is_one_line_that_names_the_file(document, cause):
    with pytest.raises(GrammarError, match=cause) as raised:
        compile_grammar(UNITS, None, {"mine.yaml": document})
    message = str(raised.value)
    assert raised.value.source == "mine.yaml" and message.startswith("mine.yaml: ")
    assert message.isprintable() and len(message) < 300


def test_a_file_that_breaks_one_of_home_assistants_rules_is_named():
    with pytest.raises(GrammarError, match=r"^mine\.yaml: .*no expansion rule 'gone'"):
        compile_grammar(UNITS, HOUSE, {"mine.yaml": {"expansion_rules": {"the": "<gone>"}}})


def test_too_many_names_are_refused():
    with pytest.raises(GrammarError, match="10,001 names and aliases, and the limit is 10,000"):
        compile_grammar(UNITS, Home(tuple(entity(f"Lamp {n}") for n in range(10_001))))


def test_a_grammar_that_is_too_large_is_refused(monkeypatch):
    monkeypatch.setattr("oido.core.grammar.binary.MAX_BYTES", 1000)
    with pytest.raises(GrammarError, match="the limit is 1,000"):
        graph_of(None, sentences("go"))


@pytest.mark.parametrize(
    ("units", "language", "cause"),
    [(("",), "en", "can't follow a grammar"), (PIECES, "de", "must be in English or Spanish")],
)
def test_a_model_that_takes_no_grammar_is_told_so(units, language, cause):
    with pytest.raises(GrammarError, match=f"this model offers open vocabulary only, as .*{cause}"):
        compile_phrases(units, [["go"]], language)
