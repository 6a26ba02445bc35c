"""Speech that must not cause an action, or not the wrong one."""

import re

import numpy as np
import pytest

from oido.core.result import Kind
from oido.transcription import transcribe_live
from tests.speech import RATE, VOICES, mixed, say, trimmed

NUMBERS = {"thirteen": 13, "thirty": 30, "thirty seven": 37, "fifteen": 15, "fifty": 50}

pytestmark = pytest.mark.parametrize("voice", VOICES)


@pytest.fixture
def hear(recognizer, example_grammar):
    return lambda samples: transcribe_live(recognizer, example_grammar, [samples])


@pytest.mark.parametrize(
    "text",
    [
        "don't open the bedroom blinds",
        "do not unlock the front door",
        "she never did unlock the front door",
        "did you unlock the front door",
        "turn on the attic heater",
        "unlock the shed door",
        "unlock the back door",
        "off",
        "set the floor lamp to a hundred and fifty percent",
        "how long do I boil a duck egg",
        "I think the kitchen light is too bright",
        "we turned off the main road and stopped for lunch",
    ],
)
def test_it_is_no_command(hear, text, voice):
    assert hear(say(text, voice)).kind != Kind.COMMAND


def test_a_clipped_unlock_never_locks(hear, voice):
    for cut_s in (0.05, 0.1, 0.15):
        result = hear(trimmed(say("unlock the front door", voice))[int(cut_s * RATE) :])
        assert result.kind != Kind.COMMAND or result.text == "unlock the Front Door"


def commands_in_noise(hear, speech):
    noises = (np.random.default_rng(seed).normal(size=3 * RATE) for seed in range(30))
    results = [hear(mixed(speech, np.convolve(noise, np.ones(4), "same"), 5)) for noise in noises]
    return [result.text for result in results if result.kind == Kind.COMMAND]


@pytest.mark.parametrize("state", ["on", "off"])
def test_noise_never_causes_another_action(hear, state, voice):
    for text in commands_in_noise(hear, say(f"floor lamp {state}", voice)):
        assert re.search(f"Floor Lamp (to )?{state}$|^what ", text)


@pytest.mark.parametrize("state", ["on", "off"])
def test_noise_does_not_turn_a_command_into_a_question(hear, state, voice):
    for text in commands_in_noise(hear, say(f"floor lamp {state}", voice)):
        assert not text.startswith("what ")


@pytest.mark.parametrize("said", NUMBERS)
def test_a_number_is_never_taken_for_another(hear, said, voice):
    result = hear(say(f"set a timer for {said} minutes", voice))
    assert result.kind != Kind.COMMAND or f" {NUMBERS[said]} minute" in result.text


@pytest.mark.parametrize("said", NUMBERS)
def test_a_number_is_heard(hear, said, voice):
    result = hear(say(f"set a timer for {said} minutes", voice))
    assert result.text == f"set a timer for {NUMBERS[said]} minutes"


def test_a_command_is_not_cut_down_to_a_shorter_one(hear, voice):
    result = hear(say("set the floor lamp brightness to twelve percent", voice))
    assert result.text == "set the Floor Lamp brightness to 12 percent"
