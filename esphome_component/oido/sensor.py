"""How fast the latest turn was."""

import esphome.codegen as cg
import esphome.config_validation as cv
from esphome.components import sensor
from esphome.const import (
    DEVICE_CLASS_DURATION,
    ENTITY_CATEGORY_DIAGNOSTIC,
    STATE_CLASS_MEASUREMENT,
    UNIT_MILLISECOND,
)
from esphome.core import CORE
from esphome.types import ConfigType

from .const import CONF_RECOGNIZER_ID, DOMAIN

DEPENDENCIES = [DOMAIN]

_SENSORS = {
    "latency": sensor.sensor_schema(
        unit_of_measurement=UNIT_MILLISECOND,
        accuracy_decimals=0,
        device_class=DEVICE_CLASS_DURATION,
        state_class=STATE_CLASS_MEASUREMENT,
        entity_category=ENTITY_CATEGORY_DIAGNOSTIC,
    ),
    "real_time_factor": sensor.sensor_schema(
        icon="mdi:speedometer",
        accuracy_decimals=2,
        state_class=STATE_CLASS_MEASUREMENT,
        entity_category=ENTITY_CATEGORY_DIAGNOSTIC,
    ),
}

CONFIG_SCHEMA = cv.Schema({cv.Optional(name): schema for name, schema in _SENSORS.items()})


async def to_code(config: ConfigType) -> None:
    recognizer = await cg.get_variable(CORE.config[DOMAIN][CONF_RECOGNIZER_ID])
    for name in _SENSORS:
        if name in config:
            cg.add(getattr(recognizer, f"set_{name}_sensor")(await sensor.new_sensor(config[name])))
