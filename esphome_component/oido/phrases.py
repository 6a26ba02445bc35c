"""Compiles the sentences of `on_phrase` with the part of the grammar compiler that needs only the
standard library."""

import esphome.config_validation as cv
from esphome.types import ConfigType

from .const import CONF_ON_PHRASE, CONF_PHRASES
from .core import core
from .model import read_card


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
    hearing = read_card(config).hearing
    try:
        grammar, _ = core("grammar.phrases").compile_phrases(
            hearing.units, groups, hearing.language
        )
    except core("errors").OidoError as error:
        raise cv.Invalid(str(error), [CONF_ON_PHRASE]) from None
    return bytes(grammar.data)
