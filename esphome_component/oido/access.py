"""Keeps strangers from the microphone. Whoever can replace the firmware can hear the room."""

import logging
from collections.abc import Iterator

import esphome.codegen as cg
from esphome.const import (
    CONF_AP,
    CONF_API,
    CONF_AUTH,
    CONF_ENCRYPTION,
    CONF_KEY,
    CONF_MICROPHONE,
    CONF_OTA,
    CONF_PASSWORD,
    CONF_PLATFORM,
    CONF_WEB_SERVER,
    CONF_WIFI,
)
from esphome.types import ConfigType

_LOGGER = logging.getLogger(__name__)

_DANGER = "could replace this firmware and listen to the room"


def problems(full: ConfigType) -> Iterator[str]:
    if CONF_MICROPHONE not in full:
        return
    encryption = full.get(CONF_API, {}).get(CONF_ENCRYPTION)
    if encryption is None and CONF_API in full:
        _LOGGER.warning(
            "Anyone on the network can read what is said to this device, and act as its Home "
            "Assistant; add `encryption:` under `api:`"
        )
    if _has_open_updates(full):
        if encryption is None:
            yield (
                f"Anyone on the network {_DANGER}; give `api:` an `encryption:` `key:`, or `ota:` "
                "a `password:`"
            )
        elif CONF_KEY not in encryption:
            _LOGGER.warning(
                "Once this firmware is installed, updates over the air need the key that Home "
                "Assistant gives the device; copy it from .storage/esphome.encryption_keys to "
                "`key:` under `api:` `encryption:`"
            )
    if _updates(full, CONF_WEB_SERVER):
        yield from _web_problems(full)


def to_code(full: ConfigType) -> None:
    """ESPHome offers the API's key to an uploader, but would also take one without it."""
    if CONF_MICROPHONE in full and _has_open_updates(full):
        cg.add_define("USE_OTA_ENCRYPTION_REQUIRED")


def _updates(full: ConfigType, platform: str) -> list[ConfigType]:
    return [each for each in full.get(CONF_OTA, []) if each[CONF_PLATFORM] == platform]


def _has_open_updates(full: ConfigType) -> bool:
    updates = _updates(full, "esphome")
    return bool(updates) and not any(
        CONF_ENCRYPTION in it or it.get(CONF_PASSWORD) for it in updates
    )


def _web_problems(full: ConfigType) -> Iterator[str]:
    """The upload page is on every web server that the device has."""
    server = full.get(CONF_WEB_SERVER, {})
    if CONF_AUTH in server:
        return
    if (server or "prometheus" in full) and server.get(CONF_OTA) is not False:
        yield f"Anyone on the network {_DANGER}; give `web_server:` `auth:` or `ota: false`"
    access_point = full.get(CONF_WIFI, {}).get(CONF_AP)
    if (
        "captive_portal" in full
        and access_point is not None
        and not access_point.get(CONF_PASSWORD)
    ):
        yield f"While Wi-Fi is down, a neighbour {_DANGER}; give `ap:` under `wifi:` a `password:`"
