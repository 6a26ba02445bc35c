"""Oído: speech to text on the device. docs/esphome.md describes the options."""

import esphome.codegen as cg
import esphome.config_validation as cv
from esphome import automation
from esphome.components import ota
from esphome.components.microphone import microphone_source_schema, microphone_source_to_code
from esphome.components.speaker import Speaker
from esphome.const import (
    CONF_ID,
    CONF_MICROPHONE,
    CONF_MODEL,
    CONF_RAW_DATA_ID,
    CONF_SPEAKER,
    CONF_TRIGGER_ID,
)
from esphome.core import CORE
from esphome.types import ConfigType

from . import access, build, checks
from .const import (
    CONF_GRAMMAR_SAVE_DELAY,
    CONF_GRAMMAR_SPACE,
    CONF_LANGUAGE,
    CONF_MODEL_SPACE,
    CONF_ON_PHRASE,
    CONF_OTA_SLOTS,
    CONF_PHRASES,
    CONF_PRE_ROLL,
    CONF_RECOGNIZER_ID,
    CONF_SEND_AUDIO,
    CONF_SERIAL,
    CONF_WHISTLE,
    Listener,
    Recognizer,
    oido_ns,
)
from .core import core
from .model import BUNDLED, read_card, validate_model
from .phrases import compile_phrases, validate_sentence

CONF_API_TRANSPORT_ID = "api_transport_id"
CONF_LINK_ID = "link_id"
CONF_SERIAL_TRANSPORT_ID = "serial_transport_id"
CONF_SILENCE_DETECTION = "silence_detection"
CONF_WAKE_WORD = "wake_word"

Link = oido_ns.class_("Link", cg.Component)
ApiTransport = oido_ns.class_("ApiTransport", cg.Component)
SerialTransport = oido_ns.class_("SerialTransport", cg.Component)
PhraseTrigger = automation.Trigger.template(cg.std_string)

# Each trigger, which is also a member of Listener, with the values that it gives.
TRIGGERS = {
    "on_speech_start": (),
    "on_speech_end": (),
    "on_partial": ("text",),
    "on_progress": ("percent",),
    "on_command": ("text",),
    "on_free_text": ("text",),
    "on_rejection": ("reason", "heard"),
    "on_error": ("code", "message"),
}

_SPACE = cv.All(cv.validate_bytes, cv.int_range(min=core("flash").BLOCK))

CONFIG_SCHEMA = cv.All(
    # Earlier releases have other C++ interfaces for microphones and for the actions of `api`.
    cv.require_esphome_version(2026, 12, 0),
    cv.Schema(
        {
            cv.GenerateID(): cv.declare_id(Listener),
            cv.GenerateID(CONF_RECOGNIZER_ID): cv.declare_id(Recognizer),
            cv.GenerateID(CONF_LINK_ID): cv.declare_id(Link),
            cv.GenerateID(CONF_API_TRANSPORT_ID): cv.declare_id(ApiTransport),
            cv.GenerateID(CONF_SERIAL_TRANSPORT_ID): cv.declare_id(SerialTransport),
            cv.GenerateID(CONF_RAW_DATA_ID): cv.declare_id(cg.uint32),
            cv.Optional(CONF_MICROPHONE): microphone_source_schema(),
            cv.Optional(CONF_MODEL, default=str(BUNDLED)): validate_model,
            cv.Optional(CONF_LANGUAGE): cv.string_strict,
            cv.Optional(CONF_WHISTLE, default=False): cv.boolean,
            cv.Optional(CONF_MODEL_SPACE, default="8MB"): _SPACE,
            cv.Optional(CONF_GRAMMAR_SPACE): _SPACE,
            cv.Optional(CONF_GRAMMAR_SAVE_DELAY, default="1min"): cv.All(
                cv.positive_time_period_milliseconds,
                cv.Range(min=cv.TimePeriod(seconds=1), max=cv.TimePeriod(hours=1)),
            ),
            cv.Optional(CONF_OTA_SLOTS, default=True): cv.boolean,
            cv.Optional(CONF_SERIAL, default=False): cv.boolean,
            cv.Optional(CONF_SEND_AUDIO, default=False): cv.boolean,
            cv.Optional(CONF_PRE_ROLL, default="200ms"): cv.All(
                cv.positive_time_period_milliseconds, cv.Range(max=cv.TimePeriod(seconds=2))
            ),
            cv.Optional(CONF_ON_PHRASE): automation.validate_automation(
                {
                    cv.GenerateID(CONF_TRIGGER_ID): cv.declare_id(PhraseTrigger),
                    cv.Required(CONF_PHRASES): cv.All(
                        cv.ensure_list(validate_sentence), cv.Length(min=1)
                    ),
                }
            ),
            **{cv.Optional(name): automation.validate_automation({}) for name in TRIGGERS},
        }
    ),
)

FINAL_VALIDATE_SCHEMA = checks.check


async def to_code(config: ConfigType) -> None:
    add_to_project = build.add_to_host if CORE.is_host else build.add_to_esp32
    whistle = config[CONF_WHISTLE] or read_card(config).is_whistle
    add_to_project(config, whistle)
    if whistle:
        cg.add_define("USE_OIDO_WHISTLE")
    ota.request_ota_state_listeners()
    access.to_code(CORE.config)

    recognizer = await _component(config, CONF_RECOGNIZER_ID)
    listener = await _component(config, CONF_ID, recognizer)
    link = await _component(config, CONF_LINK_ID, listener)
    cg.add(recognizer.store().set_save_delay(config[CONF_GRAMMAR_SAVE_DELAY]))
    cg.add(listener.set_pre_roll(config[CONF_PRE_ROLL]))
    if language := config.get(CONF_LANGUAGE):
        cg.add(listener.set_language(language))

    if "api" in CORE.config:
        for feature in ("USER_DEFINED_ACTIONS", "USER_DEFINED_ACTION_RESPONSES", "CUSTOM_SERVICES"):
            cg.add_define(f"USE_API_{feature}")
        await _component(config, CONF_API_TRANSPORT_ID, link)
    if config[CONF_SERIAL]:
        cg.add_define("USE_OIDO_SERIAL")
        await _component(config, CONF_SERIAL_TRANSPORT_ID, link)

    if source := config.get(CONF_MICROPHONE):
        microphone = await cg.get_variable(source[CONF_MICROPHONE])
        passive_source = await microphone_source_to_code(source, passive=True)
        cg.add(recognizer.set_microphone(microphone, passive_source))
    for speaker in CORE.config.get(CONF_SPEAKER, []):
        if speaker[CONF_ID].type.inherits_from(Speaker):
            cg.add(listener.add_speaker(await cg.get_variable(speaker[CONF_ID])))

    for name, arguments in TRIGGERS.items():
        for conf in config.get(name, []):
            values = [(cg.int_ if it == "percent" else cg.std_string, it) for it in arguments]
            await automation.build_callback_automation(listener, f"{name}.add", values, conf)
    await _phrases_to_code(config, recognizer, listener)


async def _component(config: ConfigType, key: str, *arguments: cg.MockObj) -> cg.MockObj:
    component = cg.new_Pvariable(config[key], *arguments)
    await cg.register_component(component, {})
    return component


async def _phrases_to_code(
    config: ConfigType, recognizer: cg.MockObj, listener: cg.MockObj
) -> None:
    if grammar := compile_phrases(config):
        # As words, because a grammar must lie at a multiple of four bytes.
        words = [int.from_bytes(grammar[at : at + 4], "little") for at in range(0, len(grammar), 4)]
        array = cg.static_const_array(config[CONF_RAW_DATA_ID], cg.ArrayInitializer(*words))
        cg.add(recognizer.store().set_local_phrases(array, len(grammar)))
    for conf in config.get(CONF_ON_PHRASE, []):
        trigger = cg.new_Pvariable(conf[CONF_TRIGGER_ID])
        for sentence in conf[CONF_PHRASES]:
            cg.add(listener.add_phrase(sentence, trigger))
        await automation.build_automation(trigger, [(cg.std_string, "text")], conf)


_ACTION_SCHEMA = cv.Schema({cv.GenerateID(): cv.use_id(Listener)})

automation.register_apply_action(
    "oido.start",
    _ACTION_SCHEMA.extend(
        {
            cv.Optional(CONF_WAKE_WORD, default=""): cv.templatable(cv.string),
            cv.Optional(CONF_SILENCE_DETECTION, default=True): cv.boolean,
        }
    ),
    automation.ApplyCall(
        "start({}, {})", ((CONF_WAKE_WORD, cg.std_string), (CONF_SILENCE_DETECTION, cg.bool_))
    ),
)
for _action in ("start_continuous", "finish", "stop"):
    automation.register_apply_action(
        f"oido.{_action}", _ACTION_SCHEMA, automation.ApplyCall(f"{_action}()")
    )
automation.register_apply_condition("oido.is_listening", _ACTION_SCHEMA, "is_listening()")
