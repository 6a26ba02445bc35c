"""Free text from each decoder, against the plain readings."""

from dataclasses import replace

import numpy as np
import pytest

from oido.bench.decoders import TOKENS_PER_SECOND, random_decoder, random_gru
from oido.binding import TEXT_BYTES
from oido.core.result import Kind
from tests.decoders import reading
from tests.decoders.models import TOKENS, random_ctc, random_frames, random_transducer
from tests.decoders.rig import LOUD, QUIET, STEADY, Rig, reading_logits, scores

SEEDS = range(12)


@pytest.mark.parametrize("seed", SEEDS[:4])
def test_greedy_ctc(seed):
    rng = np.random.default_rng(seed)
    ctc, frames = replace(random_ctc(rng), language_model=None), random_frames(rng)
    result = Rig(ctc).hear(frames)
    assert result.kind is Kind.FREE
    assert result.text == result.heard == reading.greedy(ctc, frames)


@pytest.mark.parametrize(
    "search",
    [
        {},
        {"beams": 2, "candidates": 3, "bonus": 1},
        {"beams": 8, "candidates": 16, "weight": 0.5, "bonus": 1.5},
        {"beams": 1, "weight": 1, "bonus": -1},
    ],
    ids=str,
)
def test_prefix_search_with_the_language_model(search):
    changed = 0
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        ctc, frames = random_ctc(rng, **search), random_frames(rng)
        expected = reading.prefix_search(ctc, frames)
        assert Rig(ctc).hear(frames).text == expected, seed
        changed += expected != reading.greedy(ctc, frames)
    assert changed > len(SEEDS) / 2, "the language model should matter in this test"


@pytest.mark.parametrize("most_per_frame", [1, 5])
def test_the_transducer_equals_greedy_search_however_its_frames_are_batched(most_per_frame):
    lengths = []
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        model = replace(random_transducer(rng), most_per_frame=most_per_frame)
        frames, rig = random_frames(rng, 40), Rig(model)
        expected = reading.transduce(model, frames)
        assert {rig.hear(frames, block=block).text for block in (1, 5, 64)} == {expected}, seed
        lengths.append(len(expected))
    assert np.median(lengths) > 15


@pytest.mark.parametrize("make", [random_ctc, random_transducer])
def test_a_turn_owes_nothing_to_the_one_before(make):
    rng = np.random.default_rng(1)
    rig, frames = Rig(make(rng)), random_frames(rng, 40)
    first = rig.hear(frames)
    assert rig.hear(random_frames(rng, 21)).text != first.text
    assert rig.hear(frames, block=3) == first


@pytest.mark.parametrize("kind", ["language_model", "transducer"])
def test_the_benchmarks_decoders_work_for_four_tokens_a_second_at_full_size(kind):
    rng = np.random.default_rng(0)
    frames = rng.normal(size=(100, 176)).astype(np.float32)
    decoder = random_decoder(kind, frames, 25, rng)
    rig = Rig(decoder)
    read = reading.transduce if kind == "transducer" else reading.prefix_search
    assert rig.hear(frames).text == read(decoder, frames)
    assert TOKENS_PER_SECOND <= rig.steps / 4 <= 1.5 * TOKENS_PER_SECOND


def test_the_language_model_rests_while_no_piece_could_enter_the_beam():
    rng = np.random.default_rng(0)
    rig = Rig(replace(reading_logits(TOKENS), language_model=random_gru(rng, len(TOKENS), 16, 16)))
    unsure = {" a": 0, " the": 1, " on": 1, " off": 1}
    faint = {None: 0, "s": 6.5}
    assert rig.hear(scores(TOKENS, [unsure, *[faint] * 5])).text in ("a", "the", "on", "off")
    assert rig.steps == 1


@pytest.mark.parametrize(
    ("pieces", "text"),
    [
        ([" ", " año", "s", " ", " ", "é", "", " "], "años é"),
        (["ing", " on", " on"], "ing on on"),
        ([" ", ""], ""),
        ([], ""),
    ],
)
def test_pieces_are_joined_with_single_spaces(pieces, text):
    result = Rig(reading_logits(TOKENS)).hear(scores(TOKENS, pieces))
    assert (result.text, result.kind) == (text, Kind.FREE if text else Kind.NONE)


def test_text_that_is_too_long_is_cut_between_pieces():
    frames = scores(TOKENS, [" 灯", "é"] * 100, gap=0)
    text = Rig(reading_logits(TOKENS)).hear(frames, live=True).text
    assert text == " ".join(["灯é"] * (TEXT_BYTES // 6))


@pytest.mark.parametrize(("sound", "text"), [(LOUD, "a the"), (STEADY, "")])
def test_steady_sound_is_not_speech(sound, text):
    frames = scores(TOKENS, [{" a": 0, None: 6}, {" the": 0, None: 6}])
    assert Rig(reading_logits(TOKENS)).hear(frames, sounds=[sound] * len(frames)).text == text


@pytest.mark.parametrize("with_language_model", [False, True])
def test_a_false_start_leaves_nothing_in_the_text(with_language_model):
    gru = random_gru(np.random.default_rng(0), len(TOKENS), 16, 16) if with_language_model else None
    rig = Rig(replace(reading_logits(TOKENS), language_model=gru))
    frames = scores(TOKENS, [" a", *[None] * 12, " lamp", " on"], after=30)
    assert rig.hear(frames, live=True, sounds=[QUIET] * len(frames)).text == "lamp on"
