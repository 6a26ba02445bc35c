from pathlib import Path
from unittest.mock import patch

import pytest
from homeassistant.components.homeassistant.exposed_entities import async_expose_entity
from homeassistant.core import CoreState, callback
from homeassistant.helpers import area_registry as ar
from homeassistant.helpers import device_registry as dr
from homeassistant.helpers import entity_registry as er
from homeassistant.helpers import floor_registry as fr
from homeassistant.helpers.event import async_track_state_change_event
from homeassistant.setup import async_setup_component

from custom_components.oido import grammars
from custom_components.oido.core.grammar.result import GrammarError
from tests.hass.board import eventually
from tests.hass.conftest import add_entity, issues, set_up, state

GRAMMAR = "sensor.oido_grammar"
FILE = "custom_sentences/en/tea.yaml"


async def write_sentences(hass, text):
    path = Path(hass.config.path(FILE))
    path.parent.mkdir(parents=True, exist_ok=True)
    await hass.async_add_executor_job(path.write_text, text)
    await hass.services.async_call("conversation", "reload", {"language": "en"}, blocking=True)


def tea(sentence):
    return f'language: en\nintents:\n  Tea:\n    data:\n      - sentences: ["{sentence}"]\n'


async def test_it_follows_names_aliases_areas_and_floors(hass, board, entry):
    floor = fr.async_get(hass).async_create("Upstairs", aliases={"Top Deck"})
    loft = ar.async_get(hass).async_create("Loft", aliases={"Attic"}, floor_id=floor.floor_id)
    er.async_get(hass).async_update_entity(
        "light.kitchen_light", name="Lamp 2", aliases=[er.COMPUTED_NAME, "Glow"], area_id=loft.id
    )
    await eventually(lambda: board.knows("turn on lamp two"))
    assert board.recognize("turn on lamp two").text == "turn on Lamp 2"
    assert board.knows("turn on the glow")
    assert board.knows("turn off the lights in the attic")
    assert board.knows("turn off the top deck lights")
    assert hass.states.get(GRAMMAR).attributes["floors"] == 1


async def test_an_entity_has_the_name_that_the_agent_gives_it(hass, board, entry):
    device = dr.async_get(hass).async_get_or_create(
        config_entry_id=entry.entry_id, identifiers={("test", "loft")}, name="Loft Sensor"
    )
    sensor = er.async_get(hass).async_get_or_create(
        "switch", "test", "1", device_id=device.id, has_entity_name=True, original_name="Heater"
    )
    hass.states.async_set(sensor.entity_id, "off")
    await eventually(lambda: board.knows("turn on the loft sensor heater"))
    dr.async_get(hass).async_update_device(device.id, name_by_user="Porch")
    await eventually(lambda: board.knows("turn on the porch heater"))


async def test_a_lock_can_be_asked_for_only_while_it_is_exposed(hass, board, entry):
    lock = add_entity(hass, "lock", "Side Door")
    async_expose_entity(hass, "conversation", lock, True)
    await eventually(lambda: board.knows("unlock the side door"))
    async_expose_entity(hass, "conversation", lock, False)
    await eventually(lambda: not board.knows("unlock the side door"))


async def test_a_rename_reaches_an_offline_device_when_it_returns(hass, board, entry):
    await board.disconnect()
    before = hass.states.get(GRAMMAR).attributes["hash"]
    er.async_get(hass).async_update_entity("light.kitchen_light", name="Pantry Lamp")
    await eventually(lambda: hass.states.get(GRAMMAR).attributes["hash"] != before)
    assert not board.knows("turn on the pantry lamp")
    await board.connect()
    await eventually(lambda: board.knows("turn on the pantry lamp"))


async def test_a_device_is_not_sent_the_grammar_that_it_has(hass, board, entry):
    add_entity(hass, "media_player", "Radio", supported_features=1)
    await eventually(lambda: board.knows("turn off the radio"))
    hass.states.async_set(
        "media_player.radio", "on", {"friendly_name": "Radio", "supported_features": 4}
    )
    await hass.config_entries.async_reload(entry.entry_id)
    await eventually(lambda: state(hass, board.sensor) == "ready")
    assert len(board.targets) == 2
    assert float(state(hass, "sensor.oido_grammar_size")) == len(board.grammar) / 1000


async def test_it_is_ready_only_once_the_devices_have_it(hass, board, entry):
    shown = []

    @callback
    def note(event):
        new = event.data["new_state"]
        shown.append((new.state, int(new.attributes["hash"], 16) == board.grammar_hash))

    async_track_state_change_event(hass, GRAMMAR, note)
    add_entity(hass, "light", "Porch Lamp")
    await eventually(lambda: ("ready", True) in shown)
    assert shown == [("updating", False), ("ready", True)]


async def test_half_a_home_is_not_sent_during_start_up(hass, board):
    hass.set_state(CoreState.not_running)
    await set_up(hass)
    await eventually(lambda: state(hass, board.sensor) == "updating")
    assert state(hass, GRAMMAR) == "waiting"
    add_entity(hass, "light", "Late Lamp")
    await hass.async_start()
    await eventually(lambda: state(hass, GRAMMAR) == "ready")
    assert board.knows("turn on the late lamp")
    assert len(board.targets) == 1


async def test_it_follows_sentence_triggers_and_configured_intents(hass, board, entry):
    automation = {"triggers": {"trigger": "conversation", "command": "time for bed"}, "actions": []}
    assert await async_setup_component(hass, "automation", {"automation": automation})
    await eventually(lambda: board.knows("time for bed"))
    with patch(
        "homeassistant.config.load_yaml_config_file",
        return_value={"conversation": {"intents": {"Tea": ["make some tea"]}}},
    ):
        await hass.services.async_call("conversation", "reload", blocking=True)
    await eventually(lambda: board.knows("make some tea"))
    await hass.services.async_call("automation", "turn_off", {"entity_id": "all"}, blocking=True)
    await eventually(lambda: not board.knows("time for bed"))


@pytest.mark.parametrize("broken", ["intents: [", tea("make <no_such_rule> tea")])
async def test_a_broken_sentence_file_is_named_and_its_last_good_version_stays(
    hass, board, entry, broken
):
    await write_sentences(hass, tea("make some tea"))
    await eventually(lambda: board.knows("make some tea"))
    await write_sentences(hass, broken)
    issue = await eventually(lambda: issues(hass).get("broken_sentences"))
    assert issue.translation_placeholders["file"] == FILE
    add_entity(hass, "light", "Porch Lamp")
    await eventually(lambda: board.knows("turn on the porch lamp"))
    assert board.knows("make some tea")
    await write_sentences(hass, tea("brew some tea"))
    await eventually(lambda: board.knows("brew some tea"))
    assert "broken_sentences" not in issues(hass)


async def test_names_that_cannot_be_said_or_told_apart_are_reported_as_text(hass, board, entry):
    odd = [add_entity(hass, "light", name) for name in ("[💡](*)", "Night Lamp", "Knight Lamp")]
    await eventually(lambda: {"unsayable", "sound_alike"} <= issues(hass).keys())
    assert r"\[💡\](\*)" in issues(hass)["unsayable"].translation_placeholders["list"]
    assert "Knight Lamp" in issues(hass)["sound_alike"].translation_placeholders["list"]
    for entity_id in odd:
        hass.states.async_remove(entity_id)
    await eventually(lambda: not issues(hass))


async def test_a_grammar_too_large_for_a_device_is_reported(hass, board, entry, opened):
    board.max_grammar = len(board.grammar)
    lamp = add_entity(hass, "light", "Porch Lamp")
    issue = await eventually(lambda: issues(hass).get("grammar_too_large"))
    assert f"{board.max_grammar:,}" in issue.translation_placeholders["cause"]
    assert (state(hass, GRAMMAR), state(hass, board.sensor)) == ("failed", "grammar_too_large")
    hass.states.async_remove(lamp)
    await eventually(lambda: not issues(hass))


@pytest.mark.parametrize("error", [GrammarError("too many words"), KeyError("too many words")])
async def test_no_command_passes_while_the_grammar_cannot_be_built(hass, board, entry, error):
    with patch.object(grammars, "compile_for", side_effect=error):
        lamp = add_entity(hass, "light", "Porch Lamp")
        issue = await eventually(lambda: issues(hass).get("grammar_failed"))
    assert "too many words" in issue.translation_placeholders["cause"]
    assert await board.say("open the garage door") is None
    hass.states.async_remove(lamp)
    await eventually(lambda: state(hass, GRAMMAR) == "ready")
    assert not issues(hass)
