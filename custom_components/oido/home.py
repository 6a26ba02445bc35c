"""The home as Home Assistant's own agent sees it, and the events that change it."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from operator import attrgetter

from homeassistant.components.conversation import DOMAIN as ASSIST
from homeassistant.components.homeassistant.exposed_entities import (
    async_listen_entity_updates,
    async_should_expose,
)
from homeassistant.const import (
    ATTR_DEVICE_CLASS,
    ATTR_FRIENDLY_NAME,
    ATTR_SUPPORTED_FEATURES,
    EVENT_STATE_CHANGED,
)
from homeassistant.core import CALLBACK_TYPE, EventStateChangedData, HomeAssistant, State, callback
from homeassistant.helpers import area_registry as ar
from homeassistant.helpers import device_registry as dr
from homeassistant.helpers import entity_registry as er
from homeassistant.helpers import floor_registry as fr
from homeassistant.helpers import intent

from .core.grammar.home import Area, Entity, Floor, Home

_SPOKEN_ATTRIBUTES = (
    ATTR_FRIENDLY_NAME,
    ATTR_DEVICE_CLASS,
    ATTR_SUPPORTED_FEATURES,
    "supported_color_modes",
)


@callback
def async_get_home(hass: HomeAssistant, pronunciations: Mapping[str, str]) -> Home:
    """In a fixed order, so that the same home gives the same grammar after a restart."""
    entities = er.async_get(hass)
    areas = sorted(ar.async_get(hass).async_list_areas(), key=attrgetter("id"))
    floors = sorted(fr.async_get(hass).async_list_floors(), key=attrgetter("floor_id"))
    area_names: dict[str | None, str] = {area.id: area.name for area in areas}
    floor_names: dict[str | None, str] = {floor.floor_id: floor.name for floor in floors}

    def describe(state: State) -> Entity:
        entry = entities.async_get(state.entity_id)
        names = intent.async_get_entity_aliases(hass, entry, state=state)
        area = area_names.get(er.async_get_effective_area_id(hass, entry)) if entry else None
        return Entity.from_state(names, state.domain, area, state.attributes)

    return Home(
        entities=tuple(
            describe(state)
            for state in sorted(hass.states.async_all(), key=attrgetter("entity_id"))
            if async_should_expose(hass, ASSIST, state.entity_id)
        ),
        areas=tuple(
            Area((area.name, *sorted(area.aliases)), floor_names.get(area.floor_id))
            for area in areas
        ),
        floors=tuple(Floor((floor.name, *sorted(floor.aliases))) for floor in floors),
        pronunciations=pronunciations,
    )


@callback
def async_track_home(hass: HomeAssistant, changed: Callable[[], None]) -> CALLBACK_TYPE:
    """Calls `changed` whenever `async_get_home` might give something else."""

    @callback
    def notify(_event: object) -> None:
        changed()

    listeners = ExitStack()
    listeners.callback(async_listen_entity_updates(hass, ASSIST, changed))
    listeners.callback(hass.bus.async_listen(EVENT_STATE_CHANGED, notify, _changes_speech))
    listeners.callback(hass.bus.async_listen(ar.EVENT_AREA_REGISTRY_UPDATED, notify))
    listeners.callback(hass.bus.async_listen(dr.EVENT_DEVICE_REGISTRY_UPDATED, notify))
    listeners.callback(hass.bus.async_listen(er.EVENT_ENTITY_REGISTRY_UPDATED, notify))
    listeners.callback(hass.bus.async_listen(fr.EVENT_FLOOR_REGISTRY_UPDATED, notify))
    return listeners.close


@callback
def _changes_speech(change: EventStateChangedData) -> bool:
    old, new = change["old_state"], change["new_state"]
    if old is None or new is None:
        return True
    return old.attributes is not new.attributes and any(
        old.attributes.get(key) != new.attributes.get(key) for key in _SPOKEN_ATTRIBUTES
    )
