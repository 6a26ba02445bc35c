"""Writes a home, and recordings that come close to its commands: `python -m tests.near_misses OUT`.

`oido eval` then counts the real commands among them, and how many of the rest cause an action.
"""

import random
import shutil
import sys
from pathlib import Path

from oido.core.grammar.spelling import Speller
from oido.homes import generate_home, home_yaml
from tests.speech import VOICES, spoken_file

ORDERS = {
    "light": ["turn on the {}", "turn off the {}", "switch the {} off", "{} on",
              "set the {} to forty percent"],
    "switch": ["turn on the {}", "turn the {} off"],
    "fan": ["turn on the {}", "turn off the {}"],
    "cover": ["open the {}", "close the {}"],
    "lock": ["lock the {}", "unlock the {}"],
    "media_player": ["pause the {}", "turn off the {}"],
}  # fmt: skip
NOT_ORDERS = [
    "don't {}", "do not {}", "never {}", "did you {}", "why did you {}", "she won't {}",
    "who will {}", "I forgot to {}", "we never {}", "no need to {}", "how do I {}", "{} tomorrow",
    "{} when I leave", "{} no wait", "he said {}",
]  # fmt: skip
REMARKS = [
    "the {} is broken", "I like the {}", "where is my {}", "clean the {}", "look at the {}",
    "stand on the {}", "get off the {}", "I bought a new {}", "turn around the {}", "move the {}",
]  # fmt: skip
EACH = 125


def things(home):
    usable = (entity for entity in home.entities if entity.domain in ORDERS)
    return [(entity.domain, " ".join(Speller().forms(entity.names[0])[0])) for entity in usable]


def sentences(home):
    """Commands; the same, denied or put off; commands for what other homes have; and remarks."""
    rng = random.Random(0)
    here = things(home)
    elsewhere = sorted(set(things(generate_home(400, areas=20, seed=1))) - set(here))

    def order(among):
        domain, name = rng.choice(among)
        return rng.choice(ORDERS[domain]).format(name)

    for _ in range(EACH):
        yield order(here)
        yield rng.choice(NOT_ORDERS).format(order(here))
        yield order(elsewhere)
        yield rng.choice(REMARKS).format(rng.choice(here)[1])


if __name__ == "__main__":
    folder, home = Path(sys.argv[1]), generate_home(200)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "home.yaml").write_text(home_yaml(home), "utf-8")
    rows = ["file\ttext\n"]
    for index, text in enumerate(sentences(home)):
        shutil.copy(spoken_file(text, VOICES[index // 4 % 2]), folder / f"{index}.wav")
        rows.append(f"{index}.wav\t{text}\n")
    (folder / "manifest.tsv").write_text("".join(rows), "utf-8")
