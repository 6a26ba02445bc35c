"""Compiles the sentences of `on_phrase` with the part of the grammar compiler that needs only the
standard library."""

import importlib
import importlib.util
import sys
from types import ModuleType

import esphome.config_validation as cv
from esphome.const import CONF_MODEL
from esphome.types import ConfigType

from .const import CONF_ON_PHRASE, CONF_PHRASES, REPOSITORY
from .model import model_path, read_units

_CORE = "oido_core"


def validate_sentence(value: object) -> str:
    sentence = " ".join(cv.string_strict(value).split())
    if any(mark in sentence for mark in "[]{}<>|"):
        raise cv.Invalid("A phrase is a plain sentence, not a template; list each way of saying it")
    return sentence


def compile_phrases(config: ConfigType) -> bytes:
    """The grammar of the device's own sentences, which is empty if it has none."""
    groups = [automation[CONF_PHRASES] for automation in config.get(CONF_ON_PHRASE, [])]
    if not groups:
        return b""
    units = read_units(model_path(config[CONF_MODEL]))
    try:
        grammar, _ = _core("grammar.phrases").compile_phrases(units, groups)
    except _core("errors").OidoError as error:
        raise cv.Invalid(str(error), [CONF_ON_PHRASE]) from None
    return bytes(grammar.data)


def _core(name: str) -> ModuleType:
    if _CORE not in sys.modules:
        package = REPOSITORY / "custom_components" / "oido" / "core" / "__init__.py"
        spec = importlib.util.spec_from_file_location(_CORE, package)
        assert spec is not None
        sys.modules[_CORE] = importlib.util.module_from_spec(spec)
    return importlib.import_module(f"{_CORE}.{name}")
