"""The microphone that carries text to the stock `voice_assistant`."""

import esphome.codegen as cg
import esphome.config_validation as cv
from esphome.components import audio, microphone
from esphome.const import CONF_AUTOMATION_ID, CONF_ID, CONF_MICROPHONE
from esphome.core import CORE
from esphome.types import ConfigType

from .const import CONF_VOICE_ASSISTANT, DOMAIN, oido_ns

DEPENDENCIES = [DOMAIN, CONF_VOICE_ASSISTANT]

TextMicrophone = oido_ns.class_("TextMicrophone", cg.Component, microphone.Microphone)


def _with_format(config: ConfigType) -> ConfigType:
    audio.set_stream_limits(16, 16, 1, 1, 16_000, 16_000)(config)
    return config


CONFIG_SCHEMA = cv.All(cv.Schema({cv.GenerateID(): cv.declare_id(TextMicrophone)}), _with_format)


async def to_code(config: ConfigType) -> None:
    cg.add_define("USE_OIDO_TEXT_MICROPHONE")
    listener = await cg.get_variable(CORE.config[DOMAIN][CONF_ID])
    var = cg.new_Pvariable(config[CONF_ID], listener)
    await cg.register_component(var, config)

    assistant = CORE.config[CONF_VOICE_ASSISTANT]
    (source,) = assistant[CONF_MICROPHONE]
    cg.add(
        var.set_assistant(
            await cg.get_variable(assistant[CONF_ID]), await cg.get_variable(source[CONF_ID])
        )
    )
    if on_stt_end := assistant.get("on_stt_end"):
        cg.add(var.set_on_stt_end(await cg.get_variable(on_stt_end[CONF_AUTOMATION_ID])))
