"""Rows and their augmentation, on a tape of tones whose pitches stand for units."""

import json
import random

import numpy as np
import pytest
import soundfile
import torch

from training import augment, loss
from training.augment import Augmenter
from training.features import FRAME_SAMPLES, RATE
from training.rows import LESSON_LAG, ROW_FRAMES, ROW_SECONDS, Planner, played
from training.tapes import Phrase, Speech

ROWS = 16
FRAMES = 20


@pytest.fixture
def speech(tmp_path):
    """Each phrase is one unit, with one loud frame that its lesson marks."""
    random.seed(0)
    torch.manual_seed(0)
    units = range(1, 31)
    time = np.arange(FRAMES * FRAME_SAMPLES).reshape(FRAMES, -1) / RATE
    marks = (np.arange(FRAMES) == 12)[:, None]
    tape = [np.sin(2 * np.pi * (400 + 100 * unit) * time) * (0.02 + 0.2 * marks) for unit in units]
    soundfile.write(tmp_path / "0.flac", np.ravel(tape), RATE)
    np.save(tmp_path / "0.npy", np.tile(marks, (len(units), 1)).astype(np.float16))
    phrases = [Phrase(FRAMES, [unit], [39] * (unit % 2), unit % 3 > 0) for unit in units]
    (tmp_path / "0.json").write_text(json.dumps(phrases))
    return Speech([tmp_path], "cpu")


@pytest.fixture
def plan(speech):
    return next(iter(Planner(speech, ROWS)))


@pytest.fixture
def rows(speech, plan):
    return [*map(torch.cat, zip(*(played(speech, each) for each in plan.places), strict=True))]


def test_targets_are_the_whole_phrases_that_a_row_plays(plan):
    places = [row for group in plan.places for row in group]
    assert len(places) == ROWS
    assert plan.lengths[0].max() > 4
    for row, (said, rival) in zip(places, plan.units.transpose(0, 1), strict=True):
        phrases = (row[row > 0] - 1).view(-1, FRAMES) // FRAMES + 1
        assert (phrases == phrases[:, :1]).all()
        assert said[said > 0].tolist() == phrases[:, 0].tolist()
        assert rival[rival != said].tolist() == [39] if (said % 2).any() else not rival.any()


def test_lessons_and_spans_move_with_the_sound(plan, rows):
    spectra, lessons, _ = rows
    power = torch.fft.irfft(spectra).view(ROWS, ROW_FRAMES, -1).square().mean(2)
    frames = torch.arange(ROW_FRAMES)
    assert len({group.shape[1] for group in plan.places}) > 1
    for row in plan.lengths[0].nonzero()[:, 0]:
        heard = frames[power[row] > 1e-5] * ROW_SECONDS / ROW_FRAMES
        assert torch.allclose(heard[[0, -1]], plan.spans[row], atol=0.09)
        first = frames < heard[0] * ROW_FRAMES / ROW_SECONDS + FRAMES
        weights = (power[row] - 4e-4).relu() * first, lessons[row, :, 0] * first
        loud, marked = ((each * frames).sum() / each.sum() for each in weights)
        assert marked - loud == pytest.approx(LESSON_LAG, abs=0.35)


def test_augmentation_differs_at_each_call_and_stays_in_the_engines_range(speech, plan, rows):
    augmenter = Augmenter(ROWS, speech.frames, [], [np.array([0, 1, 0.5], np.float32)])
    first, second = (augmenter(rows[0], plan.spans) for _ in range(2))
    assert first.shape == (ROWS, 4 * ROW_FRAMES, 80)
    assert (first - second).abs().mean((1, 2)).min() > 0.01
    assert first.min() > -0.76
    assert first.max() < 1.7


def test_a_lone_talker_is_never_the_background_of_no_speech(speech, monkeypatch):
    shares = {name: (float("talker" in name), 0) for name in augment.BACKGROUNDS}
    monkeypatch.setattr(augment, "BACKGROUNDS", shares)
    augmenter = Augmenter(ROWS, speech.frames, [], [])
    rooms, spoken = augmenter._room_spectra(), torch.arange(ROWS)[:, None] % 2 == 0
    heard = augmenter._backgrounds(rooms, 1, spoken).any(1, True)
    assert torch.equal(heard, spoken)


def test_a_near_miss_costs_only_when_it_is_not_clearly_beaten(plan):
    def losses(units):
        frames = units[:, : ROW_FRAMES // 2].repeat_interleave(2, 1) * (
            torch.arange(ROW_FRAMES) % 2
        )
        scores = (30 * torch.nn.functional.one_hot(frames, 40).float()).log_softmax(2)
        return loss.spelling(scores.repeat(2, 1, 1), plan)

    assert max(losses(plan.units[0])) < 0.01
    assert min(losses(plan.units[1])) > 100
