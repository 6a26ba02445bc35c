"""Times the compiler on homes of several sizes: `python -m tests.grammar.benchmark`."""

import time

from oido.core.grammar.compiler import compile_grammar
from oido.homes import generate_home
from tests.grammar.homes import UNITS


def measure(home):
    start = time.process_time()
    grammar = compile_grammar(UNITS, home)
    return time.process_time() - start, grammar


if __name__ == "__main__":
    print("| Entities | Areas | Seconds, best of 3 | Size, kB | States |\n|---|---|---|---|---|")
    for entities in (20, 200, 1500, 5000):
        home = generate_home(entities)
        seconds, grammar = min((measure(home) for _ in range(3)), key=lambda run: run[0])
        size, states = len(grammar.data) // 1000, grammar.counts.states
        print(f"| {entities:,} | {len(home.areas)} | {seconds:.2f} | {size:,} | {states:,} |")
