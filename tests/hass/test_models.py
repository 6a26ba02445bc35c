"""Devices with other models than the bundled one: Spanish, a transducer and Whistle."""

from pathlib import Path

import pytest
from homeassistant.components import stt
from homeassistant.exceptions import ServiceValidationError

from custom_components.oido import station
from tests.hass.board import BUNDLED, SPANISH, TRANSDUCER, WHISTLE, Board, eventually
from tests.hass.conftest import (
    COMMANDS,
    LAST,
    OPEN_VOCABULARY,
    SOUND,
    WAITER,
    add_entity,
    chosen,
    current_issues,
    fix,
    set_up,
    state,
    try_command,
    use,
)

SIESTA = "{language: es, intents: {Siesta: {data: [{sentences: [hora de la siesta]}]}}}"

pytestmark = pytest.mark.usefixtures("home")


async def ready(hass, name, hearing, **more):
    board = await Board(hass, name, hearing=hearing, **more).add()
    if not hass.config_entries.async_entries("oido"):
        await set_up(hass)
    await eventually(lambda: state(hass, board.sensor) == "ready")
    return board


def languages(hass, engine):
    return stt.async_get_speech_to_text_entity(hass, engine).supported_languages


async def test_a_spanish_satellite_is_obeyed_in_spanish(hass, switched_on, opened):
    lamp = add_entity(hass, "light", "Lámpara 2")
    file = Path(hass.config.path("custom_sentences/es/siesta.yaml"))
    file.parent.mkdir(parents=True)
    await hass.async_add_executor_job(file.write_text, SIESTA)
    board = await ready(hass, "Hall", SPANISH)
    await use(hass, COMMANDS, language="es")

    assert await board.say("enciende la lámpara dos") == "enciende la Lámpara 2"
    assert [call.data["entity_id"] for call in switched_on] == [[lamp]]
    assert await board.say("no abras la puerta del garaje") is None
    assert not opened
    assert board.knows("hora de la siesta")
    assert (await try_command(hass, sentence="apaga la lámpara dos"))["intent"] == "HassTurnOff"
    assert not await current_issues(hass)


async def test_a_command_in_another_language_is_dropped_until_that_is_repaired(hass, entry, board):
    await board.disconnect()
    salon = await ready(hass, "Salon", SPANISH)
    assert languages(hass, COMMANDS) == ["en", "es"]

    assert await salon.say("qué hora es") is None
    assert state(hass, LAST) == "other_language"
    assert (await try_command(hass, sentence="qué hora es", language="es"))["understood"]
    await fix(hass, "wrong_language")
    copy = chosen(hass, "salon")
    assert (copy.language, copy.stt_language, copy.tts_language) == ("es", "es", "es")
    assert await salon.say("qué hora es") == "qué hora es"


@pytest.mark.parametrize("hearing", [TRANSDUCER, WHISTLE], ids=["transducer", "whistle"])
async def test_a_model_without_commands_serves_only_another_agent(hass, opened, hearing):
    board = await ready(hass, "Hall", hearing)
    assert languages(hass, COMMANDS) == []
    assert languages(hass, OPEN_VOCABULARY) == sorted(hearing.languages)
    with pytest.raises(ServiceValidationError, match="open vocabulary only"):
        await try_command(hass, sentence="open the garage door")

    await use(hass, OPEN_VOCABULARY)
    assert await board.say("open the garage door") is None
    assert await board.stream(SOUND) is None
    assert "offers open vocabulary only" in hass.states.get(LAST).attributes["error"]
    assert not opened
    assert set(await current_issues(hass)) == {"no_commands", "no_command_model"}

    await use(hass, OPEN_VOCABULARY, WAITER)
    assert await board.say("open the garage door") == "open the garage door"
    assert not await current_issues(hass)


@pytest.mark.parametrize(
    ("hearing", "engine", "repair"),
    [(WHISTLE, "stt.whisper", "wrong_engine"), (SPANISH, OPEN_VOCABULARY, "wrong_language")],
)
async def test_a_copy_gets_free_text_where_the_user_has_chosen_that(hass, hearing, engine, repair):
    await ready(hass, "Hall", hearing)
    await use(hass, engine, WAITER)
    await fix(hass, repair)
    assert chosen(hass).name.startswith("Home Assistant (Oído")
    assert chosen(hass).stt_engine == OPEN_VOCABULARY


async def test_whistle_is_told_the_language_and_the_names_of_the_home(hass, entry, board):
    dongle = await ready(hass, "Dongle", WHISTLE, sends_frames=False)
    await eventually(lambda: dongle.grammar)
    dongle.hears, board.hears = "wie spät ist es", "what time is it"

    await use(hass, OPEN_VOCABULARY, WAITER, "de")
    assert await board.stream(SOUND) == "wie spät ist es"
    assert dongle.language == "de"
    assert "garage door".encode("utf-16-le") in dongle.grammar

    await use(hass, COMMANDS)
    assert await board.stream(SOUND) == "what time is it"
    assert hass.states.get(LAST).attributes["device"] == "Hall"


async def test_a_model_that_is_installed_later_is_noticed(hass, monkeypatch):
    monkeypatch.setattr(station, "MODEL_CHECK_S", 0.05)
    board = await ready(hass, "Hall", BUNDLED)
    board.hearing = WHISTLE
    await eventually(lambda: "de" in languages(hass, OPEN_VOCABULARY))
