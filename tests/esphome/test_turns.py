"""The device's own microphone, through the stock voice_assistant."""

import asyncio
import re

import numpy as np
import pytest
from aioesphomeapi import VoiceAssistantEventType as Event
from aioesphomeapi import VoiceAssistantTimerEventType as TimerEvent

from oido.core.frame import Fault
from oido.core.result import Kind, Reason
from tests.esphome.assistant import connect, event, until
from tests.speech import CHIME, RATE, mixed, quiet, say, trimmed

COMMAND = "turn on the kitchen light"
BELL = "ring the dinner bell"


def then_quiet(*parts):
    return np.concatenate([*parts, quiet(1.5)])


async def mid_command(satellite):
    satellite.ask(then_quiet(say(COMMAND)), paced=True)
    await event(satellite, "speech_start")


async def test_a_command_arrives_as_text_and_fires_the_triggers(satellite, assistant, home_grammar):
    satellite.ask(then_quiet(say(COMMAND)), paced=True)
    frame = await assistant.take()
    await event(satellite, "idle")

    assert (frame.result.kind, frame.result.text.lower()) == (Kind.COMMAND, COMMAND)
    assert (frame.mac, frame.fault, frame.handled) == (satellite.mac, Fault.NONE, False)
    assert frame.result.grammar_hash == home_grammar.hash
    assert assistant.wake_words == ["okay nabu"]
    ours = ("speech_start", "vad_start", "partial", "speech_end", "command", "stt_end")
    assert tuple(dict.fromkeys(name for name, _ in satellite.events if name in ours)) == ours
    assert satellite.texts("command") == [frame.result.text]
    await until(lambda: assistant.states["Text"] == frame.result.text)
    await until(lambda: assistant.states["Latency"] == frame.latency_ms > 0)
    await until(lambda: assistant.states["Real-time factor"] > 0)
    await event(satellite, "microphone_off")


async def test_what_was_said_is_logged_only_at_debug_level(satellite, assistant):
    satellite.ask(then_quiet(say(COMMAND)))
    await assistant.take()
    await event(satellite, "idle")

    levels = re.findall(r"\[([A-Z])\]\[oido.*kitchen light", satellite.log, re.IGNORECASE)
    assert levels == ["D"]


async def test_an_existing_configuration_needs_no_new_actions(satellite, assistant):
    for sentence in (COMMAND, "turn off the hall light"):
        satellite.send("assist")
        satellite.play(then_quiet(say(sentence)))
        assert (await assistant.take()).result.text.lower() == sentence
        await event(satellite, "idle")


async def test_a_follow_up_is_heard_without_the_wake_word(satellite, assistant):
    satellite.ask(then_quiet(say(COMMAND)))
    await assistant.frame()
    assistant.tell(Event.VOICE_ASSISTANT_STT_END, text=COMMAND)
    assistant.tell(Event.VOICE_ASSISTANT_INTENT_END, continue_conversation="1")
    await event(satellite, "stt_end")
    assistant.tell(Event.VOICE_ASSISTANT_TTS_END, url="reply.wav")
    assistant.tell(Event.VOICE_ASSISTANT_TTS_STREAM_START)
    assistant.client.send_voice_assistant_audio(bytes(1000))
    assistant.tell(Event.VOICE_ASSISTANT_TTS_STREAM_END)
    assert await event(satellite, "played") == "1000"

    await until(lambda: len(assistant.wake_words) == 2)
    satellite.play(then_quiet(say("turn off the hall light")))
    assert (await assistant.take()).result.text.lower() == "turn off the hall light"
    assert assistant.wake_words == ["okay nabu", None]


@pytest.mark.parametrize("gap_ms", [0, 100, 300])
@pytest.mark.parametrize("late_ms", [0, 150])
async def test_the_command_may_follow_the_wake_word_at_once(satellite, assistant, gap_ms, late_ms):
    wake_word = trimmed(say("okay nabu"))
    speech = then_quiet(wake_word, quiet(gap_ms / 1000), trimmed(say("turn on the kettle")))
    detected = len(wake_word) + RATE * late_ms // 1000
    satellite.send("hold on")
    satellite.ask(speech, detected_at=detected)

    assert (await assistant.take()).result.text.lower() == "turn on the kettle"


SOUNDS = {
    "stop": lambda: [trimmed(say("Stop."))],
    "turn off the lights in the loft": lambda: [
        trimmed(say("turn off the lights")),
        quiet(0.6),
        trimmed(say("in the loft")),
    ],
    "turn on the kettle": lambda: [quiet(2), trimmed(say("turn on the kettle"))],
    "what time is it": lambda: [mixed(say("what time is it"), CHIME, 6)],
}


@pytest.mark.parametrize("text", SOUNDS)
async def test_a_command_survives_haste_pauses_and_the_chime(satellite, assistant, text):
    satellite.ask(then_quiet(*SOUNDS[text]()))

    result = (await assistant.take()).result
    assert (result.kind, result.text.lower()) == (Kind.COMMAND, text)


async def test_push_to_talk_lasts_until_the_release(satellite, assistant):
    satellite.send("press")
    satellite.play(np.concatenate([say("turn off the lights"), quiet(1.5), say("in the loft")]))
    await event(satellite, "sound_over")
    assert not assistant.has_frame()
    satellite.send("release")

    assert (await assistant.take()).result.text.lower() == "turn off the lights in the loft"


async def test_silence_gives_an_empty_frame(satellite, assistant):
    satellite.ask(quiet(5))
    result = (await assistant.take()).result

    assert (result.kind, result.reason, result.text) == (Kind.NONE, Reason.NO_SPEECH, "")
    assert satellite.texts("rejection") == ["no_speech"]
    assert not satellite.texts("speech_start")


async def test_other_words_are_free_text_and_no_command(satellite, assistant):
    satellite.ask(then_quiet(say("how long do I boil a duck egg")))
    result = (await assistant.take()).result

    assert (result.kind, result.reason) == (Kind.FREE, Reason.NO_MATCH)
    assert satellite.texts("free_text") == [result.text]
    assert (satellite.texts("rejection"), satellite.texts("command")) == (["no_match"], [])


async def test_muting_ends_the_turn_and_nothing_is_heard_afterwards(satellite, assistant):
    await mid_command(satellite)
    satellite.mute()
    frame = await assistant.take()
    await event(satellite, "idle")
    assert (frame.fault, frame.result.text, frame.result.heard) == (Fault.MUTED, "", "")

    satellite.ask(say(COMMAND))
    assert (await assistant.device.refresh()).muted
    satellite.send("assist")
    assert (await assistant.take()).fault is Fault.MUTED
    assert assistant.wake_words == ["okay nabu", None]
    assert not satellite.texts("command") + satellite.texts("error")


async def test_stopping_ends_the_run(satellite, assistant):
    await mid_command(satellite)
    satellite.send("stop")

    assert (await assistant.take()).fault is Fault.STOPPED
    assert len(satellite.texts("speech_end")) == 1


async def test_a_timer_is_heard_in_the_middle_of_a_command(satellite, assistant):
    await mid_command(satellite)
    finished = TimerEvent.VOICE_ASSISTANT_TIMER_FINISHED
    assistant.client.send_voice_assistant_timer_event(finished, "1", "eggs", 60, 0, False)

    assert await event(satellite, "timer_finished") == "eggs"
    assert (await assistant.take()).result.text.lower() == COMMAND


async def test_the_satellite_that_lost_the_wake_word_does_nothing(satellite, assistant):
    satellite.ask(then_quiet(quiet(0.3), say(BELL)), paced=True)
    await event(satellite, "listening")
    assistant.tell(Event.VOICE_ASSISTANT_ERROR, code="duplicate_wake_up_detected", message="")
    await event(satellite, "microphone_off")

    assert not assistant.has_frame()
    assert not satellite.texts("phrase")


async def test_a_command_is_not_replayed_after_home_assistant_restarts(satellite, home_grammar):
    async with connect(satellite) as assistant:
        await assistant.use(home_grammar)
        await mid_command(satellite)
    await event(satellite, "microphone_off")

    async with connect(satellite) as assistant:
        satellite.ask(then_quiet(say(COMMAND)))
        assert (await assistant.take()).result.text.lower() == COMMAND
    assert len(satellite.texts("command")) == 1


async def test_a_dead_microphone_and_a_silent_engine_both_time_out(satellite, assistant):
    satellite.send("break on")
    satellite.wake()
    assert (await assistant.frame()).fault is Fault.TIMED_OUT

    await event(satellite, "idle")
    assert satellite.texts("error") == ["timed_out", "no_answer"]
    await until(lambda: assistant.stops == 1)


async def test_a_local_phrase_runs_once_with_home_assistant_up(satellite, assistant):
    satellite.ask(then_quiet(quiet(0.3), say(BELL)))

    assert (await assistant.take()).handled
    assert (satellite.texts("phrase"), satellite.texts("command")) == ([BELL], [])


async def test_a_local_phrase_runs_with_home_assistant_down(satellite, grammar_of):
    async with connect(satellite) as assistant:
        await assistant.use(grammar_of("a grammar from before the phrase was added"))
    await event(satellite, "disconnected")

    satellite.ask(then_quiet(quiet(0.3), say(BELL)))
    assert await event(satellite, "phrase") == BELL


async def test_continuous_listening_gives_only_text_and_phrases(satellite, assistant):
    satellite.send("continuous")
    satellite.play(then_quiet(say(COMMAND)))
    assert await event(satellite, "free_text")
    satellite.play(then_quiet(quiet(0.3), say(BELL)))
    assert await event(satellite, "phrase") == BELL

    assert assistant.wake_words == []
    assert not satellite.texts("command") + satellite.texts("rejection")
    satellite.send("stop")
    await event(satellite, "microphone_off")


async def test_continuous_listening_keeps_the_rooms_talk_on_the_device(satellite):
    satellite.send("continuous")
    satellite.play(then_quiet(say(COMMAND)))
    talk = await event(satellite, "free_text")
    assert [line for line in satellite.log.splitlines() if talk in line and line[0] != "@"] == []

    async with connect(satellite) as assistant:
        await until(lambda: "Text" in assistant.states)
        assert assistant.states["Text"] == ""
        satellite.play(then_quiet(quiet(0.3), say(BELL)))
        await until(lambda: assistant.states["Text"] == BELL)


async def test_continuous_listening_ignores_what_the_device_plays(satellite):
    satellite.send("hold on", "continuous", "music on")
    satellite.play(then_quiet(quiet(0.3), say(BELL)))
    await event(satellite, "sound_over")
    satellite.send("music off")
    await asyncio.sleep(1)
    assert not satellite.texts("speech_start")

    satellite.play(then_quiet(quiet(0.3), say(BELL)))
    await event(satellite, "phrase")
    assert satellite.texts("phrase") == [BELL]
