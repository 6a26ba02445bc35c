"""A configuration that is accepted, for tests to change."""

import struct
import zlib

from tests.rig.satellite import ROOT

MICROPHONE = {
    "platform": "i2s_audio",
    "id": "room",
    "i2s_din_pin": 6,
    "adc_type": "external",
}
TEXT_MICROPHONE = {"platform": "oido", "id": "words"}
ESP32 = {"variant": "esp32s3", "flash_size": "16MB", "flash_mode": "qio"}
GOOD = {
    "esphome": {"name": "trial"},
    "external_components": [{"source": str(ROOT / "esphome_component")}],
    "esp32": ESP32,
    "psram": {"mode": "octal", "speed": "80MHz"},
    "wifi": {"ssid": "home"},
    "api": {},
    "i2s_audio": {"i2s_lrclk_pin": 4, "i2s_bclk_pin": 5},
    "microphone": [MICROPHONE, TEXT_MICROPHONE],
    "oido": {"microphone": "room"},
    "voice_assistant": {"microphone": "words"},
}


def altered(model, size=0, memory=0):
    """A model with padding, or that claims to need `memory`. Only the engine would object."""
    body = bytearray(bytes(model[16:]).ljust(size - 16))
    struct.pack_into("<2I", body, 24, 0, memory)
    return _with_body(model, body)


def renamed(model, start):
    """As good a model, with another hash: `start` replaces the start of its name."""
    body = bytearray(model[16:])
    body[32 : 32 + len(start)] = start.encode()
    return _with_body(model, body)


def _with_body(model, body):
    return bytes(model[:8]) + struct.pack("<II", 16 + len(body), zlib.crc32(body)) + body
