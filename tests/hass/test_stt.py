import asyncio
from dataclasses import replace
from unittest.mock import patch

import pytest
from homeassistant.components.assist_pipeline.runtime import KEY_ASSIST_PIPELINE
from homeassistant.helpers import entity_registry as er

from custom_components.oido import hub
from custom_components.oido.core.frame import Fault, Frame
from custom_components.oido.core.link import Operation, Target
from custom_components.oido.core.result import Kind, Reason, Result
from tests.hass.board import Board, eventually
from tests.hass.conftest import COMMANDS, LAST, OPEN_VOCABULARY, SOUND, WAITER, state, use

YES_OR_NO = [{"id": "yes", "sentences": ["yes [please]"]}, {"id": "no", "sentences": "no"}]

pytestmark = pytest.mark.usefixtures("entry")


async def test_a_command_is_carried_out_and_shown(hass, board, switched_on):
    assert await board.say("turn on the kitchen light") == "turn on the Kitchen Light"
    assert [call.data["entity_id"] for call in switched_on] == [["light.kitchen_light"]]
    last = hass.states.get(LAST)
    assert (last.state, last.attributes["device"]) == ("accepted", "Hall")
    assert state(hass, "sensor.oido_response_time") == "410"


@pytest.mark.parametrize("engine", [COMMANDS, OPEN_VOCABULARY])
async def test_free_text_never_reaches_the_built_in_agent(hass, board, opened, engine):
    await use(hass, engine)
    assert await board.say("don't open the garage door") is None
    assert not opened
    last = hass.states.get(LAST)
    assert last.state == "no_match"
    assert last.attributes["heard"] == "don't open the garage door"
    assert last.attributes["nearest"] == "open the Garage Door"


async def test_another_agent_gets_free_text_from_the_open_engine_only(hass, board):
    await use(hass, COMMANDS, WAITER)
    assert await board.say("how long do i boil a duck egg") is None
    await use(hass, OPEN_VOCABULARY, WAITER)
    assert await board.say("how long do i boil a duck egg") == "how long do i boil a duck egg"
    assert state(hass, LAST) == "free_text"


async def test_only_commands_pass_when_the_run_cannot_be_identified(hass, board):
    await use(hass, OPEN_VOCABULARY, WAITER)
    runs = hass.data[KEY_ASSIST_PIPELINE].pipeline_runs
    with patch.object(runs, "add_run"), patch.object(runs, "remove_run"):
        assert await board.say("how long do i boil a duck egg") is None
        assert await board.say("what time is it") == "what time is it"


async def test_an_agent_gets_the_reply_to_its_question_and_no_more(hass, board):
    await use(hass, COMMANDS, WAITER)
    assert await board.say("what time is it")
    assert await board.say("a duck egg") == "a duck egg"
    assert await board.say("a goose egg") is None


async def test_an_agent_gets_the_reply_to_a_conversation_that_was_started_for_it(hass, board):
    await use(hass, COMMANDS, WAITER)
    start = {"entity_id": board.satellite, "start_message": "Dinner.", "preannounce": False}
    hass.config.internal_url = "http://127.0.0.1:8123"
    await hass.services.async_call("assist_satellite", "start_conversation", start, blocking=True)
    assert await board.say("a duck egg") == "a duck egg"


def ask(hass, board, **data):
    hass.config.internal_url = "http://127.0.0.1:8123"
    data |= {"entity_id": board.satellite, "question": "Tea?", "preannounce": False}
    call = hass.services.async_call(
        "assist_satellite", "ask_question", data, blocking=True, return_response=True
    )
    return asyncio.create_task(call)


async def test_only_the_asking_satellite_listens_for_the_answers(hass, board):
    other = await Board(hass, "Loft").add()
    await eventually(lambda: other.grammar)
    question = ask(hass, board, answers=YES_OR_NO)
    await eventually(lambda: board.knows("yes please"))
    assert await other.say("yes please") is None
    await board.say("yes please")
    assert (await question)["id"] == "yes"
    await eventually(lambda: board.grammar == other.grammar)
    assert board.targets == [Target.GRAMMAR, Target.PASSING_GRAMMAR, Target.GRAMMAR]


async def test_an_open_question_gets_free_text(hass, board):
    question = ask(hass, board)
    await eventually(lambda: board.client.send_voice_assistant_announcement_await_response.called)
    await board.say("a duck egg")
    assert (await question)["sentence"] == "a duck egg"


async def test_an_ordinary_satellite_has_its_answer_recognised_by_a_device(hass, board):
    ordinary = await Board(hass, "Loft", has_oido=False).add()
    question = ask(hass, ordinary, answers=YES_OR_NO)
    await eventually(
        lambda: ordinary.client.send_voice_assistant_announcement_await_response.called
    )
    board.hears = "no"
    await ordinary.stream(SOUND)
    assert (await question)["id"] == "no"
    assert state(hass, LAST) == "accepted"
    await eventually(lambda: board.knows("turn on the kitchen light"))


async def test_a_command_from_an_older_grammar_is_dropped(hass, board, opened):
    result = replace(board.recognize("open the garage door"), grammar_hash=1)
    assert await board.stream(Frame(result, board.mac).to_audio()) is None
    assert (state(hass, LAST), opened) == ("stale_grammar", [])


async def test_a_phrase_of_one_device_is_no_command_at_another(hass, board, opened, switched_on):
    phrases = ("don't open the garage door", "turn on the kitchen light")
    gate = await Board(hass, "Gate", phrases=phrases).add()
    await eventually(lambda: gate.knows(phrases[0]) and board.knows(phrases[0]))
    assert await gate.say(phrases[1], handled=True) is None
    assert state(hass, LAST) == "handled_locally"
    assert await board.say(phrases[0]) is None
    assert (state(hass, LAST), opened, switched_on) == ("local_phrase", [], [])
    assert await board.say(phrases[1]) == phrases[1]


async def test_a_fault_of_the_device_is_shown(hass, board):
    frame = Frame(Result(Kind.NONE, "", Reason.NO_SPEECH), board.mac, fault=Fault.MUTED)
    assert await board.stream(frame.to_audio()) is None
    assert state(hass, LAST) == "muted"


async def test_a_damaged_frame_is_an_error(hass, board, opened):
    audio = Frame(board.recognize("open the garage door")).to_audio()
    assert await board.stream(audio[:800] + bytes(200) + audio[1000:]) is None
    assert (board.events["error"]["code"], opened) == ("stt-stream-failed", [])
    assert "damaged" in hass.states.get(LAST).attributes["error"]


async def test_real_audio_goes_to_an_idle_device(hass, board, switched_on):
    idle = await Board(hass, "Loft").add()
    await eventually(lambda: state(hass, idle.sensor) == "ready")
    board.busy, idle.hears = True, "turn on the kitchen light"
    await board.stream(SOUND)
    assert (idle.audio, len(switched_on)) == (SOUND, 1)
    assert hass.states.get(LAST).attributes["device"] == "Loft"


async def test_real_audio_moves_on_when_a_device_drops_out(hass, board):
    spare = await Board(hass, "Loft").add()
    await eventually(lambda: state(hass, spare.sensor) == "ready")
    board.failing, spare.hears = {Operation.AUDIO}, "what time is it"
    assert await board.stream(SOUND) == "what time is it"
    assert spare.audio == SOUND


async def test_real_audio_waits_a_bounded_time_for_a_busy_device(hass, board, entry, monkeypatch):
    monkeypatch.setattr(hub, "BUSY_WAIT_S", 0.5)
    await hass.config_entries.async_reload(entry.entry_id)
    await eventually(lambda: state(hass, board.sensor) == "ready")
    board.busy, board.hears = True, "what time is it"
    assert await board.stream(SOUND) is None
    assert "busy" in hass.states.get(LAST).attributes["error"]
    hass.loop.call_later(0.05, setattr, board, "busy", False)
    assert await board.stream(SOUND) == "what time is it"


async def test_speech_is_a_state_only_for_those_who_ask(hass, board, entry):
    assert state(hass, "sensor.oido_heard") is None
    er.async_get(hass).async_update_entity("sensor.oido_heard", disabled_by=None)
    await hass.config_entries.async_reload(entry.entry_id)
    await board.say("a duck egg")
    assert state(hass, "sensor.oido_heard") == "a duck egg"
