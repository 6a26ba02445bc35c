"""A satellite's hardware for the host platform, worked by lines on standard input."""

import esphome.codegen as cg
import esphome.config_validation as cv
from esphome import automation
from esphome.const import CONF_ID

rig_ns = cg.esphome_ns.namespace("rig")
Console = rig_ns.class_("Console", cg.Component)

CONFIG_SCHEMA = cv.Schema(
    {
        cv.GenerateID(): cv.declare_id(Console),
        cv.Required("on_line"): automation.validate_automation(single=True),
    }
)


async def to_code(config):
    # The MAC address is otherwise fixed at build time, and one build serves every satellite.
    cg.add_build_flag("-Wl,--wrap=_ZN7esphome19get_mac_address_rawEPh")
    cg.add_build_flag("-Wl,--wrap=oido_self_test")
    cg.add_build_flag("-Wl,--wrap=_ZN7esphome4oido11api_has_keyEv")
    console = cg.new_Pvariable(config[CONF_ID])
    await cg.register_component(console, config)
    arguments = [(cg.std_string, "command"), (cg.std_string, "rest")]
    await automation.build_automation(console.get_line_trigger(), arguments, config["on_line"])
