"""The text of the device's latest turn."""

import esphome.codegen as cg
from esphome.components import text_sensor
from esphome.const import CONF_ID
from esphome.core import CORE
from esphome.types import ConfigType

from .const import DOMAIN

DEPENDENCIES = [DOMAIN]

CONFIG_SCHEMA = text_sensor.text_sensor_schema(icon="mdi:message-text")


async def to_code(config: ConfigType) -> None:
    listener = await cg.get_variable(CORE.config[DOMAIN][CONF_ID])
    cg.add(listener.set_result_text_sensor(await text_sensor.new_text_sensor(config)))
