"""Sensors for the last turn, the grammar and each device's recogniser."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

from homeassistant.components.sensor import (
    SensorDeviceClass,
    SensorEntity,
    SensorEntityDescription,
    SensorStateClass,
)
from homeassistant.const import MATCH_ALL, EntityCategory, UnitOfInformation, UnitOfTime
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers import device_registry as dr
from homeassistant.helpers import entity_registry as er
from homeassistant.helpers.dispatcher import async_dispatcher_connect
from homeassistant.helpers.entity_platform import AddConfigEntryEntitiesCallback
from homeassistant.helpers.typing import StateType

from .const import SIGNAL_TURN, SIGNAL_UPDATED
from .core.grammar.result import Problem
from .entity import HubEntity, OidoEntity
from .hub import Hub, OidoConfigEntry
from .station import Station, Status
from .turn import OUTCOMES

PARALLEL_UPDATES = 0
_RECOGNIZER = "recognizer"


@dataclass(frozen=True, kw_only=True)
class Description(SensorEntityDescription):
    value: Callable[[Hub], StateType]
    attributes: Callable[[Hub], dict[str, Any] | None] = lambda hub: None
    signal: str = SIGNAL_TURN


def _turn_attributes(hub: Hub) -> dict[str, Any]:
    fields = asdict(hub.last_turn) if hub.last_turn else {}
    return {key: value for key, value in fields.items() if key != "outcome" and value is not None}


def _grammar_state(hub: Hub) -> str:
    if hub.grammars.error:
        return "failed"
    if hub.grammars.main is None:
        return "waiting"
    statuses = {station.status for station in hub.stations.values()}
    if Status.GRAMMAR_TOO_LARGE in statuses:
        return "failed"
    return "updating" if Status.UPDATING in statuses else "ready"


def _grammar_attributes(hub: Hub) -> dict[str, Any] | None:
    if (grammar := hub.grammars.main) is None:
        return None
    guessed = (it.subjects for it in grammar.warnings if it.kind is Problem.GUESSED)
    return asdict(grammar.counts) | {
        "hash": f"{grammar.hash:08x}",
        "guessed": [subjects[0] for subjects in guessed],
    }


SENSORS = (
    Description(
        key="last_result",
        device_class=SensorDeviceClass.ENUM,
        options=OUTCOMES,
        value=lambda hub: hub.last_turn.outcome if hub.last_turn else None,
        attributes=_turn_attributes,
    ),
    # The recorder keeps every state, so speech becomes one only when the user enables these two.
    Description(
        key="heard",
        entity_registry_enabled_default=False,
        value=lambda hub: hub.last_turn.heard if hub.last_turn else None,
    ),
    Description(
        key="nearest_command",
        entity_registry_enabled_default=False,
        value=lambda hub: hub.last_turn.nearest if hub.last_turn else None,
    ),
    Description(
        key="response_time",
        entity_category=EntityCategory.DIAGNOSTIC,
        device_class=SensorDeviceClass.DURATION,
        state_class=SensorStateClass.MEASUREMENT,
        native_unit_of_measurement=UnitOfTime.MILLISECONDS,
        value=lambda hub: hub.last_turn.response_ms if hub.last_turn else None,
    ),
    Description(
        key="grammar",
        entity_category=EntityCategory.DIAGNOSTIC,
        device_class=SensorDeviceClass.ENUM,
        options=["waiting", "updating", "ready", "failed"],
        signal=SIGNAL_UPDATED,
        value=_grammar_state,
        attributes=_grammar_attributes,
    ),
    Description(
        key="grammar_size",
        entity_category=EntityCategory.DIAGNOSTIC,
        device_class=SensorDeviceClass.DATA_SIZE,
        native_unit_of_measurement=UnitOfInformation.BYTES,
        suggested_unit_of_measurement=UnitOfInformation.KILOBYTES,
        suggested_display_precision=0,
        signal=SIGNAL_UPDATED,
        value=lambda hub: len(hub.grammars.main.data) if hub.grammars.main else None,
    ),
)


async def async_setup_entry(
    hass: HomeAssistant, entry: OidoConfigEntry, async_add_entities: AddConfigEntryEntitiesCallback
) -> None:
    hub = entry.runtime_data
    registry = er.async_get(hass)
    added: set[str] = set()

    @callback
    def follow_stations() -> None:
        nodes = hub.nodes
        for entity in er.async_entries_for_config_entry(registry, entry.entry_id):
            if entity.translation_key == _RECOGNIZER and entity.unique_id not in nodes:
                registry.async_remove(entity.entity_id)
        added.intersection_update(nodes)
        for mac in hub.stations.keys() - added:
            added.add(mac)
            async_add_entities([RecognizerSensor(hub, hub.stations[mac])])

    entry.async_on_unload(async_dispatcher_connect(hass, SIGNAL_UPDATED, follow_stations))
    async_add_entities(HubSensor(hub, description) for description in SENSORS)


class HubSensor(HubEntity, SensorEntity):
    entity_description: Description
    _unrecorded_attributes = frozenset({MATCH_ALL})

    def __init__(self, hub: Hub, description: Description) -> None:
        super().__init__(hub, description.key)
        self.entity_description = description
        self._signal = description.signal

    @property
    def native_value(self) -> StateType:
        return self.entity_description.value(self._hub)

    @property
    def extra_state_attributes(self) -> dict[str, Any] | None:
        return self.entity_description.attributes(self._hub)


class RecognizerSensor(OidoEntity, SensorEntity):
    """Shown on the ESPHome device's own page."""

    entity_description = SensorEntityDescription(
        key=_RECOGNIZER,
        translation_key=_RECOGNIZER,
        entity_category=EntityCategory.DIAGNOSTIC,
        device_class=SensorDeviceClass.ENUM,
        options=[status.value for status in Status if status is not Status.OFFLINE],
    )

    def __init__(self, hub: Hub, station: Station) -> None:
        node = station.node
        self._station = station
        self._attr_unique_id = node.mac
        self.device_entry = dr.async_get(hub.hass).async_get_device_by_connection(
            (dr.CONNECTION_NETWORK_MAC, node.mac), node.entry.entry_id
        )

    @property
    def available(self) -> bool:
        return self._station.status is not Status.OFFLINE

    @property
    def native_value(self) -> str:
        return self._station.status.value

    @property
    def extra_state_attributes(self) -> dict[str, Any]:
        station = self._station
        return {"model": station.info and station.info.model_name, "problem": station.problem}
