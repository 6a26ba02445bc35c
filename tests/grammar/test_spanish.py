"""Spanish sentences mean to Home Assistant what they mean to the grammar, and are safe."""

import random
from functools import cache

import pytest
from hassil.numbers import get_rbnf_engine

from oido.core.grammar import spanish_numbers
from oido.core.grammar.home import Area, Home
from oido.core.grammar.result import GrammarError, Problem
from tests.grammar.agent import HERE, Agent
from tests.grammar.homes import CASA, entity, graph_of, heard, sentences, text_of
from tests.grammar.sampling import disagreements, unsaid_templates


@cache
def casa():
    return graph_of(CASA, language="es", triggers=["¿Ya es de día?", "abre la gatera"])


@cache
def agent():
    return Agent(CASA, language="es")


def frases(*templates, **more):
    return sentences(*templates, **more) | {"language": "es"}


def test_a_meaning_is_one_intent_target_and_value_in_home_assistant():
    intents, texts = disagreements(CASA, graph_of(CASA, language="es"), agent(), 900)
    assert len(intents) >= 33
    assert texts == []


def test_every_template_can_be_said():
    assert unsaid_templates(CASA, "apaga la luz", "es") == ["[el|la|los|las] {name}"]


def test_no_command_survives_a_denial():
    graph, rng = casa(), random.Random(0)
    for _ in range(300):
        command = graph.sample(rng)
        if command.text == command.spoken or not command.wildcard_words:
            denied = heard(graph, f"no {command.spoken}")
            assert not denied or denied.text.startswith("no "), command.spoken


LIGHTS = {"domain": "light"}


@pytest.mark.parametrize(
    ("spoken", "intent", "slots"),
    [
        ("enciende la luz de la cocina", "HassTurnOn", {"name": "Luz de la cocina"}),
        ("apaga las luces del salón", "HassTurnOff", {"area": "Salón", **LIGHTS}),
        ("oye podrías apagar la luz por favor", "HassTurnOff", {"area": HERE, **LIGHTS}),
        ("prendé el aplique dos", "HassTurnOn", {"name": "Aplique 2"}),
        ("enciende el plafón del baño", "HassTurnOn", {"name": "Plafón", "area": "Baño"}),
        ("apaga la tele", "HassTurnOff", {"name": "TV"}),
        ("abre la puerta principal", "HassTurnOff", {"name": "Puerta principal"}),
        ("pausa en el salón", "HassMediaPause", {"area": "Salón"}),
        ("pausa la música en el salón", "HassMediaPause", {"area": "Salón"}),
        (
            "pon el flexo al treinta y cinco por ciento",
            "HassLightSet",
            {"name": "Flexo", "brightness": 35},
        ),
        (
            "pon la luz del salón al cien por cien",
            "HassLightSet",
            {"area": "Salón", "brightness": 100, **LIGHTS},
        ),
        (
            "baja el toldo del salón al quince",
            "HassSetPosition",
            {"area": "Salón", "domain": "cover", "device_class": "awning", "position": 15},
        ),
        *(
            (f"pon la temperatura a {value}", "HassClimateSetTemperature", {"area": HERE} | slots)
            for value, slots in {
                "veintiún grados": {"temperature": 21},
                "veintiún grados y medio": {"temperature": 21.5},
                "veintiuno coma cinco grados": {"temperature": 21.5},
            }.items()
        ),
        ("pon un temporizador de treinta y un minutos", "HassStartTimer", {"minutes": 31}),
        ("temporizador de una hora y media", "HassStartTimer", {"hours": 1, "minutes": 30}),
        ("temporizador de un cuarto de hora", "HassStartTimer", {"minutes": 15}),
        (
            "apaga la cafetera dentro de un minuto",
            "HassStartTimer",
            {"minutes": 1, "conversation_command": "apaga la Cafetera"},
        ),
        ("añade piña a la lista de la compra", "HassShoppingListAddItem", {"item": "piña"}),
        (
            "pon música de camarón",
            "HassMediaSearchAndPlay",
            {"search_query": "camarón", "area": HERE},
        ),
    ],
)
def test_what_is_said_resolves(spoken, intent, slots):
    assert agent().match(heard(casa(), spoken).text)[:2] == (intent, slots)


@pytest.mark.parametrize(
    "spoken",
    [
        "no abras la puerta del garaje",
        "no abra la puerta del garaje",
        "por favor no enciendas la cafetera",
        "nunca apagues las luces",
        "no pongas el flexo al diez por ciento",
        "no abras la gatera",
        "abras la puerta principal",
        "abriste la puerta principal",
        "has abierto la puerta del garaje",
        "apagó la luz",
        "quién abre la puerta del garaje",
        "está la luz al cincuenta por ciento",
        "es conecta la cafetera",
        "pon un temporizador de ciento diez minutos",
        "pon el farol al diez por ciento",
    ],
)
def test_a_decoy_is_heard_and_not_obeyed(spoken):
    assert casa().parse(spoken)[0].veto


@pytest.mark.parametrize(
    "spoken",
    [
        "la cafetera",
        "extractor uno",
        "eh conecta la cafetera",
        "abre la puerta del cobertizo",
        "pon la estufa a veinte grados",
        "ver para creer",
    ],
)
def test_what_would_do_harm_is_left_out(spoken):
    assert casa().parse(spoken) == []


@pytest.mark.parametrize(
    ("spoken", "guarded"),
    [
        ("abre la puerta principal", True),
        ("quita el cerrojo de la puerta principal", True),
        ("abre la puerta del garaje", True),
        ("sube la persiana del salón al diez", True),
        ("abre el riego", True),
        ("ejecuta abrir verja", True),
        ("abre la gatera", True),
        ("cierra con llave la puerta principal", False),
        ("cierra la puerta del garaje", False),
        ("ejecuta fiesta", False),
        ("ya es de día", False),
    ],
)
def test_opening_is_guarded(spoken, guarded):
    assert heard(casa(), spoken).guarded == guarded


@pytest.mark.parametrize(
    ("template", "guarded"),
    [
        ("desactiva la alarma", True),
        ("desbloquea el coche", True),
        ("ábreme", True),
        ("fabrica hielo", False),
    ],
)
def test_a_custom_sentence_is_guarded_by_its_words(template, guarded):
    assert heard(graph_of(None, frases(template), language="es"), template).guarded == guarded


@pytest.mark.parametrize(
    ("spoken", "settled"),
    [
        ("apaga la cafetera", True),
        ("enciende las luces del salón", True),
        ("qué hora es", True),
        ("apaga la luz", False),
        ("apaga el plafón", False),
        ("pon un temporizador de cinco minutos", False),
        ("pon el termostato a veintiún grados", False),
        ("pon el flexo al treinta", False),
    ],
)
def test_the_turn_waits_only_where_more_words_would_matter(spoken, settled):
    assert heard(casa(), spoken).settled == settled


def test_numbers_are_spelled_as_unicode_has_them():
    engine = get_rbnf_engine("es")
    for number in [*range(1100), 2700, 21_000, 31_001, 10**6, 21_500_021]:
        assert spanish_numbers.cardinal(number)[0] == engine.format_number(number).text


@pytest.mark.parametrize(
    ("name", "ways"),
    [
        ("Sala 101", ["sala ciento uno", "sala uno cero uno"]),
        ("Luz 1.ª planta", ["luz primera planta"]),
        ("Foco 3er piso", ["foco tercer piso"]),
        ("Enchufe nº 2", ["enchufe dos", "enchufe número dos"]),
        ("Tira LED 2,5 m", ["tira led dos coma cinco eme"]),
        ("A/C Hab. Mamá & Papá", ["aire acondicionado habitación mamá y papá"]),
        ("Sensor CO2", ["sensor ce o dos", "sensor dióxido de carbono"]),
        ("PINGÜINO_niños", ["pingüino niños"]),
        ("Balco\u0301n", ["balcón"]),
        ("💡 Llum d'Àngels", ["llum dangels"]),
    ],
)
def test_a_name_is_said_in_its_usual_ways_and_written_as_it_is(name, ways):
    graph = graph_of(Home((entity(name),)), frases("mira {name}"), language="es")
    assert {text_of(graph, f"mira {way}") for way in ways} == {f"mira {name}"}


def test_a_name_that_was_typed_without_its_accent_is_heard_with_it():
    graph = graph_of(Home(areas=(Area(("Salon",)), Area(("Bano",)))), language="es")
    assert text_of(graph, "apaga el salón") == "apaga el Salon"
    assert text_of(graph, "apaga el baño") == "apaga el Bano"


def test_names_that_only_their_spelling_tells_apart_are_not_obeyed():
    graph = graph_of(Home((entity("Valla"), entity("Baya"), entity("Foco"))), language="es")
    assert [w.kind for w in graph.grammar.warnings] == [Problem.SOUND_ALIKE]
    assert not heard(graph, "apaga valla") and not heard(graph, "apaga baya")


@pytest.mark.parametrize("language", ["es-MX", "Español", "Spanish"])
def test_a_file_may_give_its_language_by_name(language):
    assert heard(graph_of(None, sentences("ve") | {"language": language}, language="es"), "ve")


def test_sentences_must_be_in_the_language_of_the_model():
    with pytest.raises(GrammarError, match=r"file0\.yaml: its language is 'en', .* only Spanish"):
        graph_of(None, sentences("go"), language="es")
