"""Times the compiler on homes of several sizes: `python -m tests.grammar.benchmark`."""

import time

from oido.core.grammar.compiler import compile_grammar
from oido.homes import generate_home
from tests.grammar.homes import PIECES, SPANISH_PIECES, UNITS

MODELS = {
    "English phonemes": (UNITS, "en", (20, 200, 1500, 5000)),
    "English pieces": (PIECES, "en", (200, 1500)),
    "Spanish pieces": (SPANISH_PIECES, "es", (200, 1500)),
}


def measure(home, units, language):
    start = time.process_time()
    grammar = compile_grammar(units, home, language=language)
    return time.process_time() - start, grammar


if __name__ == "__main__":
    print("| Model | Entities | Areas | Seconds, best of 3 | Size, kB | States |")
    print("|---|---|---|---|---|---|")
    for model, (units, language, sizes) in MODELS.items():
        for entities in sizes:
            home = generate_home(entities)
            runs = (measure(home, units, language) for _ in range(3))
            seconds, grammar = min(runs, key=lambda run: run[0])
            figures = f"{seconds:.2f} | {len(grammar.data) // 1000:,} | {grammar.counts.states:,}"
            print(f"| {model} | {entities:,} | {len(home.areas)} | {figures} |")
