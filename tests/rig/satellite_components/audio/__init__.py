"""ESPHome's own `audio` definitions, without the codecs that keep it off the host platform.

The build links the installed audio.h and audio.cpp into a copy of this folder.
"""

import runpy
from pathlib import Path

import esphome.codegen as cg
import esphome.config_validation as cv
from esphome.loader import CORE_COMPONENTS_PATH

_installed = runpy.run_path(CORE_COMPONENTS_PATH / "audio" / "__init__.py", run_name=__name__)
globals().update({name: value for name, value in _installed.items() if not name.startswith("__")})

CONFIG_SCHEMA = cv.Schema({})
FILTER_SOURCE_FILES = None


async def to_code(config):
    cg.add_build_flag(f"-I{Path(__file__).parent / 'libs'}")
