"""Names and sentences, said by both test voices, through the engine and the bundled model."""

from dataclasses import replace

import numpy as np
import pytest

from oido.core.grammar.compiler import compile_grammar
from oido.core.grammar.reader import Reader
from oido.core.grammar.spelling import Speller
from oido.core.result import Kind
from oido.engine import Grammar
from tests.grammar.homes import HOUSE, entity
from tests.speech import VOICES, quiet, say

NAMES = [
    "Lamp 2", "LG TV", "CO2 Sensor", "A/C", "2nd Floor", "Room 101", "Mum & Dad\u2019s Fan",
    "hall_led-strip", '65" TV', "Siobhán's Lamp", "Küche", "TRÅDFRI", "En-suite",
    "Lamp (left|right)", "Desk {old}", "💡", "---", "", "a\0", "客厅灯", "x" * 300,
]  # fmt: skip
HOME = replace(
    HOUSE,
    entities=(
        *HOUSE.entities,
        *(entity(name, "switch") for name in NAMES),
        entity("Den", "climate"),
        entity(("Den", "den radiator"), "climate"),
    ),
    pronunciations={"Siobhán": "shiv awn", "Küche": "coo kuh"},
)

COMMANDS = {
    "Turn on lamp two.": "turn on Lamp 2",
    "Turn off the L G T V.": "turn off the LG TV",
    "What is the C O two sensor?": "what is the CO2 Sensor",
    "Turn on the A.C.": "turn on the A/C",
    "Turn on the air conditioner.": "turn on the A/C",
    "Turn off the second floor.": "turn off the 2nd Floor",
    "Turn on room one oh one.": "turn on Room 101",
    "Turn on room one hundred and one.": "turn on Room 101",
    "Turn off mum and dad's fan.": "turn off Mum & Dad\u2019s Fan",
    "Turn on the hall L E D strip.": "turn on the hall_led-strip",
    "Turn off the sixty five inch TV.": 'turn off the 65" TV',
    "Turn on Shivawn's lamp.": "turn on Siobhán's Lamp",
    "Turn off the kooka.": "turn off the Küche",
    "Turn on the trad free.": "turn on the TRÅDFRI",
    "Start the Roborock.": "start the Roborock",
    "Turn off the on sweet.": "turn off the En-suite",
    "Turn on the den radiator.": "turn on the den radiator",
    "Turn off the study light.": "turn off the Study Light",
    "Pantry light on.": "Pantry Light on",
    "Could you switch the fan off please?": "switch the fan off",
    "Okay nabu, turn on the kettle.": "turn on the Kettle",
    "Time for bed.": "time for bed",
    "Unlock the side door.": "unlock the Side Door",
    "Lock the side door.": "lock the Side Door",
    "Open the garage door.": "open the Garage Door",
    "Set a timer for a hundred and ten minutes.": "set a timer for 110 minutes",
    "Add oat milk to my shopping list.": "add oat milk to my shopping list",
    "Start a nine minute pasta timer.": "start a 9 minute timer named pasta",
    "Add turn off the lights to my chores list.": "add turn off the lights to my Chores list",
}
NOT_COMMANDS = [
    "Don't open the garage door.",
    "Did you unlock the side door?",
    "She never did unlock the side door.",
    "Unlock the shed door.",
    "Turn on the attic heater.",
    "Are the fans on?",
    "Off.",
    "How long do I boil a duck egg?",
]


@pytest.fixture(scope="module")
def grammar(model):
    return Grammar(model, compile_grammar(model.units, HOME, triggers=["time for bed"]).data)


@pytest.fixture(scope="module")
def reader(model, grammar):
    return Reader(grammar.data, model.units)


def without_articles(text):
    """Home Assistant takes any of them, or none."""
    return [word for word in text.split() if word not in ("the", "my", "our", "a")]


def hear(recognizer, grammar, text, voice):
    recognizer.start(grammar)
    recognizer.feed(np.concatenate([quiet(0.3), say(text, voice), quiet(1.5)]))
    return recognizer.finish()


@pytest.mark.parametrize("voice", VOICES)
@pytest.mark.parametrize("said", COMMANDS)
def test_a_command_is_written_as_home_assistant_spells_it(recognizer, grammar, said, voice):
    result = hear(recognizer, grammar, said, voice)
    assert result.kind is Kind.COMMAND, result
    assert without_articles(result.text) == without_articles(COMMANDS[said])


@pytest.mark.parametrize("voice", VOICES)
@pytest.mark.parametrize("said", COMMANDS)
def test_a_command_is_never_taken_for_another(recognizer, grammar, reader, said, voice):
    if hear(recognizer, grammar, said, voice).kind is Kind.COMMAND:
        meant = reader.command(COMMANDS[said], Speller(HOME.pronunciations))
        assert recognizer.raw_result.meaning == meant.meaning


@pytest.mark.parametrize("voice", VOICES)
@pytest.mark.parametrize("said", NOT_COMMANDS)
def test_other_speech_is_no_command(recognizer, grammar, said, voice):
    result = hear(recognizer, grammar, said, voice)
    assert result.kind is not Kind.COMMAND, result
