"""The base of the integration's entities."""

from homeassistant.helpers.device_registry import DeviceEntryType, DeviceInfo
from homeassistant.helpers.dispatcher import async_dispatcher_connect
from homeassistant.helpers.entity import Entity

from .const import DOMAIN, NAME, SIGNAL_UPDATED
from .hub import Hub


class OidoEntity(Entity):
    _attr_has_entity_name = True
    _attr_should_poll = False
    _signal = SIGNAL_UPDATED

    async def async_added_to_hass(self) -> None:
        await super().async_added_to_hass()
        self.async_on_remove(
            async_dispatcher_connect(self.hass, self._signal, self.async_write_ha_state)
        )


class HubEntity(OidoEntity):
    """One that belongs to the integration as a whole."""

    def __init__(self, hub: Hub, key: str) -> None:
        self._hub = hub
        self._attr_translation_key = key
        self._attr_unique_id = key
        self._attr_device_info = DeviceInfo(
            identifiers={(DOMAIN, hub.entry.entry_id)},
            entry_type=DeviceEntryType.SERVICE,
            name=NAME,
        )
