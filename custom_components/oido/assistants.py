"""The assistants (Assist pipelines) that satellites use, and giving them one that suits Oído."""

import re
from collections.abc import Iterator
from typing import Any

from homeassistant.components import assist_pipeline, select, tts
from homeassistant.components.assist_pipeline import Pipeline
from homeassistant.components.conversation import HOME_ASSISTANT_AGENT
from homeassistant.const import (
    ATTR_ENTITY_ID,
    ATTR_OPTION,
    SERVICE_SELECT_OPTION,
    STATE_UNAVAILABLE,
    STATE_UNKNOWN,
    Platform,
)
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers import entity_registry as er
from homeassistant.helpers.entity import Entity
from homeassistant.loader import async_get_loaded_integration
from homeassistant.util import language, slugify

from . import private
from .const import COMMANDS, DOMAIN, NAME, OPEN_VOCABULARY
from .core.hearing import Hearing, base_language
from .private import Node

_SUFFIX = f" ({NAME})"
_ANY_SUFFIX = re.compile(rf" \({NAME}(, \w+)?\)$")
_UNSET = (STATE_UNAVAILABLE, STATE_UNKNOWN, "no_wake_word")


@callback
def async_get_engine(hass: HomeAssistant, key: str) -> str | None:
    """The entity id of one of our speech-to-text engines."""
    return er.async_get(hass).async_get_entity_id(Platform.STT, DOMAIN, key)


@callback
def async_get_assistants(hass: HomeAssistant, node: Node) -> Iterator[tuple[str, Pipeline]]:
    """Each assistant that the satellite uses, after the select entity that chooses it."""
    choices = {
        entity.translation_key: state
        for entity in er.async_entries_for_config_entry(er.async_get(hass), node.entry.entry_id)
        if (state := hass.states.get(entity.entity_id)) and state.state not in _UNSET
    }
    pipelines = {it.name: it for it in reversed(assist_pipeline.async_get_pipelines(hass))}
    preferred = assist_pipeline.async_get_pipeline(hass)
    # The second assistant answers only to the second wake word.
    for key in ("pipeline", "pipeline_n") if "wake_word_n" in choices else ("pipeline",):
        if choice := choices.get(key):
            yield choice.entity_id, pipelines.get(choice.state, preferred)


@callback
def async_reads_frames(hass: HomeAssistant, pipeline: Pipeline) -> bool:
    """Whether its engine is ours, here or behind the Wyoming bridge."""
    engine = er.async_get(hass).async_get(pipeline.stt_engine or "")
    if engine and engine.platform == "wyoming":
        return DOMAIN in slugify(engine.original_name)
    return engine is not None and engine.platform == DOMAIN


@callback
def async_suits(hass: HomeAssistant, pipeline: Pipeline, hearing: Hearing) -> bool:
    """Whether it can take what a satellite with this model sends."""
    understood = hearing.hears(pipeline.stt_language) or not hearing.languages
    return understood and async_reads_frames(hass, pipeline)


async def async_switch_to_oido(hass: HomeAssistant, node: Node, hearing: Hearing) -> None:
    """Gives the satellite a copy of its assistant that uses Oído. Others may share the original."""
    for chooser, pipeline in list(async_get_assistants(hass, node)):
        if async_suits(hass, pipeline, hearing):
            continue
        code = _language(pipeline, hearing)
        # Satellites of two languages can't share one copy.
        suffix = _SUFFIX if code == "en" else f" ({NAME}, {code})"
        name = _ANY_SUFFIX.sub("", pipeline.name) + suffix
        pipelines = assist_pipeline.async_get_pipelines(hass)
        copy = next((it for it in pipelines if it.name == name), None)
        if copy is None:
            settings = pipeline.to_json() | _changes(hass, pipeline, hearing, code) | {"name": name}
            del settings["id"]
            await private.async_create_pipeline(hass, settings)
        elif not async_suits(hass, copy, hearing):
            changes = _changes(hass, copy, hearing, code)
            await assist_pipeline.async_update_pipeline(hass, copy, **changes)
        await hass.services.async_call(
            select.DOMAIN,
            SERVICE_SELECT_OPTION,
            {ATTR_ENTITY_ID: chooser, ATTR_OPTION: name},
            blocking=True,
        )


def _language(pipeline: Pipeline, hearing: Hearing) -> str:
    """The assistant's own if the model hears it. A device with no model may get the bundled one."""
    own = base_language(pipeline.language)
    return own if own in hearing.languages else hearing.language or "en"


def _engine(hass: HomeAssistant, pipeline: Pipeline, hearing: Hearing) -> str | None:
    """An LLM acts on misheard free text, so it gets that only if the user has chosen it.

    A model that gives nothing else is such a choice.
    """
    free = async_get_engine(hass, OPEN_VOCABULARY)
    chosen = pipeline.stt_engine == free or (hearing.languages and not hearing.takes_commands)
    if chosen and pipeline.conversation_engine != HOME_ASSISTANT_AGENT:
        return free
    return async_get_engine(hass, COMMANDS)


def _changes(
    hass: HomeAssistant, pipeline: Pipeline, hearing: Hearing, code: str
) -> dict[str, Any]:
    changes: dict[str, Any] = {"stt_engine": _engine(hass, pipeline, hearing), "stt_language": code}
    same = language.matches(code, [pipeline.language])
    if not same:
        changes |= {"language": code, "conversation_language": code}
    if not same or pipeline.tts_engine is None:
        engine, spoken = next(_voices(hass, pipeline.tts_engine, code), (None, None))
        changes |= {"tts_engine": engine, "tts_language": spoken, "tts_voice": None}
    return changes


def _voices(hass: HomeAssistant, chosen: str | None, code: str) -> Iterator[tuple[str, str]]:
    """The text-to-speech engines that may be used, each with its name for the language.

    Replies repeat what was said, so only the user may choose one in the cloud. Every new Home
    Assistant has Google Translate's, and would offer that as its default.
    """
    others = [tts.async_default_engine(hass), *hass.states.async_entity_ids(Platform.TTS)]
    for engine in filter(None, [chosen] if chosen else others):
        if (voice := tts.get_engine_instance(hass, engine)) is None:
            continue
        domain = voice.platform.platform_name if isinstance(voice, Entity) else engine
        if chosen or not _is_cloud(hass, domain):
            for spoken in language.matches(code, voice.supported_languages or ()):
                yield engine, spoken


def _is_cloud(hass: HomeAssistant, domain: str) -> bool:
    return (async_get_loaded_integration(hass, domain).iot_class or "").startswith("cloud")
