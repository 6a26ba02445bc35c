import json
import logging

from homeassistant.config_entries import ConfigEntryState
from homeassistant.helpers import entity_registry as er
from pytest_homeassistant_custom_component.components.diagnostics import (
    get_diagnostics_for_config_entry,
)

from custom_components.oido.core.link import Operation
from tests.hass.board import ENCRYPTION_KEY, Board, eventually
from tests.hass.conftest import COMMANDS, add_entity, issues, state


async def test_devices_are_followed_as_they_come_and_go(hass, board, entry):
    plain = await Board(hass, "Plug", has_oido=False).add()
    loft = await Board(hass, "Loft").add()
    await eventually(lambda: state(hass, loft.sensor) == "ready")
    assert (loft.grammar, state(hass, plain.sensor)) == (board.grammar, None)
    registry = er.async_get(hass)
    assert registry.async_get(loft.sensor).device_id == registry.async_get(loft.satellite).device_id

    await hass.config_entries.async_remove(loft.entry.entry_id)
    await eventually(lambda: not registry.async_get(loft.sensor))


async def test_new_firmware_gains_or_loses_a_device(hass, board, entry):
    for board.has_oido, expected in ((False, None), (True, "ready")):
        await board.disconnect()
        await board.connect()
        await eventually(lambda: state(hass, board.sensor) == expected)  # noqa: B023


async def test_a_device_survives_a_reload_of_its_esphome_entry(hass, board, entry):
    await hass.config_entries.async_unload(board.entry.entry_id)
    await eventually(lambda: state(hass, board.sensor) == "unavailable")
    await board.load()
    await eventually(lambda: state(hass, board.sensor) == "ready")
    await board.disconnect()
    await eventually(lambda: state(hass, board.sensor) == "unavailable")


async def test_loss_and_recovery_are_logged_once(hass, board, entry, caplog):
    caplog.set_level(logging.INFO)
    caplog.clear()
    await board.disconnect()
    await eventually(lambda: state(hass, COMMANDS) == "unavailable")
    await Board(hass, "Plug", has_oido=False).add()
    await board.connect()
    await eventually(lambda: state(hass, COMMANDS) != "unavailable")
    ours = [it.message for it in caplog.records if it.name == "custom_components.oido"]
    assert ours == ["Hall is offline", "Hall is online"]


async def test_a_failed_transfer_is_tried_again(hass, board, entry):
    board.failing = {Operation.BEGIN}
    add_entity(hass, "light", "Porch Lamp")
    await eventually(lambda: state(hass, board.sensor) == "failed")
    board.failing = set()
    await eventually(lambda: board.knows("turn on the porch lamp"))


async def test_a_device_without_a_model_is_reported_until_it_has_one(hass, board, entry):
    loft = Board(hass, "Loft")
    loft.problem = "the model is damaged"
    await loft.add()
    issue = await eventually(lambda: issues(hass).get("no_model"))
    assert issue.translation_placeholders == {"device": "Loft", "cause": loft.problem}
    loft.problem = ""
    await eventually(lambda: state(hass, loft.sensor) == "ready")
    assert not issues(hass)


async def test_nothing_is_left_after_removal(hass, board, entry):
    add_entity(hass, "light", "💡")
    await eventually(lambda: issues(hass))
    assert await hass.config_entries.async_unload(entry.entry_id)
    assert entry.state is ConfigEntryState.NOT_LOADED
    board.client.execute_service.reset_mock()
    await board.disconnect()
    await board.connect()
    await hass.config_entries.async_remove(entry.entry_id)
    assert not board.client.execute_service.called
    assert not issues(hass)


async def test_diagnostics_hold_no_key_name_or_speech(hass, hass_client, board, entry):
    await board.say("a duck egg")
    diagnostics = await get_diagnostics_for_config_entry(hass, hass_client, entry)
    assert diagnostics["devices"][0]["grammar_hash"] == diagnostics["grammars"][0]["hash"]
    assert diagnostics["last_turn"]["outcome"] == "no_match"
    for secret in (ENCRYPTION_KEY, board.mac, "Hall", "duck", "Garage"):
        assert secret not in json.dumps(diagnostics)
