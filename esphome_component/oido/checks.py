"""Refuses, while the YAML is read, what would fail on the board. Each message names the cure."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import esphome.config_validation as cv
import esphome.final_validate as fv
from esphome.components.microphone import final_validate_microphone_source_schema
from esphome.const import CONF_ID, CONF_MICROPHONE, CONF_MODEL, CONF_PLATFORM
from esphome.core import CORE
from esphome.types import ConfigType

from . import access
from .const import (
    CONF_LANGUAGE,
    CONF_ON_PHRASE,
    CONF_OTA_SLOTS,
    CONF_SEND_AUDIO,
    CONF_SERIAL,
    CONF_VOICE_ASSISTANT,
    DOMAIN,
)
from .core import core
from .model import layout_of, model_path, read_card
from .phrases import compile_phrases

_LOGGER = logging.getLogger(__name__)

_SAMPLE_RATE = 16_000
_PSRAM_BYTES = 8 << 20
# The rings of the microphone and of the link, and what ESP-IDF and Wi-Fi put there.
_OWN_PSRAM_BYTES = 576 << 10
# As SPARE_PSRAM_BYTES in store.cpp.
_PLAYBACK_PSRAM_BYTES = 1536 << 10
# What Home Assistant does to the stream with other values would garble the text frame.
_UNPROCESSED = {"noise_suppression_level": "0", "auto_gain": "0dBFS", "volume_multiplier": "1"}


def check(config: ConfigType) -> None:
    """Reports every problem at once."""
    full = fv.full_config.get()
    problems = [*_model(config, full), *_microphones(config, full), *_assistant(config, full)]
    if CORE.is_esp32 and full["esp32"]["variant"] == "ESP32S3":
        problems += [
            *_chip(full),
            *_flash(config, full),
            *_memory(config, full),
            *_serial(config, full),
        ]
    elif not CORE.is_host:
        problems.append("Oído needs the vector unit of an ESP32-S3; use a board with that chip")
    problems += access.problems(full)
    if problems:
        raise cv.MultipleInvalid([cv.Invalid(problem) for problem in problems])
    if CONF_MICROPHONE in config:
        with cv.prepend_path(CONF_MICROPHONE):
            final_validate_microphone_source_schema(DOMAIN)(config[CONF_MICROPHONE])
    compile_phrases(config)


def _chip(full: ConfigType) -> Iterator[str]:
    esp32, psram = full["esp32"], full.get("psram")
    if esp32["cpu_frequency"] != "240MHZ":
        yield "Oído needs the full clock; set `cpu_frequency: 240MHz` under `esp32:`"
    if not CORE.using_toolchain_esp_idf:
        yield "PlatformIO would leave out the model; set `toolchain: esp-idf` under `esp32:`"
    if psram is None or psram["disabled"]:
        yield "Oído needs 8 MB of PSRAM; add `psram:` with `mode: octal` and `speed: 80MHz`"
    elif psram["mode"] != "octal":
        yield (
            "Quad PSRAM (2 MB, as on an N8R2 or N16R2 module) is too small and too slow for Oído; "
            "use an N16R8 module, and set `mode: octal` under `psram:`"
        )
    elif psram["speed"] == "40MHZ":
        yield "PSRAM at 40 MHz is too slow for Oído; set `speed: 80MHz` under `psram:`"
    if esp32.get("flash_mode") not in ("qio", "opi"):
        _LOGGER.warning(
            "Oído reads part of its model from flash, twice as fast with `flash_mode: qio` under "
            "`esp32:`"
        )


def _flash(config: ConfigType, full: ConfigType) -> Iterator[str]:
    esp32, layout = full["esp32"], layout_of(config)
    # The cache can't map most flash chips beyond 16 MB, where a larger table would put the model.
    if esp32["flash_size"] != "16MB":
        yield (
            f"Oído needs 16 MB of flash, not {esp32['flash_size']}; use a module with at least "
            "that, such as an N16R8, and set `flash_size: 16MB` under `esp32:`"
        )
    partitions = esp32.get("partitions")
    if partitions and not (layout.ota_slots and isinstance(partitions, list)):
        yield (
            "Oído lays out the flash itself; remove `partitions:` under `esp32:`, or keep "
            "`ota_slots: true` and give only your additions there, as a list"
        )
    if not config[CONF_OTA_SLOTS] and full.get("ota"):
        yield "Updates over the air need two app slots; remove `ota:` or `ota_slots: false`"
    if not layout.fits:
        yield (
            f"{layout.model / 1e6:.1f} MB for the model and {layout.grammar / 1e6:.1f} MB for the "
            f"grammar leave too little flash for the firmware; {_flash_cure(config, layout)}"
        )


def _flash_cure(config: ConfigType, layout: Any) -> str:
    size, flash = model_path(config[CONF_MODEL]).stat().st_size, core("flash")
    cures = ["use a smaller model"]
    if flash.Layout.of(size, flash.BLOCK, layout.ota_slots).fits:
        cures = ["lower `model_space` or `grammar_space`"]
    if replace(layout, ota_slots=False).fits:
        cures.append("set `ota_slots: false` and update over USB")
    return ", or ".join(cures)


def _memory(config: ConfigType, full: ConfigType) -> Iterator[str]:
    needed = read_card(config).memory
    room = _PSRAM_BYTES - _OWN_PSRAM_BYTES - layout_of(config).grammar
    plays = "speaker" in full or "media_player" in full
    free = room - _PLAYBACK_PSRAM_BYTES * plays
    if needed > free:
        cure = ", or a board that plays no sound" if needed <= room else ""
        yield (
            f"The model needs {needed / 1e6:.1f} MB of PSRAM, and this firmware leaves "
            f"{free / 1e6:.1f} MB; use a smaller model{cure}"
        )


def _model(config: ConfigType, full: ConfigType) -> Iterator[str]:
    hearing = read_card(config).hearing
    if (language := config.get(CONF_LANGUAGE)) and language not in hearing.languages:
        yield f"The model hears {', '.join(hearing.languages)}; give `language:` one of these"
    if hearing.takes_commands:
        return
    refusal = hearing.refusal("The model")
    if CONF_ON_PHRASE in config:
        yield f"{refusal}; use `on_free_text:` in place of `on_phrase:`, or another model"
    if "on_command" in config:
        _LOGGER.warning("%s; `on_command:` will never run, but `on_free_text:` would", refusal)
    if _text_microphones(full):
        _LOGGER.warning(
            "%s; its assistant needs the engine Oído Open vocabulary, and another agent than "
            "Home Assistant's own",
            refusal,
        )


def _serial(config: ConfigType, full: ConfigType) -> Iterator[str]:
    if not config[CONF_SERIAL]:
        return
    for rival in ("improv_serial", "tinyusb", "usb_host"):
        if rival in full:
            yield f"`serial: true` needs the USB port to itself; remove it or `{rival}:`"
    if full.get("logger", {}).get("hardware_uart") == "USB_CDC":
        yield "`serial: true` can't share USB_CDC; give `logger:` `hardware_uart: USB_SERIAL_JTAG`"


def _microphone_of(source: ConfigType, full: ConfigType) -> ConfigType:
    wanted = source[CONF_MICROPHONE]
    return next(each for each in full[CONF_MICROPHONE] if each[CONF_ID] == wanted)


def _carries_text(source: ConfigType, full: ConfigType) -> bool:
    return bool(_microphone_of(source, full)[CONF_PLATFORM] == DOMAIN)


def _text_microphones(full: ConfigType) -> int:
    return sum(each[CONF_PLATFORM] == DOMAIN for each in full.get(CONF_MICROPHONE, []))


def _microphones(config: ConfigType, full: ConfigType) -> Iterator[str]:
    for name in (DOMAIN, "micro_wake_word"):
        source = full.get(name, {}).get(CONF_MICROPHONE)
        if source and _carries_text(source, full):
            yield f"The `oido` microphone carries no sound; give `{name}:` the real microphone"
    if source := config.get(CONF_MICROPHONE):
        microphone = _microphone_of(source, full)
        lowest = microphone.get("min_sample_rate", _SAMPLE_RATE)
        if not lowest <= _SAMPLE_RATE <= microphone.get("max_sample_rate", _SAMPLE_RATE):
            yield f"Oído listens at 16 kHz; set `sample_rate: 16000` on `{microphone[CONF_ID]}`"
    elif CONF_ON_PHRASE in config or _text_microphones(full):
        yield "Oído has nothing to listen to; give `oido:` a real `microphone:`"


def _assistant(config: ConfigType, full: ConfigType) -> Iterator[str]:
    if (assistant := full.get(CONF_VOICE_ASSISTANT)) is None:
        return
    carry_text = [_carries_text(source, full) for source in assistant[CONF_MICROPHONE]]
    if not any(carry_text):
        if not config[CONF_SEND_AUDIO]:
            yield (
                "`voice_assistant:` reads a real microphone, so speech would leave the device; add "
                "a microphone with `platform: oido` and give it that one, or set "
                "`send_audio: true` under `oido:`"
            )
        elif _text_microphones(full):
            yield "With `send_audio: true` nothing reads the `oido` microphone; remove one of them"
        return
    if len(carry_text) > 1 or _text_microphones(full) > 1:
        yield "`voice_assistant:` must read the one `oido` microphone alone; remove the other"
    if assistant["use_wake_word"]:
        yield (
            "Home Assistant gets no audio to find a wake word in; set `use_wake_word: false` under "
            "`voice_assistant:`, and use `micro_wake_word:`"
        )
    if "wake_word_audio" in assistant:
        yield (
            "`wake_word_audio` would make Oído take commands without the wake word; remove it from "
            "`voice_assistant:`"
        )
    for option, value in _UNPROCESSED.items():
        if assistant[option] != float(value.removesuffix("dBFS")):
            yield f"`{option}` would damage the text; set it to `{value}` under `voice_assistant:`"
