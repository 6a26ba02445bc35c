from ipaddress import ip_address

import pytest
from homeassistant.components import assist_pipeline, tts
from homeassistant.helpers.service_info.zeroconf import ZeroconfServiceInfo
from pytest_homeassistant_custom_component.common import (
    MockEntityPlatform,
    MockModule,
    mock_integration,
)

from tests.hass.board import Board, eventually
from tests.hass.conftest import COMMANDS, add_entity, chosen, current_issues, issues, state
from tests.rig.house import Voice

LOOPBACK = ip_address("127.0.0.1")
ANNOUNCEMENT = ZeroconfServiceInfo(
    LOOPBACK, [LOOPBACK], 6053, "hall.local.", "_esphomelib._tcp.local.", "hall", {}
)


def start(hass, source="user", data=None):
    return hass.config_entries.flow.async_init("oido", context={"source": source}, data=data)


def submit(hass, step, **form):
    return hass.config_entries.flow.async_configure(step["flow_id"], form)


async def test_the_defaults_give_a_working_satellite(hass, board, switched_on):
    original = assist_pipeline.async_get_pipeline(hass)
    assert (await submit(hass, await start(hass)))["type"] == "create_entry"
    await eventually(lambda: state(hass, board.sensor) == "ready")
    await board.say("turn on the kitchen light")
    assert len(switched_on) == 1
    assert state(hass, "select.hall_assistant") == "Home Assistant (Oído)"
    assert assist_pipeline.async_get_pipeline(hass) == original
    assert not issues(hass)
    assert (await start(hass))["reason"] == "single_instance_allowed"


@pytest.mark.parametrize("local", [None, "tts.voice"])
async def test_a_voice_in_the_cloud_is_never_chosen_for_the_user(hass, board, local):
    voices = hass.data["tts"]
    await voices.async_remove_entity("tts.voice")
    mock_integration(hass, MockModule("far", partial_manifest={"iot_class": "cloud_push"}))
    platform = MockEntityPlatform(hass, domain="tts", platform_name="far")
    far = Voice()
    far.entity_id = "tts.far"
    await platform.async_add_entities([far])
    await voices.async_add_entities([Voice()] if local else [])
    pipeline = assist_pipeline.async_get_pipeline(hass)
    await assist_pipeline.async_update_pipeline(hass, pipeline, tts_engine=None, tts_language=None)
    assert tts.async_default_engine(hass) == "tts.far"

    await submit(hass, await start(hass))
    await eventually(lambda: state(hass, board.sensor) == "ready")
    assert chosen(hass).tts_engine == local
    assert list(await current_issues(hass)) == ([] if local else ["no_voice"])


async def test_the_assistant_can_be_left_alone(hass, board):
    await submit(hass, await start(hass), assistant=False)
    assert state(hass, "select.hall_assistant") == "preferred"


async def test_a_satellite_that_sends_sound_keeps_its_assistant(hass, home):
    await Board(hass, "Hall", sends_frames=False).add()
    await submit(hass, await start(hass))
    await eventually(lambda: state(hass, "sensor.oido_grammar") == "ready")
    assert (state(hass, "select.hall_assistant"), issues(hass)) == ("preferred", {})


async def test_it_is_discovered_only_where_a_device_has_oido(hass, home):
    await Board(hass, "Plug", has_oido=False).add()
    assert (await start(hass))["reason"] == "no_devices"
    assert (await start(hass, "zeroconf", ANNOUNCEMENT))["reason"] == "no_devices"
    await Board(hass, "Hall").add()
    step = await start(hass, "zeroconf", ANNOUNCEMENT)
    assert (await start(hass, "zeroconf", ANNOUNCEMENT))["reason"] == "already_in_progress"
    assert (await submit(hass, step))["type"] == "create_entry"


async def test_a_device_must_answer(hass, board):
    await board.disconnect()
    step = await submit(hass, await start(hass))
    assert step["errors"] == {"base": "cannot_connect"}
    await board.connect()
    assert (await submit(hass, step))["type"] == "create_entry"


async def test_a_device_can_be_left_out_and_taken_back(hass, board, entry):
    loft = await Board(hass, "Loft").add()
    step = await submit(hass, await entry.start_reconfigure_flow(hass), devices=[loft.mac])
    assert step["reason"] == "reconfigure_successful"
    add_entity(hass, "light", "Porch Lamp")
    await eventually(lambda: loft.knows("turn on the porch lamp"))
    assert (board.knows("turn on the porch lamp"), state(hass, board.sensor)) == (False, None)

    await hass.config_entries.async_unload(board.entry.entry_id)
    await submit(hass, await entry.start_reconfigure_flow(hass))
    assert entry.data == {"ignored": [board.mac]}

    await board.load()
    await submit(hass, await entry.start_reconfigure_flow(hass), devices=[board.mac, loft.mac])
    await eventually(lambda: board.knows("turn on the porch lamp"))
    assert state(hass, COMMANDS) != "unavailable"


async def test_the_options_say_how_names_sound(hass, board, entry):
    add_entity(hass, "light", "客厅灯")
    await eventually(lambda: "unsayable" in issues(hass))
    options = hass.config_entries.options
    step = await options.async_init(entry.entry_id)
    sounds = [{"name": "客厅灯", "sounds_like": "lounge lamp"}]
    await options.async_configure(step["flow_id"], {"pronunciations": sounds})
    await eventually(lambda: board.knows("turn on the lounge lamp"))
    assert board.recognize("turn on the lounge lamp").text == "turn on the 客厅灯"
    assert not issues(hass)
