import esphome.codegen as cg
import esphome.config_validation as cv
from esphome.components import speaker
from esphome.const import CONF_ID

from . import rig_ns

CONFIG_SCHEMA = cv.Schema(
    {cv.GenerateID(): cv.declare_id(rig_ns.class_("Loudspeaker", speaker.Speaker))}
)


async def to_code(config):
    cg.new_Pvariable(config[CONF_ID])
