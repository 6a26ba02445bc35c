"""YAML as people save it."""

import pytest

from oido.core.grammar.home import Area, Entity, Floor, Home
from oido.core.grammar.result import GrammarError
from oido.graph import Graph
from oido.home import grammar_from_files, read_home
from oido.homes import generate_home, home_yaml
from tests.grammar.homes import UNITS, text_of
from tests.speech import ROOT

EXAMPLE = ROOT / "examples" / "home.yaml"


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "saved.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


def test_the_example_compiles_without_a_warning():
    grammar = grammar_from_files(EXAMPLE, [], UNITS)
    assert grammar.warnings == ()
    assert text_of(Graph(grammar.data, UNITS), "kitchen light on") == "Kitchen Light on"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_windows_line_ends_and_byte_order_marks(saved, encoding):
    text = EXAMPLE.read_text("utf-8").replace("\n", "\r\n")
    assert read_home(saved(text.encode(encoding))) == read_home(EXAMPLE)


def test_stray_tabs_are_spaces(saved):
    text = "entities:\t\n- name:\tLamp\t\n  domain: light\t# by the door\n"
    assert read_home(saved(text)) == Home((Entity(("Lamp",), "light"),))


def test_other_letter_case_short_forms_and_names_that_yaml_would_convert(saved):
    text = """
Areas: [No, {Name: 101, Floor: 007}]
ENTITIES:
- {Name: on, Domain: Media Player, Device Class: TV, Aliases: 12:30, Area: no}
- {name: None, domain: light, aliases: [1.10, true, 2027-01-02], area: Shed}
"""
    assert read_home(saved(text)) == Home(
        (
            Entity(("on", "12:30"), "media_player", "tv", "no"),
            Entity(("None", "1.10", "true", "2027-01-02"), "light", area="Shed"),
        ),
        (Area(("No",)), Area(("101",), "007"), Area(("Shed",))),
        (Floor(("007",)),),
    )


def test_values_that_yaml_would_convert_stay_words_in_sentences(saved):
    text = """
language: en
intents: {Vote: {data: [{sentences: [yes, "vote {choice} {n}"]}]}}
lists:
  choice: {values: [on, No, 101], wildcard: false}
  n: {range: {from: 1, to: 3, digits: off}}
"""
    graph = Graph(grammar_from_files(None, [saved(text)], UNITS).data, UNITS)
    said = ["yes", "vote on two", "vote no one", "vote one oh one three"]
    written = ["yes", "vote on two", "vote No one", "vote 101 three"]
    assert [text_of(graph, spoken) for spoken in said] == written


def test_a_generated_home_survives_being_saved(saved):
    home = generate_home(80)
    assert len(home.entities) == 80
    assert read_home(saved(home_yaml(home))) == home


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "not a home"),
        ("name,domain\nLamp,light\n", "not a home"),
        ("intents: {}", "not a home"),
        (b"RIFF\x24\x08\x00\x00WAVEfmt \x10\x00\x80\xbb", "not text in UTF-8"),
        ("areas: [Küche]".encode("cp1252"), "not text in UTF-8"),
        ('entities:\n- name: "La', "not valid YAML at line 2"),
        ("entities:\n\t- name: Lamp", "not valid YAML at line 2: .* not tabs"),
        ("language:\xa0en\nareas: [Hall]", "not valid YAML at line 2: .* no-break spaces"),
        ("```yaml\nareas: [Hall]\n```", "not valid YAML at line 1: .* remove the lines"),
        ("entities:\n- name: Lamp\n", "'Lamp' has no domain"),
        ("entities:\n- name: Lamp\n  domain: lig", "'lig' is no domain"),
        ("entities:\n- domain: light\n", "item 1 of `entities` has no name"),
        ("entities:\n- {name: A, domain: light, alias: B}", "the key 'alias'"),
        ("entities:\n- {name: {old}, domain: light}", "put it in quotes"),
        ("entities:\n- name: A\n  domain: light\n  name: B", "line 4: the key 'name' is repeated"),
        ("entities: Lamp", "must be a list"),
        ("areas: []\npronunciations: [a]", "how it sounds"),
        ("areas: []\nlanguage: de", "only English"),
        ("- " * 1_000_000, "nested too deeply"),
        ("areas: &again [*again]", "nested too deeply"),
        ("#" * 5_000_000, "larger than"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_home_gets_one_line_with_the_file_and_the_cause(saved, content, cause):
    path = saved(content)
    with pytest.raises(GrammarError, match=cause) as raised:
        grammar_from_files(path, [], UNITS)
    assert str(raised.value).startswith(f"{path}: ") and "\n" not in str(raised.value)


def test_missing_and_swapped_files_are_named(tmp_path):
    with pytest.raises(GrammarError, match=r"gone\.yaml: No such file"):
        grammar_from_files(tmp_path / "gone.yaml", [], UNITS)
    with pytest.raises(GrammarError, match=r"home\.yaml: not a file of sentences"):
        grammar_from_files(None, [EXAMPLE], UNITS)
