"""Speech into a satellite's microphone, and what Home Assistant then does."""

import shutil
import sqlite3
import time
from contextlib import closing

from aioesphomeapi.api_pb2 import VoiceAssistantAudio
from aioesphomeapi.core import MESSAGE_TYPE_TO_PROTO
from google.protobuf.internal.decoder import _DecodeVarint32

from oido.core.frame import FrameDecoder
from tests.bridge.client import utterance
from tests.end_to_end.house import COMMANDS, LAST_RESULT
from tests.rig.hass import eventually
from tests.speech import say, spoken_file


def messages(stream):
    """The class and the bytes of each message of ESPHome's native API."""
    position = 0
    while position < len(stream):
        size, position = _DecodeVarint32(stream, position + 1)
        kind, position = _DecodeVarint32(stream, position)
        yield MESSAGE_TYPE_TO_PROTO[kind], stream[position : position + size]
        position += size


def test_a_command_turns_the_light_on_and_no_sound_leaves_the_satellite(house):
    before = len(house.from_kitchen)
    house.tell(house.kitchen, "turn on the kitchen light")
    assert house.lit() == {"kitchen_light"}

    sent = list(messages(bytes(house.from_kitchen[before:])))
    audio = b"".join(
        kind.FromString(body).data for kind, body in sent if kind is VoiceAssistantAudio
    )
    frame = FrameDecoder().feed(audio)
    assert frame.result.text == "turn on the Kitchen Light"
    assert audio.strip(b"\0") == frame.to_audio().strip(b"\0")
    assert sum(len(body) for kind, body in sent if kind is not VoiceAssistantAudio) < 2000


def test_the_lights_are_those_of_the_satellites_own_room(house):
    house.tell(house.bedroom, "turn on the lights")
    assert house.lit() == {"bedside_lamp"}


def test_the_reply_is_spoken(house):
    house.tell(house.kitchen, "is the garage door closed")
    assert house.kitchen.wait_for("reply").startswith("Yes")
    assert int(house.kitchen.wait_for("played")) == 8000  # bytes, as the test voice gives


def test_a_timer_rings_on_the_satellite_that_set_it(house):
    house.tell(house.bedroom, "set a timer for two seconds")
    house.bedroom.wait_for("timer_started")
    house.bedroom.wait_for("timer_finished")
    assert not house.kitchen.texts("timer_finished")


def test_dont_open_the_garage_door_leaves_it_shut_and_is_not_recorded(house):
    hass = house.hass
    house.tell(house.kitchen, "don't open the garage door")
    assert hass.state("cover.garage_door") == "closed"
    last = hass.entity(LAST_RESULT)
    assert (last["state"], last["attributes"]["text"]) == ("no_match", "")

    house.tell(house.kitchen, "open the garage door")
    assert hass.state("cover.garage_door") == "open"

    with closing(sqlite3.connect(hass.folder / "home-assistant_v2.db")) as database:
        eventually(lambda: database.execute("select 1 from states where state = 'open'").fetchall())
        recorded = "\n".join(database.iterdump())
    assert "no_match" in recorded
    assert last["attributes"]["heard"] not in recorded + hass.log
    assert hass.token not in hass.log


def test_two_satellites_that_hear_one_command_act_once(house):
    for satellite in (house.kitchen, house.bedroom):
        satellite.events.clear()
        satellite.ask(say("turn on the lights"), paced=True)
        satellite.wait_for("turn_start")
        time.sleep(0.08)
    assert house.bedroom.wait_for("assistant_error") == "duplicate_wake_up_detected"
    house.kitchen.wait_for("idle")
    assert house.lit() == {"kitchen_light", "counter_lamp"}


def test_two_commands_at_once_are_both_done(house):
    for satellite, lamp in ((house.kitchen, "porch"), (house.bedroom, "counter")):
        house.begin(satellite, f"turn on the {lamp} lamp", paced=True)
    house.kitchen.wait_for("idle")
    house.bedroom.wait_for("idle")
    assert house.lit() == {"porch_lamp", "counter_lamp"}


def test_an_agent_hears_the_reply_to_its_question(house):
    hass, satellite = house.hass, house.bedroom
    hass.add_pipeline("Waiter", COMMANDS, "conversation.waiter")
    chooser = {"entity_id": "select.bedroom_satellite_assistant"}
    usual = hass.state(chooser["entity_id"])
    hass.call("select.select_option", **chooser, option="Waiter")
    try:
        house.begin(satellite, "what time is it")
        assert satellite.wait_for("reply") == "Anything else?"
        satellite.wait_for("turn_start")
        satellite.wait_for("turn_start")
        satellite.play(say("a glass of water and some bread"))
        assert satellite.wait_for("reply") == "Very good."
        assert "water" in satellite.texts("stt_end")[-1]
        assert hass.state(LAST_RESULT) == "free_text"
    finally:
        hass.call("select.select_option", **chooser, option=usual)


def test_the_answer_to_a_question_is_understood(house):
    hass = house.hass
    pipeline = hass.add_pipeline("Intercom", COMMANDS)
    hass.command("assist_pipeline/pipeline/set_preferred", pipeline_id=pipeline)
    hass.add_integration("house")
    hass.wait_for("assist_satellite.intercom", "idle")
    answers = [
        {"id": "yes", "sentences": ["yes [please]", "of course"]},
        {"id": "no", "sentences": ["no [thank you]"]},
    ]
    for sentence, expected in (("no thank you", "no"), ("yes please", "yes")):
        (hass.folder / "answer.pcm").write_bytes(utterance(sentence).tobytes())
        answer = hass.ask(
            "assist_satellite.ask_question",
            entity_id="assist_satellite.intercom",
            question="Some tea?",
            answers=answers,
        )
        assert (answer["id"], hass.state(LAST_RESULT)) == (expected, "accepted")
    house.wait_until_ready()
    house.tell(house.kitchen, "yes please")
    assert not house.kitchen.texts("stt_end")


def test_a_sentence_trigger_runs_its_automation(house):
    house.tell(house.kitchen, "time for bed")
    assert house.lit() == {"bedside_lamp"}


def test_free_words_reach_the_shopping_list_and_change_no_light(house):
    house.hass.call("light.turn_on", entity_id="light.kitchen_light")
    house.tell(house.kitchen, "add milk to my shopping list")
    house.tell(house.kitchen, "add turn off the lights to my shopping list")
    items = [item["name"].lower() for item in house.hass.get("/api/shopping_list")]
    assert items == ["milk", "turn off the lights"]
    assert house.lit() == {"kitchen_light"}


def test_nothing_is_recognised_once_muted(house):
    satellite = house.kitchen
    house.begin(satellite, "could you turn on the kitchen light", paced=True)
    satellite.wait_for("speech_start")
    satellite.mute()
    try:
        satellite.wait_for("idle")
    finally:
        satellite.mute(False)
    assert (satellite.texts("stt_end"), house.lit()) == ([], set())


def test_a_recording_is_tried_on_a_device_without_acting(house):
    hass = house.hass
    shutil.copy(spoken_file("open the garage door"), hass.folder / "garage.wav")
    media = "media-source://media_source/local/garage.wav"
    recording = {"media_content_id": media, "media_content_type": "audio/wav"}
    result = hass.ask("oido.try_command", recording=recording)
    assert result["text"] in ("open the Garage Door", "open Garage Door")
    assert result["targets"] == ["cover.garage_door"]
    assert hass.state("cover.garage_door") == "closed"


def test_a_local_phrase_acts_on_the_device_alone(house):
    house.tell(house.kitchen, "ring the dinner bell")
    assert house.kitchen.texts("phrase") == ["ring the dinner bell"]
    assert not house.kitchen.texts("stt_end")


def test_a_rename_is_heard_also_by_a_satellite_that_was_offline(house):
    house.bedroom.stop()
    house.hass.wait_for("sensor.bedroom_satellite_speech_recognition", "unavailable")
    with house.renamed("light.porch_lamp", "Lamp 2"):
        house.tell(house.kitchen, "turn on lamp two")
        assert house.kitchen.texts("stt_end") == ["turn on Lamp 2"]
        assert house.lit() == {"porch_lamp"}

        house.bedroom.start()
        house.wait_until_ready()
        house.tell(house.bedroom, "turn off lamp two")
        assert not house.lit()


def test_real_audio_is_recognised_on_a_device(house):
    hass = house.hass
    pipeline = hass.add_pipeline("Phone", COMMANDS)
    events = hass.run_pipeline(pipeline, utterance("turn on the porch lamp"))
    assert events["stt-end"]["stt_output"]["text"] == "turn on the Porch Lamp"
    assert house.lit() == {"porch_lamp"}
    assert hass.entity(LAST_RESULT)["attributes"]["device"].endswith("satellite")

    events = hass.run_pipeline(pipeline, say("don't open the garage door"))
    assert events["error"]["code"] == "stt-no-text-recognized"
    assert hass.state("cover.garage_door") == "closed"


def test_a_command_cut_off_by_a_restart_of_home_assistant_is_not_replayed(house):
    hass, satellite = house.hass, house.kitchen
    satellite.events.clear()
    satellite.send("press")
    satellite.play(say("turn on the kitchen light"))
    satellite.wait_for("speech_start")
    hass.stop()
    satellite.send("release")
    hass.start()
    house.wait_until_ready()
    house.tell(satellite, "turn on the porch lamp")
    assert house.lit() == {"porch_lamp"}


def test_a_satellite_recovers_from_a_power_cut_in_mid_command(house):
    satellite = house.bedroom
    house.begin(satellite, "could you turn on the kitchen light", paced=True)
    satellite.wait_for("speech_start")
    satellite.kill()
    house.hass.wait_for("sensor.bedroom_satellite_speech_recognition", "unavailable")
    satellite.start()
    house.wait_until_ready()
    house.tell(satellite, "turn on the porch lamp")
    assert house.lit() == {"porch_lamp"}


def test_a_satellite_is_followed_to_a_new_address(house):
    """ESPHome's integration learns the address, here from its form, and Oído needs no telling."""
    hass, satellite = house.hass, house.bedroom
    satellite.stop()
    hass.wait_for("sensor.bedroom_satellite_speech_recognition", "unavailable")
    satellite.port += 100
    satellite.start()
    flow = hass.post("/api/config/config_entries/flow", handler="esphome")["flow_id"]
    hass.post(f"/api/config/config_entries/flow/{flow}", host="127.0.0.1", port=satellite.port)
    house.wait_until_ready()
    with house.renamed("light.porch_lamp", "Lamp 2"):
        house.tell(satellite, "turn on lamp two")
    assert house.lit() == {"porch_lamp"}
