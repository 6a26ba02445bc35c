"""Makes up a realistic home of any size, for tests and benchmarks: `python -m oido.homes 200`."""

import argparse
import random
from itertools import count

import yaml

from oido.core.grammar.home import Area, Entity, Floor, Home

_ROOMS = (
    "Kitchen", "Living Room", "Bedroom", "Office", "Bathroom", "Hallway", "Garage", "Dining Room",
    "Garden", "Guest Room", "Basement", "Porch", "Laundry", "Nursery", "Loft", "Study", "Pantry",
    "Patio", "Workshop", "Gym",
)  # fmt: skip
_WINGS = ("", "North ", "Annex ", "Cottage ", "South ")
_FLOORS = ("Downstairs", "Upstairs", "Outside")
_WHERE = ("", "", "", "Left ", "Right ", "Main ", "Corner ", "Small ", "Back ", "Front ")
_PEOPLE = ("Anna", "Ben", "Chloe", "Dmitri", "Grandma", "Priya")
_THINGS = (
    # weight, domain, device class, supported features, names
    (30, "light", None, None, ("Light", "Ceiling Light", "Lamp", "Spots", "LED Strip", "Pendant")),
    (12, "switch", "outlet", None, ("Plug", "Heater", "Charger", "Dehumidifier", "Socket")),
    (8, "sensor", "temperature", None, ("Temperature",)),
    (6, "sensor", "humidity", None, ("Humidity",)),
    (4, "sensor", "carbon_dioxide", None, ("CO2",)),
    (6, "binary_sensor", "motion", None, ("Motion", "Occupancy")),
    (5, "binary_sensor", "window", None, ("Window",)),
    (5, "cover", "blind", 15, ("Blind", "Blinds")),
    (2, "cover", "curtain", 3, ("Curtains",)),
    (4, "media_player", "speaker", 4194304 | 0x43F, ("Speaker", "Sonos", "Radio")),
    (2, "media_player", "tv", 0x5BD, ("TV", "Projector")),
    (3, "climate", None, 9, ("Thermostat", "Radiator", "A/C")),
    (3, "fan", None, 49, ("Fan", "Air Purifier")),
    (2, "lock", None, None, ("Door", "Lock")),
    (4, "scene", None, None, ("Relax", "Movie Night", "Dinner", "Reading")),
    (2, "script", None, None, ("Good Night", "Wake Up", "Party Time")),
    (1, "vacuum", None, None, ("Vacuum", "Roborock")),
    (1, "todo", None, 7, ("Chores", "Shopping List")),
)
_COLOR_MODES = (["onoff"], ["brightness"], ["color_temp"], ["color_temp", "xy"])


def generate_home(entities: int, areas: int | None = None, seed: int = 0) -> Home:
    """Most entities are named after their area. A few share a name, or have an alias."""
    rng = random.Random(seed)
    names = [wing + room for wing in _WINGS for room in _ROOMS]
    names = names[: areas or min(60, 3 + entities // 16)]
    made: dict[tuple[str, str], Entity] = {}
    while len(made) < entities:
        _, domain, device_class, features, nouns = rng.choices(_THINGS, [t[0] for t in _THINGS])[0]
        area, noun = rng.choice(names), rng.choice(nouns)
        owner = rng.choices([f"{area} ", f"{rng.choice(_PEOPLE)}'s ", ""], [16, 1, 3])[0]
        stem = owner + rng.choice(_WHERE) + noun
        numbered = (stem if number == 1 else f"{stem} {number}" for number in count(1))
        name = next(name for name in numbered if (name, area) not in made)
        aliases = (f"{rng.choice(_PEOPLE)}'s {name}",) if rng.random() < 0.1 else ()
        state = {"supported_color_modes": rng.choice(_COLOR_MODES)} if domain == "light" else {}
        made[name, area] = Entity((name, *aliases), domain, device_class, area, features, state)
    return Home(
        tuple(made.values()),
        tuple(Area((name,), _FLOORS[index % len(_FLOORS)]) for index, name in enumerate(names)),
        tuple(Floor((name,)) for name in _FLOORS),
    )


def home_yaml(home: Home) -> str:
    """In the format that `oido.home.read_home` reads."""

    def item(names: tuple[str, ...], **fields: object) -> dict[str, object]:
        fields = {"name": names[0], "aliases": list(names[1:]), **fields}
        return {key: value for key, value in fields.items() if value not in (None, [])}

    document = {
        "floors": [item(floor.names) for floor in home.floors],
        "areas": [item(area.names, floor=area.floor) for area in home.areas],
        "entities": [
            item(
                entity.names,
                domain=entity.domain,
                device_class=entity.device_class,
                area=entity.area,
                supported_features=entity.features,
                supported_color_modes=[*entity.attributes.get("supported_color_modes", ())],
            )
            for entity in home.entities
        ],
    }
    return yaml.safe_dump(document, sort_keys=False, allow_unicode=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Prints a made-up home as YAML.")
    parser.add_argument("entities", type=int)
    print(home_yaml(generate_home(parser.parse_args().entities)), end="")
