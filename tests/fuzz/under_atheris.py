"""Fuzzes one of parsers.py: python -m tests.fuzz.under_atheris NAME [LIBFUZZER_OPTION...]"""

import random
import signal
import sys

import atheris

with atheris.instrument_imports(include=["oido"]):
    from tests.fuzz import parsers

HANG_S = 20


def on_hang(*_):
    raise TimeoutError(f"more than {HANG_S} s of processor time")


def try_input(data):
    signal.setitimer(signal.ITIMER_VIRTUAL, HANG_S)
    parser(data)


def mutate(data, room, seed):
    rng = random.Random(seed)
    return parsers.damaged(data, rng) if rng.random() < 0.5 else atheris.Mutate(data, room)


if __name__ == "__main__":
    parser = getattr(parsers, sys.argv.pop(1))
    signal.signal(signal.SIGVTALRM, on_hang)
    atheris.Setup(sys.argv, try_input, custom_mutator=mutate)
    atheris.Fuzz()
