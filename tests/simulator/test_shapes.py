"""The published architectures on the simulated chip, at their full size."""

import json
from dataclasses import replace

import pytest

from oido import cli
from oido.bench.chip import Budget, OnChip, promised_stack_bytes
from oido.bench.shapes import SHAPES, Shape, babble, random_model
from oido.bench.turns import OnComputer, play_scripted, summarize
from oido.conformer.description import Streaming

KB, MB = 1 << 10, 1 << 20
# Half of the real-time factors that their own engine's authors measured, or a little less.
REQUIRED = {
    "conformer-int8": 0.95,
    "conformer-int4": 0.88,
    "transducer": 0.94,
    "stream-int8": 0.95,
    "v2a": 0.36,
    "v2b": 0.27,
}
SMALL = Shape(width=48, heads=2, blocks=1, channels=16, hidden=96)


def on_chip(shape, seconds, budget):
    samples = babble(seconds)
    model = random_model("test", shape, [samples])
    chip, computer = OnChip(model, None, budget), OnComputer(model, None)
    turn = play_scripted(chip, samples)
    assert turn.matches(play_scripted(computer, samples))
    assert computer.decoder_steps > 3 * seconds
    assert chip.chip.stack_bytes <= promised_stack_bytes()
    return chip, turn


@pytest.mark.parametrize("name", SHAPES)
def test_each_is_twice_as_fast_as_published_with_the_computers_bits(cross_tools, name):
    chip, turn = on_chip(SHAPES[name], 1.5, Budget(96 * KB, 8 * MB))
    assert summarize([turn])["rtf"] <= REQUIRED[name]
    assert chip.sram_bytes >= chip.model.memory.fast, "all of its buffers are in SRAM"


@pytest.mark.parametrize(
    "shape", [SMALL, replace(SMALL, bits=4, stacking=True, streaming=Streaming(8, 16))]
)
def test_a_long_turn_with_little_sram_gives_the_computers_bits(cross_tools, shape):
    chip, _ = on_chip(shape, 7, Budget(16 * KB, 8 * MB))
    report = chip.self_test()
    assert report["sums_right"]
    assert report["network_cycles"] > report["samples"] > 16_000


def test_the_command_times_a_shape_without_files(monkeypatch, capsys):
    monkeypatch.setitem(SHAPES, "v2b", SMALL)
    assert cli.main(["bench", "--shape", "v2b", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["encoded_s"] == 6
    assert cli.main(["bench", "--shape", "v2b"]) == 0
    assert "four tokens a second" in capsys.readouterr().out
    assert cli.main(["bench", "--shape", "v2b", "--model", "other.oido"]) == 1
    assert "takes no model" in capsys.readouterr().err
