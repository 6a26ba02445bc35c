"""What the fuzzers do, briefly and the same on every run."""

import random
import subprocess
import tracemalloc

import pytest

from tests.fuzz import harnesses, parsers, seeds
from tests.fuzz.__main__ import TARGETS

ROUNDS = 80


@pytest.fixture(scope="module")
def replay(tmp_path_factory):
    folder = tmp_path_factory.mktemp("replay")
    return harnesses.build_replay(folder / "replay"), harnesses.environment(folder)


@pytest.mark.parametrize("target", [name for name in TARGETS if TARGETS[name] == "stored"])
def test_a_damaged_file_is_refused_or_harmless(replay, tmp_path, target):
    program, environment = replay
    inputs = getattr(seeds, target)()
    for number, data in enumerate(inputs):
        (tmp_path / str(number)).write_bytes(data)
    command = [program, str(ROUNDS), *sorted(tmp_path.iterdir())]
    lines = subprocess.check_output(command, env=environment, text=True).splitlines()
    assert len(lines) == len(inputs)
    for whole, damaged in (map(int, line.split()) for line in lines):
        assert whole == 1
        assert 0 < damaged < ROUNDS


@pytest.mark.parametrize("target", [name for name in TARGETS if not TARGETS[name]])
def test_damaged_input_raises_nothing_but_a_refusal(target):
    rng = random.Random(0)
    for seed in getattr(seeds, target)():
        for _ in range(ROUNDS if len(seed) < 2000 and target != "nemo" else 8):
            getattr(parsers, target)(parsers.damaged(seed, rng))
        getattr(parsers, target)(seed[: len(seed) // 2])


def test_a_pickle_cannot_ask_for_a_huge_table():
    (number,) = (n for n, name in enumerate(parsers.nemo_parts()) if name.endswith(".pkl"))
    tracemalloc.start()
    parsers.nemo(bytes([number]) + b"\x80\x02}r" + (1 << 24).to_bytes(4, "little") + b".")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000_000
