"""Oído: speech to text on ESPHome voice satellites."""

from homeassistant.const import Platform
from homeassistant.core import HomeAssistant
from homeassistant.helpers import config_validation as cv
from homeassistant.helpers.typing import ConfigType

from .const import DOMAIN
from .hub import Hub, OidoConfigEntry
from .issues import async_clear_issues, async_track_issues
from .questions import async_track_questions
from .services import async_setup_services

CONFIG_SCHEMA = cv.config_entry_only_config_schema(DOMAIN)
PLATFORMS = (Platform.SENSOR, Platform.STT)


async def async_setup(hass: HomeAssistant, config: ConfigType) -> bool:
    async_setup_services(hass)
    return True


async def async_setup_entry(hass: HomeAssistant, entry: OidoConfigEntry) -> bool:
    entry.runtime_data = hub = Hub(hass, entry)
    await hass.config_entries.async_forward_entry_setups(entry, PLATFORMS)
    hub.async_start()
    entry.async_on_unload(async_track_issues(hub))
    entry.async_on_unload(async_track_questions(hub))
    entry.async_on_unload(entry.add_update_listener(_async_entry_updated))
    return True


async def async_unload_entry(hass: HomeAssistant, entry: OidoConfigEntry) -> bool:
    return await hass.config_entries.async_unload_platforms(entry, PLATFORMS)


async def async_remove_entry(hass: HomeAssistant, entry: OidoConfigEntry) -> None:
    async_clear_issues(hass)


async def _async_entry_updated(hass: HomeAssistant, entry: OidoConfigEntry) -> None:
    entry.runtime_data.async_refresh()
