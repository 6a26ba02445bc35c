import os
import wave

import pytest
from homeassistant.exceptions import HomeAssistantError, ServiceValidationError

from custom_components.oido import services
from tests.hass.board import eventually
from tests.hass.conftest import add_entity, issues, set_up, state, try_command

MEDIA = "media-source://media_source/local"


def try_recording(hass, media_id):
    recording = {"media_content_id": media_id, "media_content_type": "audio/wav"}
    return try_command(hass, recording=recording)


@pytest.fixture
def media(hass, tmp_path):
    """A second of 48 kHz stereo, and a file that is not audio."""
    hass.config.media_dirs["local"] = str(tmp_path)
    with wave.open(str(tmp_path / "a command.wav"), "wb") as file:
        file.setparams((2, 2, 48_000, 0, "NONE", ""))
        file.writeframes(b"\x00\x10" * 96_000)
    (tmp_path / "notes.wav").write_text("not audio")


async def test_a_name_can_be_given_a_sound_and_have_it_taken_back(hass, board, entry):
    add_entity(hass, "light", "Siobhán's Lamp")
    sound = {"name": "Siobhán's", "sounds_like": "ship lawns"}
    await hass.services.async_call("oido", "set_pronunciation", sound, blocking=True)
    await eventually(lambda: board.knows("turn on ship lawns lamp"))
    assert board.recognize("turn on ship lawns lamp").text == "turn on Siobhán's Lamp"
    assert entry.options == {"pronunciations": [sound]}
    await hass.services.async_call("oido", "set_pronunciation", {"name": "siobhán's"}, True)
    await eventually(lambda: not board.knows("turn on ship lawns lamp"))


async def test_a_sound_that_cannot_be_said_is_reported_and_the_rest_works(hass, board, entry):
    sound = {"name": "Kitchen Light", "sounds_like": "💡"}
    await hass.services.async_call("oido", "set_pronunciation", sound, blocking=True)
    issue = await eventually(lambda: issues(hass).get("unsayable"))
    assert "Kitchen Light" in issue.translation_placeholders["list"]
    await eventually(lambda: state(hass, "sensor.oido_grammar") == "ready")
    assert await board.say("what time is it")


async def test_a_sentence_is_tried_without_acting(hass, entry, opened):
    result = await try_command(hass, sentence="Open the garage door!")
    assert (result["outcome"], result["text"]) == ("accepted", "open the Garage Door")
    assert (result["intent"], result["targets"]) == ("HassTurnOn", ["cover.garage_door"])
    result = await try_command(hass, sentence="don't open the garage door")
    assert (result["outcome"], result["understood"], opened) == ("no_match", False, [])


async def test_a_recording_is_tried_without_acting(hass, board, entry, media, opened):
    board.hears = "open the garage door"
    result = await try_recording(hass, f"{MEDIA}/a command.wav")
    assert (result["device"], result["targets"], opened) == ("Hall", ["cover.garage_door"], [])
    assert len(board.audio) == 32_000


@pytest.mark.parametrize("media_id", [f"{MEDIA}/notes.wav", f"{MEDIA}/gone.wav", "/etc/a.wav"])
async def test_a_bad_recording_is_named(hass, entry, media, media_id):
    with pytest.raises(ServiceValidationError, match=f"^Can't read {media_id}: [^\n]+$"):
        await try_recording(hass, media_id)


async def test_a_recording_that_never_arrives_is_given_up(
    hass, entry, media, tmp_path, monkeypatch
):
    monkeypatch.setattr(services, "DECODE_S", 0.05)
    os.mkfifo(tmp_path / "stuck.wav")
    with pytest.raises(ServiceValidationError, match=r"stuck\.wav: ffmpeg took more than"):
        await try_recording(hass, f"{MEDIA}/stuck.wav")


async def test_trying_says_what_is_missing(hass, board, media):
    await board.disconnect()
    entry = await set_up(hass)
    assert state(hass, board.sensor) == "unavailable"
    with pytest.raises(HomeAssistantError, match="no grammar yet"):
        await try_command(hass, sentence="what time is it")
    with pytest.raises(HomeAssistantError, match="no Oído device is connected"):
        await try_recording(hass, f"{MEDIA}/a command.wav")
    await hass.config_entries.async_unload(entry.entry_id)
    with pytest.raises(ServiceValidationError, match="not set up"):
        await try_command(hass, sentence="what time is it")
