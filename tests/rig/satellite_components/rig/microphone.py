import esphome.codegen as cg
import esphome.config_validation as cv
from esphome.components import audio, microphone
from esphome.const import CONF_ID

from . import rig_ns

Room = rig_ns.class_("Room", cg.Component, microphone.Microphone)


def _with_format(config):
    audio.set_stream_limits(max_channels=1)(config)
    return config


CONFIG_SCHEMA = cv.All(cv.Schema({cv.GenerateID(): cv.declare_id(Room)}), _with_format)


async def to_code(config):
    await cg.register_component(cg.new_Pvariable(config[CONF_ID]), config)
