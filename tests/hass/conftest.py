import os
from datetime import timedelta
from pathlib import Path

import pytest
from homeassistant.components import assist_pipeline
from homeassistant.components.repairs import repairs_flow_manager
from homeassistant.helpers import area_registry as ar
from homeassistant.helpers import entity_registry as er
from homeassistant.helpers import issue_registry as ir
from homeassistant.setup import async_setup_component
from homeassistant.util import dt
from pytest_homeassistant_custom_component.common import (
    MockConfigEntry,
    MockModule,
    async_fire_time_changed,
    async_mock_service,
    mock_integration,
)

from custom_components.oido import grammars, station
from tests.hass.board import Board, eventually
from tests.rig import house

ROOT = Path(__file__).parent.parent.parent
COMMANDS = "stt.oido_commands"
OPEN_VOCABULARY = "stt.oido_open_vocabulary"
WAITER = "conversation.waiter"
LAST = "sensor.oido_last_result"
SOUND = bytes(range(1, 161)) * 200


@pytest.fixture
def hass_config_dir(tmp_path):
    return str(tmp_path)


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr(grammars, "SETTLE_S", 0.01)
    monkeypatch.setattr(station, "RETRY_S", 0.05)
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{ROOT}/.tools/ffmpeg/bin")


@pytest.fixture
async def home(hass, enable_custom_integrations, mock_async_zeroconf, mock_bluetooth):
    """A light and a garage door, a voice and a second agent."""
    mock_integration(
        hass,
        MockModule("house", dependencies=["conversation", "tts"], async_setup=house.async_setup),
    )
    for domain in ("homeassistant", "assist_pipeline", "assist_satellite", "house", "repairs"):
        assert await async_setup_component(hass, domain, {})
    ar.async_get(hass).async_create("Kitchen")
    add_entity(hass, "light", "Kitchen Light")
    add_entity(hass, "cover", "Garage Door", device_class="garage", supported_features=3)


@pytest.fixture
def opened(hass, home):
    return async_mock_service(hass, "cover", "open_cover")


@pytest.fixture
def switched_on(hass, home):
    return async_mock_service(hass, "light", "turn_on")


@pytest.fixture
async def board(hass, home):
    return await Board(hass, "Hall").add()


@pytest.fixture
async def entry(hass, board):
    """Oído, with `board` ready, and as the engine of the preferred assistant."""
    entry = await set_up(hass)
    await eventually(lambda: state(hass, board.sensor) == "ready")
    await use(hass, COMMANDS)
    return entry


async def set_up(hass):
    entry = MockConfigEntry(domain="oido", title="Oído", data={"ignored": []})
    entry.add_to_hass(hass)
    assert await hass.config_entries.async_setup(entry.entry_id)
    await hass.async_block_till_done()
    return entry


async def use(hass, engine, agent="conversation.home_assistant", language="en"):
    await assist_pipeline.async_update_pipeline(
        hass,
        assist_pipeline.async_get_pipeline(hass),
        conversation_engine=agent,
        stt_engine=engine,
        language=language,
        conversation_language=language,
        stt_language=language,
        tts_engine="tts.voice",
        tts_language="en",
    )


async def try_command(hass, **data):
    return await hass.services.async_call("oido", "try_command", data, True, return_response=True)


def add_entity(hass, domain, name, **attributes):
    entry = er.async_get(hass).async_get_or_create(
        domain, "test", name, suggested_object_id=name, original_name=name
    )
    hass.states.async_set(entry.entity_id, "off", {"friendly_name": name, **attributes})
    return entry.entity_id


def state(hass, entity_id):
    return found.state if (found := hass.states.get(entity_id)) else None


def issues(hass):
    """Ours, by kind."""
    found = ir.async_get(hass).issues.values()
    return {issue.translation_key: issue for issue in found if issue.domain == "oido"}


async def current_issues(hass):
    async_fire_time_changed(hass, dt.utcnow() + timedelta(seconds=11))
    await hass.async_block_till_done()
    return issues(hass)


async def fix(hass, kind):
    issue = (await current_issues(hass))[kind]
    flows = repairs_flow_manager(hass)
    step = await flows.async_init("oido", context={"issue_id": issue.issue_id})
    assert step["description_placeholders"] == issue.translation_placeholders
    assert (await flows.async_configure(step["flow_id"], {}))["type"] == "create_entry"
    assert not await current_issues(hass)


def chosen(hass, satellite="hall"):
    name = state(hass, f"select.{satellite}_assistant")
    (pipeline,) = [it for it in assist_pipeline.async_get_pipelines(hass) if it.name == name]
    return pipeline
