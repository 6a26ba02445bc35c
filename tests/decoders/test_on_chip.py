"""The decoders and a subword grammar's search on the simulated chip."""

from string import ascii_lowercase

import numpy as np
import pytest

from oido.bench.chip import Budget, OnChip, promised_stack_bytes
from oido.core.grammar.compiler import compile_grammar
from oido.core.result import Kind
from oido.engine import Grammar
from oido.subwords import LONGEST_SPELLING
from simulator.engine import Region
from tests.decoders.models import random_ctc, random_frames, random_transducer
from tests.decoders.rig import Rig, reading_logits, scores

pytestmark = pytest.mark.usefixtures("cross_tools")


def heard_on_chip(model, frames, grammar=None):
    listener = OnChip(model, grammar, Budget(96 << 10, 2 << 20))
    chip = listener.chip
    listener.start(live=False)
    rows = chip.allocate(Region.PSRAM, frames.tobytes())
    sounds = chip.allocate(Region.SRAM, bytes(4 * len(frames)))
    chip.call("oido_inspect_decoder", listener.engine, rows, len(frames), sounds)
    chip.call("oido_end_turn", listener.engine, 0)
    assert chip.stack_bytes <= promised_stack_bytes()
    return listener.outcome()[0].to_result()


@pytest.mark.parametrize("make", [random_ctc, random_transducer])
def test_the_chip_writes_the_computers_text(make):
    rng = np.random.default_rng(1)
    rig, frames = Rig(make(rng)), random_frames(rng, 40)
    expected = rig.hear(frames)
    assert len(expected.text) > 10
    assert heard_on_chip(rig.model, frames) == expected


def test_the_longest_piece_fits_in_the_stack():
    word = "counterproductively"
    assert len(f" {word}") == LONGEST_SPELLING
    tokens = [" ", *ascii_lowercase, f" {word}"]
    rig = Rig(reading_logits(tokens))
    grammar = compile_grammar(rig.model.units, None, triggers=[f"{word} {{thing}}"])
    grammar, frames = Grammar(rig.model, grammar.data), scores(tokens, [f" {word}", *" ok"])
    result = heard_on_chip(rig.model, frames, grammar)
    assert (result.kind, result.text) == (Kind.COMMAND, f"{word} ok")
    assert result == rig.hear(frames, grammar)
