"""The turns of trained subword models: one that needs the whole utterance, and one that streams."""

import numpy as np
import pytest

from oido.core.errors import OidoError
from oido.core.result import Kind, Reason
from oido.engine import Recognizer
from tests.convert.clips import clip
from tests.convert.tiny import CTC, STREAMING, tiny_model
from tests.speech import RATE, joined, quiet, trimmed

TEXT = "how long do i boil a duck egg"


@pytest.fixture(params=[CTC, STREAMING], ids=["whole", "streaming"])
def either(request):
    return Recognizer(tiny_model(request.param))


@pytest.fixture
def whole():
    return Recognizer(tiny_model(CTC))


def hear(recognizer, samples, live=True, **options):
    recognizer.start(None, live, **options)
    recognizer.feed(samples)
    assert recognizer.done or not live
    return recognizer.finish()


@pytest.mark.parametrize("lead", [0, 0.3, 3])
def test_a_live_turn_ends_by_itself_after_the_wait(either, lead):
    speech = joined(quiet(lead), trimmed(clip(TEXT)))
    result = hear(either, joined(speech, quiet(3)))
    assert (result.kind, result.text) == (Kind.FREE, TEXT)
    assert 0.4 < result.end_s - len(speech) / RATE < 1.1
    assert either.raw_result.encoded_samples < len(speech) - lead * RATE + 1.4 * RATE


@pytest.mark.parametrize("live", [False, True])
def test_silence_is_never_encoded(either, live):
    result = hear(either, quiet(9), live)
    assert (result.kind, result.reason) == (Kind.NONE, Reason.NO_SPEECH)
    assert result.end_s == pytest.approx(8.2 if live else 9, abs=0.25)
    assert either.raw_result.encoded_samples == 0


@pytest.mark.parametrize("count", [0, 1, 199, 200, 319, 640])
def test_a_moment_of_sound_gives_nothing(either, count):
    assert hear(either, trimmed(clip(TEXT))[:count], live=False).kind == Kind.NONE


def test_the_tail_of_the_wake_word_does_not_end_the_turn(whole):
    tail = joined(quiet(0.1), trimmed(clip("what time is it"))[-3000:])
    assert hear(whole, joined(tail, quiet(1.5), clip(TEXT), quiet(2))).text == TEXT


def bang(seconds):
    return np.random.default_rng(0).normal(0, 9000, int(seconds * RATE)).astype(np.int16)


def test_faint_speech_after_a_loud_chime_is_heard_to_its_end(whole):
    speech = joined(quiet(0.1), bang(0.15), quiet(0.4), trimmed(clip(TEXT)) // 60)
    assert hear(whole, joined(speech, quiet(2))).end_s > len(speech) / RATE


def test_speech_that_a_bang_makes_seem_quiet_is_cut_short_and_not_finished(whole):
    faint = trimmed(clip(TEXT)) // 60
    speech = joined(quiet(0.5), faint, bang(0.1), faint, faint)
    result = hear(whole, joined(speech, quiet(2)))
    assert result.end_s < len(speech) / RATE
    assert result.reason == Reason.TOO_LONG


def test_a_pause_within_the_utterance_does_not_end_it(whole):
    speech = joined(quiet(0.2), trimmed(clip(TEXT)), quiet(0.5), trimmed(clip("what time is it")))
    result = hear(whole, joined(speech, quiet(2)))
    assert result.end_s > len(speech) / RATE
    assert result.speech_end_s > len(speech) / RATE - 0.8


@pytest.mark.parametrize(("live", "seconds"), [(True, 21.24), (False, 28)])
def test_an_utterance_with_no_pause_is_cut_and_is_never_a_command(whole, live, seconds):
    result = hear(whole, np.tile(trimmed(clip(TEXT))[:-2000], 30), live)
    assert result.reason == Reason.TOO_LONG
    assert result.end_s == pytest.approx(seconds, abs=0.1)


def test_a_long_recording_is_cut_at_a_pause(whole):
    sentence = joined(trimmed(clip(TEXT)), quiet(0.6))
    result = hear(whole, np.tile(sentence, 20), live=False)
    assert result.reason != Reason.TOO_LONG
    assert 16 <= result.end_s < 16 + len(sentence) / RATE
    assert result.end_s * RATE % len(sentence) > len(sentence) - 0.6 * RATE


def test_progress_rises_to_the_end(whole):
    told = []
    assert hear(whole, clip(TEXT), live=False, on_progress=told.append).text == TEXT
    assert told == sorted(told)
    assert (told[0] < 10, told[-1]) == (True, 99)


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("at", [0, 50, 98])
def test_an_abandoned_turn_gives_nothing_and_the_next_is_heard(whole, live, at):
    samples = joined(clip(TEXT), quiet(1.5 * live))
    result = hear(whole, samples, live, on_progress=lambda per_cent: per_cent < at)
    assert (result.kind, result.text, result.heard) == (Kind.NONE, "", "")
    assert hear(whole, samples, live).text == TEXT


@pytest.mark.parametrize("language", ["e", "en ", "english", "de"])
def test_a_language_that_the_model_does_not_know_is_refused(whole, language):
    with pytest.raises(OidoError, match="only en"):
        whole.start(None, language=language)
    assert hear(whole, clip(TEXT), live=False, language="en").text == TEXT
    assert whole.language == "en"
