"""When a turn ends, and what comes of sounds that aren't commands."""

import numpy as np
import pytest
import soxr

from oido.binding import library
from oido.core.result import Kind, Reason
from oido.transcription import transcribe_live, transcribe_whole
from tests.speech import CHIME, RATE, STORY, VOICES, joined, mixed, quiet, say, trimmed

RANDOM = np.random.default_rng(1)
TIME = np.arange(3 * RATE) / RATE
NOT_SPEECH = {
    "nothing": np.zeros(0),
    "zeros": np.zeros(RATE),
    "a fan": np.convolve(RANDOM.normal(0, 300, 3 * RATE), np.ones(20), "same"),
    "a DC offset": np.full(2 * RATE, 8000),
    "clipping": np.sign(RANDOM.normal(size=2 * RATE)) * 32767,
    "mains hum": 5000 * np.sin(2 * np.pi * 50 * TIME),
    "a chime": CHIME,
    "a knock": RANDOM.normal(0, 6000, RATE) * np.exp(-TIME[:RATE] * 30),
}
voices = pytest.mark.parametrize("voice", VOICES)


@pytest.fixture
def live(recognizer, example_grammar):
    return lambda *parts: transcribe_live(recognizer, example_grammar, [joined(*parts)])


@pytest.mark.parametrize("largest", [1, 7, 159, 641, 20_000])
def test_any_way_of_cutting_the_audio_gives_the_same_result(recognizer, example_grammar, largest):
    samples = joined(quiet(0.5), say("set the floor lamp to fifty percent"), quiet(2))
    cuts = np.cumsum(np.random.default_rng(largest).integers(0, largest + 1, 4 * len(samples)))
    outcomes = []
    for pieces in ([samples], np.split(samples, cuts[cuts < len(samples)])):
        result = transcribe_live(recognizer, example_grammar, pieces)
        outcomes.append((result, library.oido_encoder_digest(recognizer.handle)))
    assert outcomes[0] == outcomes[1]
    assert result.text == "set the Floor Lamp to 50 percent"


def test_a_turn_leaves_nothing_behind_for_the_next(live):
    first = live(say("what time is it"))
    live(say(STORY))
    assert live(say("what time is it")) == first


@pytest.mark.parametrize("sound", NOT_SPEECH)
def test_other_sounds_give_no_text(live, recognizer, sound):
    samples = joined(NOT_SPEECH[sound])
    for result in (live(samples), transcribe_whole(recognizer, None, [samples])):
        assert (result.kind, result.text, result.reason) == (Kind.NONE, "", Reason.NO_SPEECH)


def test_the_network_does_not_run_on_steady_noise(live, recognizer):
    result = live(RANDOM.normal(0, 500, 10 * RATE))
    assert result.end_s == pytest.approx(8, abs=0.5)
    assert recognizer.raw_result.encoded_samples == 0


@voices
def test_a_finished_command_ends_sooner_than_one_that_could_go_on(live, voice):
    waits = []
    for text in ("turn off the kettle", "turn off the lights"):
        speech = trimmed(say(text, voice))
        result = live(speech, quiet(2))
        assert result.kind == Kind.COMMAND
        waits.append(result.end_s - len(speech) / RATE)
    assert 0.1 < waits[0] < 0.45
    assert 0.65 < waits[1] < 1.05


@voices
def test_a_pause_inside_a_command_does_not_end_it(live, voice):
    first, second = (
        trimmed(say(text, voice)) for text in ("turn off the lights", "in the kitchen")
    )
    assert live(first, quiet(0.6), second).text == "turn off the lights in the Kitchen"


@voices
def test_a_command_may_come_late_and_stop_on_its_last_consonant(live, voice):
    speech = trimmed(say("turn on the kitchen light", voice))
    assert live(quiet(2), speech).text == "turn on the Kitchen Light"


@pytest.mark.parametrize("word", ["stop", "pause"])
def test_a_short_word_from_the_first_sample_is_heard(live, word):
    speech = trimmed(say(f"{word.title()}."))
    result = live(speech)
    assert result.text == word
    assert result.end_s < len(speech) / RATE + 1


# Norman babbles when he is given so few words.
@pytest.mark.parametrize("gap_s", [0, 0.1, 0.3, 1.5])
@pytest.mark.parametrize("kept_s", [0.15, 2])
def test_the_wake_word_or_its_tail_is_ignored(live, gap_s, kept_s):
    wake_word = trimmed(say("okay nabu"))[-int(kept_s * RATE) :]
    command = trimmed(say("turn on the kettle"))
    assert live(wake_word, quiet(gap_s), command).text == "turn on the Kettle"


@voices
def test_a_command_is_heard_through_the_chime(live, voice):
    assert live(mixed(say("what time is it", voice), CHIME, 6)).text == "what time is it"


def test_a_command_over_talk_radio_ends_after_the_command(live):
    command = say("turn off the kitchen light")
    result = live(mixed(command, np.tile(say(STORY, "norman"), 3), 10))
    assert result.text == "turn off the Kitchen Light"
    assert result.end_s < len(command) / RATE + 1


def test_partial_text_grows_toward_the_command(recognizer, example_grammar):
    recognizer.start(example_grammar)
    assert (recognizer.partial, recognizer.speaking) == ("", False)
    partials = []
    for piece in np.array_split(say("set a timer for twenty five minutes and ten seconds"), 20):
        recognizer.feed(piece)
        partials.append(recognizer.partial)
    assert recognizer.speaking
    assert len(set(partials)) > 3
    assert partials[-1].startswith("set a timer for 25 minutes")


def test_endless_speech_is_cut_short_and_is_no_command(live):
    result = live(*[trimmed(say(STORY))] * 5)
    assert (result.kind, result.reason) == (Kind.FREE, Reason.TOO_LONG)
    assert 20 < result.end_s < 22


def test_a_long_recording_is_read_to_its_end(recognizer, example_grammar):
    parts = [*[say(STORY), quiet(0.5)] * 6, quiet(40), say("turn on the kitchen light")]
    result = transcribe_whole(recognizer, example_grammar, parts)
    assert result.kind == Kind.FREE
    assert result.text.count("down to the river") == 6
    assert result.text.lower().endswith("kitchen light")


def test_fast_speech_without_pauses_loses_no_words(recognizer):
    hurried = soxr.resample(trimmed(say(STORY.replace(",", "").replace(". ", " "))), 1.25, 1)
    result = transcribe_whole(recognizer, None, [hurried] * 10)
    assert len(result.text) > 9.5 * len(transcribe_whole(recognizer, None, [hurried]).text)
