"""Follows what a live Home Assistant exposes to Assist, over its websocket API."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator
from contextlib import suppress
from itertools import count
from typing import Any
from urllib.parse import urlsplit

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

from oido.core.errors import OidoError
from oido.core.grammar.home import Area, Entity, Floor, Home

_LOGGER = logging.getLogger(__name__)

_EVENTS = (
    "area_registry_updated",
    "automation_reloaded",
    "device_registry_updated",
    "entity_registry_updated",
    "floor_registry_updated",
)
# No event tells of a change to an entity that has no unique id.
_REREAD_S = 30.0
# Lets a burst of changes, and the states that follow from them, be read once.
_SETTLE_S = 0.3
_RETRY_S = 2.0
_REPLY_S = 30.0

Json = dict[str, Any]


def websocket_url(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and "@" not in parts.netloc:
            port = f":{parts.port}" if parts.port else ""
            host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
            path = parts.path.rstrip("/")
            return f"{parts.scheme.replace('http', 'ws')}://{host}{port}{path}/api/websocket"
    raise OidoError("--hass takes an address such as http://homeassistant.local:8123")


async def follow(url: str, token: str) -> AsyncIterator[tuple[Home, tuple[str, ...]]]:
    """The home and its sentence triggers, again after each change. Only a bad token ends it."""
    lost = False
    while True:
        try:
            async with connect(url, max_size=None, proxy=None) as websocket:
                session = _Session(websocket)
                await session.begin(token)
                _LOGGER.info("Following Home Assistant at %s", url)
                lost = False
                while True:
                    # While it starts, entities and triggers are still missing.
                    if (await session.ask("get_config"))["state"] == "RUNNING":
                        yield await _read_home(session)
                        await session.wait_for_change(_REREAD_S)
                    await asyncio.sleep(_SETTLE_S)
        except (OSError, WebSocketException) as error:
            if not lost:
                _LOGGER.warning("%s: %s; trying again", url, str(error) or "no answer")
            lost = True
        await asyncio.sleep(_RETRY_S)


class _Session:
    def __init__(self, websocket: ClientConnection) -> None:
        self._websocket = websocket
        self._ids = count(1)
        self._changed = False

    async def begin(self, token: str) -> None:
        async with asyncio.timeout(_REPLY_S):
            await self._receive()
            await self._websocket.send(json.dumps({"type": "auth", "access_token": token}))
            if (await self._receive())["type"] != "auth_ok":
                raise OidoError("--hass-token-file: Home Assistant refuses the token")
        for event in _EVENTS:
            await self.ask("subscribe_events", event_type=event)

    async def ask(self, command: str, **fields: object) -> Any:
        async with asyncio.timeout(_REPLY_S):
            await self._websocket.send(
                json.dumps({"id": next(self._ids), "type": command} | fields)
            )
            while (reply := await self._receive())["type"] != "result":
                self._changed = True
        if reply["success"]:
            return reply["result"]
        if reply["error"]["code"] == "unauthorized":
            raise OidoError("--hass-token-file: the token must be an administrator's")
        raise ConnectionError(f"{command}: {reply['error']['message']}")

    async def wait_for_change(self, limit_s: float) -> None:
        if not self._changed:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._receive(), limit_s)
        self._changed = False

    async def _receive(self) -> Any:
        return json.loads(await self._websocket.recv())


async def _read_home(session: _Session) -> tuple[Home, tuple[str, ...]]:
    async def registry(kind: str, key: str) -> dict[str, Json]:
        return {entry[key]: entry for entry in await session.ask(f"config/{kind}_registry/list")}

    exposure = (await session.ask("homeassistant/expose_entity/list"))["exposed_entities"]
    exposed = [name for name, assistants in exposure.items() if assistants.get("conversation")]
    entries = await session.ask("config/entity_registry/get_entries", entity_ids=exposed)
    states = {state["entity_id"]: state for state in await session.ask("get_states")}
    devices = await registry("device", "id")
    areas = await registry("area", "area_id")
    floors = await registry("floor", "floor_id")
    triggers = (await session.ask("conversation/sentences/list"))["trigger_sentences"]
    home = Home(
        entities=tuple(
            _entity(states[name], entries[name], devices, areas)
            for name in sorted(states.keys() & entries)
        ),
        areas=tuple(
            Area(_names(area), floors.get(area["floor_id"], {}).get("name"))
            for area in areas.values()
        ),
        floors=tuple(Floor(_names(floor)) for floor in floors.values()),
    )
    return home, tuple(triggers)


def _names(place: Json) -> tuple[str, ...]:
    return (place["name"], *sorted(place["aliases"]))


def _entity(
    state: Json, entry: Json | None, devices: dict[str, Json], areas: dict[str, Json]
) -> Entity:
    attributes = state["attributes"]
    domain, _, object_id = state["entity_id"].partition(".")
    shown = attributes.get("friendly_name") or object_id.replace("_", " ")
    names, area_id = [shown], None
    if entry:
        device = devices.get(entry["device_id"], {})
        parent = devices.get(device.get("parent_device_id", ""))
        owners = [owner for owner in (entry, device, parent) if owner]
        area_id = next((owner["area_id"] for owner in owners if owner["area_id"]), None)
        # Before 2026.12, a name that the user gave stands alone, and is also the one shown.
        own = shown if shown == entry["name"] else _full_name(owners)
        names = [own if alias is None else alias for alias in entry["aliases"]]
    area = areas.get(area_id or "", {}).get("name")
    return Entity.from_state(map(str.strip, names), domain, area, attributes)


def _full_name(owners: list[Json]) -> str:
    """As Home Assistant's agent makes it from the entity, its device and that one's parent."""
    parts = []
    for owner in owners:
        parts.append(owner.get("name_by_user") or owner["name"] or owner.get("original_name"))
        if owner["next_name_part"] not in ("device", "parent_device"):
            break
    return " ".join(filter(None, reversed(parts)))
