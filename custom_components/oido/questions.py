"""Has a device listen for the answers that `assist_satellite.ask_question` was given.

They stay out of the home's grammar, where "yes" or "open it" from another room would be a command.
"""

import asyncio
from collections.abc import Mapping
from contextlib import AsyncExitStack
from typing import Any

from homeassistant.const import (
    ATTR_DOMAIN,
    ATTR_ENTITY_ID,
    ATTR_SERVICE,
    ATTR_SERVICE_DATA,
    EVENT_CALL_SERVICE,
    Platform,
)
from homeassistant.core import CALLBACK_TYPE, Event, callback
from homeassistant.helpers import config_validation as cv
from homeassistant.helpers import entity_registry as er

from . import private
from .hub import Hub
from .station import Answers

# Home Assistant announces neither when a question begins nor when it is over.
_POLL_S = 0.05
_BEGIN_S = 10.0


@callback
def async_track_questions(hub: Hub) -> CALLBACK_TYPE:
    @callback
    def asked(event: Event) -> None:
        data = event.data[ATTR_SERVICE_DATA]
        answers = [
            [str(sentence) for sentence in cv.ensure_list(answer["sentences"])]
            for answer in cv.ensure_list(data.get("answers"))
        ]
        satellite_id = cv.entity_ids(data[ATTR_ENTITY_ID])[0]
        hub.answers[satellite_id] = answers
        hub.entry.async_create_background_task(
            hub.hass, _async_expect(hub, satellite_id, answers), "oido question"
        )

    return hub.hass.bus.async_listen(EVENT_CALL_SERVICE, asked, _is_question)


async def _async_expect(hub: Hub, satellite_id: str, answers: Answers) -> None:
    hass = hub.hass
    earlier = private.async_get_question(hass, satellite_id)
    for _ in range(round(_BEGIN_S / _POLL_S)):
        await asyncio.sleep(_POLL_S)
        if (question := private.async_get_question(hass, satellite_id)) not in (None, earlier):
            break
    else:
        return

    satellite = er.async_get(hass).async_get(satellite_id)
    async with AsyncExitStack() as stack:
        for station in list(hub.stations.values()):
            if satellite and satellite.config_entry_id == station.node.entry.entry_id:
                await stack.enter_async_context(station.async_expect(answers))
        while private.async_get_question(hass, satellite_id) is question:  # noqa: ASYNC110
            await asyncio.sleep(_POLL_S)


@callback
def _is_question(call: Mapping[str, Any]) -> bool:
    return (call[ATTR_DOMAIN], call[ATTR_SERVICE]) == (Platform.ASSIST_SATELLITE, "ask_question")
