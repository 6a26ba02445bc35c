"""Whistle on the simulated chip."""

from pathlib import Path

import pytest

from oido.bench.chip import Budget, OnChip
from oido.bench.shapes import babble
from oido.bench.turns import OnComputer, play, play_scripted
from oido.binding import SAMPLE_RATE
from oido.core.grammar.bias import compile_names
from oido.engine import Grammar
from oido.model import Model
from oido.whistle.shape import published

from .models import RUNNER_UP, spoken, trained_model

pytestmark = pytest.mark.usefixtures("cross_tools")

SRAM, STACK = 96 << 10, 4096


def test_the_chip_hears_what_the_computer_hears():
    model = trained_model()
    names = Grammar(model, compile_names(["Siobhán"]).data)
    chip = OnChip(model, names, Budget(SRAM, 8 << 20))
    ((said, text),) = RUNNER_UP.items()
    turn = play(chip, spoken(said))
    assert turn.matches(play(OnComputer(model, names), spoken(said)))
    assert turn.result.text.decode() == text
    assert chip.self_test()["sums_right"]
    assert chip.chip.stack_bytes <= STACK


def test_the_published_size_gives_the_same_bits_faster_than_it_is_spoken():
    model = Model(published(), Path("whistle"))
    chip = OnChip(model, None, Budget(SRAM, 8 << 20))
    turn = play_scripted(chip, babble(2))
    assert turn.matches(play_scripted(OnComputer(model, None), babble(2)))
    assert len(turn.result.text.split()) == 8
    assert turn.busy_s < turn.result.encoded_samples / SAMPLE_RATE


def test_copies_that_a_long_utterance_overwrote_are_made_again():
    """The computer gives the engine the least memory, so its copies lie where the frames will."""
    model = Model(published(), Path("whistle"))
    fresh, used = OnComputer(model, None), OnComputer(model, None)
    play_scripted(used, babble(19))
    assert play_scripted(used, babble(1)).matches(play_scripted(fresh, babble(1)))
