"""All that the integration takes from Home Assistant's private interfaces.

They may change in any release, so they are used here alone, and looked up anew on every use.
"""

import asyncio
from collections.abc import Callable
from contextlib import ExitStack
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from aioesphomeapi.core import APIConnectionError
from aioesphomeapi.model import UserService
from homeassistant.components.assist_pipeline import Pipeline, PipelineStage
from homeassistant.components.assist_pipeline.run import PipelineRun
from homeassistant.components.assist_pipeline.runtime import KEY_ASSIST_PIPELINE
from homeassistant.components.assist_satellite.const import DATA_COMPONENT as DATA_SATELLITES
from homeassistant.components.conversation import HOME_ASSISTANT_AGENT, ConversationInput
from homeassistant.components.conversation.agent_manager import get_agent_manager
from homeassistant.components.conversation.chat_log import DATA_CHAT_LOGS
from homeassistant.components.conversation.const import IntentSource
from homeassistant.components.esphome.entry_data import ESPHomeConfigEntry
from homeassistant.config_entries import SIGNAL_CONFIG_ENTRY_CHANGED, ConfigEntryState
from homeassistant.const import ATTR_DOMAIN, EVENT_SERVICE_REGISTERED, EVENT_SERVICE_REMOVED
from homeassistant.core import CALLBACK_TYPE, Context, HomeAssistant, callback
from homeassistant.helpers.chat_session import current_session
from homeassistant.helpers.dispatcher import async_dispatcher_connect

from .const import LOGGER
from .core import link

ESPHOME = "esphome"


@dataclass(frozen=True, slots=True)
class Node:
    """An ESPHome device, reached over the connection that the ESPHome integration holds."""

    entry: ESPHomeConfigEntry

    @property
    def mac(self) -> str:
        return str(self.entry.unique_id)

    @property
    def name(self) -> str:
        return self.entry.title

    @property
    def loaded(self) -> bool:
        return self.entry.state is ConfigEntryState.LOADED

    @property
    def connected(self) -> bool:
        return self.loaded and self.entry.runtime_data.available

    @property
    def action(self) -> UserService | None:
        """The link's action, if the device has Oído. ESPHome remembers it while it is offline."""
        actions = self.entry.runtime_data.services.values() if self.loaded else ()
        return next((action for action in actions if action.name == link.ACTION), None)

    async def exchange(self, request: bytes) -> bytes:
        if not self.connected or (action := self.action) is None:
            raise link.LinkError("not connected")
        try:
            response = await self.entry.runtime_data.client.execute_service(
                action,
                {**link.action_arguments(request)},
                return_response=True,
            )
        except (APIConnectionError, TimeoutError) as error:
            raise link.LinkError(str(error) or "no reply") from error
        assert response is not None
        return link.action_reply(response.error_message)


@callback
def async_get_nodes(hass: HomeAssistant) -> list[Node]:
    """Every ESPHome device, with Oído or without."""
    return [Node(entry) for entry in hass.config_entries.async_entries(ESPHOME, False)]


@callback
def async_track_nodes(hass: HomeAssistant, changed: Callable[[], None]) -> CALLBACK_TYPE:
    """Calls `changed` when an ESPHome device comes, goes, connects or gets other actions."""
    connections = ExitStack()

    @callback
    def follow(*_: object) -> None:
        connections.close()
        for node in async_get_nodes(hass):
            if node.loaded:
                connections.callback(
                    node.entry.runtime_data.async_subscribe_device_updated(changed)
                )
        changed()

    @callback
    def is_esphome(data: Any) -> bool:
        return bool(data[ATTR_DOMAIN] == ESPHOME)

    @callback
    def entry_changed(_change: object, entry: Any) -> None:
        if entry.domain == ESPHOME:
            follow()

    listeners = ExitStack()
    listeners.callback(connections.close)
    listeners.callback(async_dispatcher_connect(hass, SIGNAL_CONFIG_ENTRY_CHANGED, entry_changed))
    # A device is reported as connected before its actions are known.
    for event in (EVENT_SERVICE_REGISTERED, EVENT_SERVICE_REMOVED):
        listeners.callback(hass.bus.async_listen(event, follow, is_esphome))
    follow()
    return listeners.close


@dataclass(frozen=True, slots=True)
class Audience:
    """Who will get the text of a turn."""

    satellite_id: str | None = None
    built_in_agent: bool = False
    """Home Assistant's own agent, which acts on what only resembles a command."""
    asked: bool = False
    """An automation that has called `assist_satellite.ask_question`."""
    continues: bool = False
    """An agent that is waiting for a reply."""


@callback
def async_get_audience(hass: HomeAssistant) -> Audience:
    """For the pipeline run that has called the speech-to-text entity. It isn't told which."""
    if (session := current_session.get()) is None:
        return Audience()
    try:
        return _audience(hass, session.conversation_id)
    except (AttributeError, LookupError) as error:
        LOGGER.warning("Only commands pass, as the pipeline run can't be identified: %r", error)
        return Audience(built_in_agent=True)


def _audience(hass: HomeAssistant, conversation_id: str) -> Audience:
    data = hass.data[KEY_ASSIST_PIPELINE]

    def is_ours(run: PipelineRun) -> bool:
        trace = data.pipeline_debug[run.pipeline.id].get(run.id)
        start = trace.events[0].data if trace and trace.events else None
        return start is not None and start["conversation_id"] == conversation_id

    runs = (run for runs in data.pipeline_runs._pipeline_runs.values() for run in runs.values())
    run = sorted(filter(is_ours, runs), key=lambda run: run.id)[-1]
    satellite_id = run.satellite_id
    if run.end_stage == PipelineStage.STT:
        asked = satellite_id is not None and async_get_question(hass, satellite_id) is not None
        return Audience(satellite_id, asked=asked)

    processor: Any = run._processor
    log = hass.data.get(DATA_CHAT_LOGS, {}).get(conversation_id)
    last_speaker = getattr(log.content[-1], "agent_id", None) if log else None
    started_by_satellite = satellite_id is not None and last_speaker == satellite_id
    return Audience(
        satellite_id,
        built_in_agent=processor.intent_agent.id == HOME_ASSISTANT_AGENT,
        continues=processor._intent_agent_only or started_by_satellite,
    )


@callback
def async_get_question(hass: HomeAssistant, satellite_id: str) -> asyncio.Future[Any] | None:
    """The answer that `assist_satellite.ask_question` is waiting for from this satellite."""
    satellite = hass.data[DATA_SATELLITES].get_entity(satellite_id)
    return satellite._ask_question_future if satellite else None


@callback
def async_track_sentences(
    hass: HomeAssistant, changed: Callable[[dict[str, Any], list[list[str]]], None]
) -> CALLBACK_TYPE:
    """Gives `changed` configuration.yaml's intents and the triggers, now and as they change."""
    known: dict[IntentSource, dict[str, Any]] = {}

    @callback
    def update(sources: dict[IntentSource, dict[str, Any]]) -> None:
        known.update(deepcopy(sources))
        triggers = known[IntentSource.TRIGGER]["intents"].values()
        changed(known[IntentSource.CONFIG], [it["data"][0]["sentences"] for it in triggers])

    return get_agent_manager(hass).subscribe_intents(update)


async def async_reload_agent(hass: HomeAssistant) -> None:
    """Has the built-in agent read the custom sentence files again."""
    agent = get_agent_manager(hass).default_agent
    assert agent is not None
    await agent.async_reload()


async def async_recognize(hass: HomeAssistant, text: str, language: str) -> dict[str, Any]:
    """The built-in agent's exact match for `text`, as its debugger shows it. Nothing is done."""
    agent = get_agent_manager(hass).default_agent
    assert agent is not None
    sentence = ConversationInput(
        text=text,
        context=Context(),
        conversation_id=None,
        device_id=None,
        satellite_id=None,
        language=language,
        agent_id=HOME_ASSISTANT_AGENT,
    )
    match = await agent.async_debug_recognize(sentence)
    return match if match and match["match"] else {}


async def async_create_pipeline(hass: HomeAssistant, settings: dict[str, Any]) -> Pipeline:
    return await hass.data[KEY_ASSIST_PIPELINE].pipeline_store.async_create_item(settings)
