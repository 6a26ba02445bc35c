"""Homes and short cuts that the grammar's tests share."""

from functools import cache

from oido.core.grammar.compiler import compile_grammar
from oido.core.grammar.home import Area, Entity, Floor, Home
from oido.core.lexicon import PHONEMES
from oido.graph import Graph

UNITS = ("", *PHONEMES)
PIECES = ("", " ", " the", "er", *"abcdefghijklmnopqrstuvwxyz'")
"""The units of an English model that spells."""
SPANISH_PIECES = ("", " ", " la", "ción", *"abcdefghijklmnopqrstuvwxyzáéíóúüñ")


def entity(names, domain="light", area=None, **fields):
    return Entity((names,) if isinstance(names, str) else names, domain, area=area, **fields)


HOUSE = Home(
    floors=(Floor(("Upstairs",)), Floor(("Ground", "Downstairs"))),
    areas=(
        Area(("Kitchen",), "Ground"),
        Area(("Living Room", "Lounge"), "Ground"),
        Area(("Study",), "Upstairs"),
        Area(("Loft",), "Upstairs"),
        Area(("Garage",), "Ground"),
    ),
    entities=(
        entity("Kitchen Light", area="Kitchen"),
        entity("Study Light", area="Study"),
        entity("Desk Lamp", area="Study", attributes={"supported_color_modes": ["brightness"]}),
        entity("Pantry Light", attributes={"supported_color_modes": ["onoff"]}),
        entity("Porch Lamp"),
        entity("Spots", area="Loft"),
        entity("Spots", area="Living Room"),
        entity("Pendant", area="Living Room"),
        entity("Pendant 2", area="Living Room"),
        entity("Kettle", "switch", "Kitchen"),
        entity("Study Fan", "fan", "Study"),
        entity("Garage Door", "cover", "Garage", device_class="garage", features=3),
        entity("Loft Blind", "cover", "Loft", device_class="blind"),
        entity("Hatch", "cover", features=3),
        entity("Sprinkler", "valve"),
        entity("Side Door", "lock", "Kitchen"),
        entity(("TV", "Telly"), "media_player", "Living Room"),
        entity("Radio", "media_player", "Kitchen", features=1),
        entity("Thermostat", "climate", "Living Room"),
        entity("Outdoor Humidity", "sensor", device_class="humidity"),
        entity("Skylight", "binary_sensor", "Loft"),
        entity("Movie Night", "scene", "Living Room"),
        entity("Party Time", "script"),
        entity("Open Gate", "script"),
        entity("Doorbell", "button"),
        entity("Chores", "todo"),
        entity("Roborock", "vacuum"),
        entity("Sheep", "lawn_mower"),
        entity("Anna", "person"),
        entity("Forecast", "weather"),
    ),
)

CASA = Home(
    floors=(Floor(("Alta", "Arriba")), Floor(("Baja",))),
    areas=(
        Area(("Cocina",), "Baja"),
        Area(("Salón", "Sala de estar"), "Baja"),
        Area(("Despacho",), "Alta"),
        Area(("Baño",), "Alta"),
        Area(("Garaje",), "Baja"),
    ),
    entities=(
        entity("Luz de la cocina", area="Cocina"),
        entity("Flexo", area="Despacho", attributes={"supported_color_modes": ["brightness"]}),
        entity("Farol", attributes={"supported_color_modes": ["onoff"]}),
        entity("Plafón", area="Baño"),
        entity("Plafón", area="Salón"),
        entity("Lámpara de pie", area="Salón"),
        entity("Aplique 2", area="Despacho"),
        entity("Cafetera", "switch", "Cocina"),
        entity("Extractor", "fan", "Baño"),
        entity("Puerta del garaje", "cover", "Garaje", device_class="garage", features=3),
        entity("Persiana del salón", "cover", "Salón", device_class="blind"),
        entity("Trampilla", "cover", features=3),
        entity("Riego", "valve"),
        entity("Puerta principal", "lock", "Cocina"),
        entity(("TV", "Televisor"), "media_player", "Salón"),
        entity("Radio", "media_player", "Cocina", features=1),
        entity("Termostato", "climate", "Salón"),
        entity("Humedad exterior", "sensor", device_class="humidity"),
        entity("Claraboya", "binary_sensor", "Baño"),
        entity("Noche de cine", "scene", "Salón"),
        entity("Fiesta", "script"),
        entity("Abrir verja", "script"),
        entity("Tareas", "todo"),
        entity("Conga", "vacuum"),
        entity("Begoña", "person"),
        entity("Pronóstico", "weather"),
    ),
)


def graph_of(home=None, *documents, language="en", units=None, **more):
    units = units or {"en": UNITS, "es": SPANISH_PIECES}[language]
    files = {f"file{index}.yaml": document for index, document in enumerate(documents)}
    grammar = compile_grammar(units, home, files, language=language, **more)
    graph = Graph(grammar.data, units, language)
    graph.grammar = grammar
    return graph


@cache
def house():
    return graph_of(HOUSE, triggers=["time for bed", ["good night", "night night"]])


def sentences(*templates, intent="Custom", block=None, **sections):
    """A file of custom sentences."""
    data = {"sentences": list(templates), **(block or {})}
    return {"language": "en", "intents": {intent: {"data": [data]}}, **sections}


def heard(graph, spoken):
    """The command that these words are, or None."""
    readings = graph.parse(spoken)
    return readings[0] if readings and not readings[0].veto else None


def text_of(graph, spoken):
    command = heard(graph, spoken)
    return command and command.text
