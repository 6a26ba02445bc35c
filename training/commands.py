"""Sentences to synthesise: Home Assistant's own, in many homes, with their near misses."""

import random
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from oido.core.grammar.compiler import compile_grammar
from oido.core.lexicon import household_words, look_up
from oido.graph import Graph
from oido.homes import generate_home

from .general_english import general_english
from .near_misses import near_miss
from .phonemes import UNITS

SENTENCES_PER_HOME = 1000

# What people say around a command, to ask for it or not to.
_OPENINGS = ["please", "could you", "can you", "don't", "do not", "did you", "okay nabu", "never"]


def _other_words() -> list[str]:
    general = general_english()
    common = [general.words[i] for i in general.alone.argsort()[-8000:-200]]
    return [word for word in [*common, *household_words()] if word.isalpha() and look_up(word)]


def commands(seed: int) -> Iterator[str]:
    rng = random.Random(seed)
    others = _other_words()

    def anything(rng: random.Random) -> str:
        return " ".join(rng.choices(others, k=rng.randint(1, 2)))

    for home_seed in count(seed * 1000):
        home = generate_home(120, seed=home_seed)
        # Half the names are arbitrary, so that the network listens to names and doesn't guess them.
        entities = [
            replace(entity, names=(anything(rng),)) if rng.random() < 0.5 else entity
            for entity in home.entities
        ]
        graph = Graph(compile_grammar(UNITS, replace(home, entities=tuple(entities))).data, UNITS)
        for _ in range(SENTENCES_PER_HOME):
            words = graph.sample(rng, anything).spoken.split()
            if len(words) > 10 or not all(map(look_up, words)):
                continue
            opening = [rng.choice(_OPENINGS)] if rng.random() < 0.15 else []
            yield " ".join(opening + words)
            if (other := near_miss(words, rng)) and rng.random() < 0.5:
                yield " ".join(other)
