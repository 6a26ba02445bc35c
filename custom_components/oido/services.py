"""Actions: say how a name sounds, and try a sentence or a recording without acting on it."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import asdict
from typing import Any

import probatio
from homeassistant.components import ffmpeg, media_source
from homeassistant.const import CONF_LANGUAGE, CONF_NAME
from homeassistant.core import HomeAssistant, ServiceCall, SupportsResponse, callback
from homeassistant.exceptions import HomeAssistantError, ServiceValidationError
from homeassistant.helpers import config_validation as cv
from homeassistant.helpers import selector
from homeassistant.helpers.service import async_register_admin_service

from . import private
from .const import CONF_PRONUNCIATIONS, CONF_SOUNDS_LIKE, DOMAIN
from .core.errors import OidoError
from .core.grammar.reader import Reader
from .core.grammar.spelling import Speller
from .core.hearing import Hearing
from .core.link import SAMPLE_RATE
from .hub import Hub

SENTENCE = "sentence"
RECORDING = "recording"

# No turn is as long, so the rest of a longer recording could not change the result.
_MAX_RECORDING_S = 59
# A media folder may be on a network share that has gone away.
DECODE_S = 30.0

_WORDS = probatio.All(cv.string, str.strip, probatio.Length(min=1))
_PRONUNCIATION_SCHEMA = probatio.Schema(
    {probatio.Required(CONF_NAME): _WORDS, probatio.Optional(CONF_SOUNDS_LIKE): _WORDS}
)
_TRY_SCHEMA = probatio.All(
    {
        probatio.Exclusive(SENTENCE, "input"): _WORDS,
        probatio.Exclusive(RECORDING, "input"): selector.MediaSelector({"accept": ["audio/*"]}),
        probatio.Optional(CONF_LANGUAGE): _WORDS,
    },
    cv.has_at_least_one_key(SENTENCE, RECORDING),
)


@callback
def async_setup_services(hass: HomeAssistant) -> None:
    async_register_admin_service(
        hass, DOMAIN, "set_pronunciation", _async_set_pronunciation, _PRONUNCIATION_SCHEMA
    )
    async_register_admin_service(
        hass, DOMAIN, "try_command", _async_try, _TRY_SCHEMA, SupportsResponse.ONLY
    )


async def _async_set_pronunciation(call: ServiceCall) -> None:
    entry = _get_hub(call.hass).entry
    name = call.data[CONF_NAME].casefold()
    known = entry.options.get(CONF_PRONUNCIATIONS, ())
    pronunciations = [it for it in known if it[CONF_NAME].casefold() != name]
    if CONF_SOUNDS_LIKE in call.data:
        pronunciations.append(dict(call.data))
    call.hass.config_entries.async_update_entry(
        entry, options=entry.options | {CONF_PRONUNCIATIONS: pronunciations}
    )


async def _async_try(call: ServiceCall) -> dict[str, Any]:
    hass = call.hass
    hub = _get_hub(hass)
    hearing = _choose_model(hub, call.data.get(CONF_LANGUAGE))
    if SENTENCE in call.data:
        result = await _async_try_sentence(hub, hearing, call.data[SENTENCE])
    else:
        result = await _async_try_recording(hub, hearing, call.data[RECORDING]["media_content_id"])
    text = result["text"]
    match = await private.async_recognize(hass, text, hearing.language) if text else {}
    return result | {
        "understood": bool(match),
        "intent": match.get("intent", {}).get("name"),
        "slots": match.get("slots", {}),
        "targets": list(match.get("targets", ())),
    }


def _choose_model(hub: Hub, language: str | None) -> Hearing:
    """One that takes commands: in `language`, or for choice in Home Assistant's own."""
    able = sorted(it for it in hub.hearings if it.takes_commands and it.hears(language))
    if hub.hearings and not able:
        raise ServiceValidationError(translation_domain=DOMAIN, translation_key="no_commands")
    return max(able, key=lambda it: it.hears(hub.hass.config.language), default=Hearing())


async def _async_try_sentence(hub: Hub, hearing: Hearing, sentence: str) -> dict[str, Any]:
    if hearing not in hub.grammars.current:
        raise HomeAssistantError(translation_domain=DOMAIN, translation_key="no_grammar")
    data, units, language = hub.grammars.current[hearing].data, hearing.units, hearing.language
    speller = Speller(hub.grammars.pronunciations, language, units)
    command = await hub.hass.async_add_executor_job(
        lambda: Reader(data, units, language).command(sentence, speller)
    )
    if command is None:
        return {"outcome": "no_match", "text": ""}
    return {"outcome": "accepted", "text": command.text}


async def _async_try_recording(hub: Hub, hearing: Hearing, media_id: str) -> dict[str, Any]:
    samples = await _async_decode(hub.hass, media_id)

    async def stream() -> AsyncIterator[bytes]:
        yield samples

    try:
        turn = await hub.async_hear(
            stream(),
            private.Audience(),
            language=hearing.language,
            open_vocabulary=False,
            live=False,
        )
    except OidoError as error:
        raise HomeAssistantError(
            translation_domain=DOMAIN,
            translation_key="not_recognized",
            translation_placeholders={"cause": str(error)},
        ) from error
    return asdict(turn)


async def _async_decode(hass: HomeAssistant, media_id: str) -> bytes:
    def unreadable(cause: str) -> ServiceValidationError:
        return ServiceValidationError(
            translation_domain=DOMAIN,
            translation_key="unreadable_recording",
            translation_placeholders={"recording": media_id, "cause": cause},
        )

    try:
        path = (await media_source.async_resolve_media(hass, media_id, None)).path
    except HomeAssistantError as error:
        raise unreadable(str(error)) from error
    if path is None:
        raise unreadable("it is not a file in a media folder")
    process = await asyncio.create_subprocess_exec(
        ffmpeg.get_ffmpeg_manager(hass).binary,
        *("-nostdin", "-loglevel", "error", "-i", f"file:{path}", "-t", str(_MAX_RECORDING_S)),
        *("-ar", str(SAMPLE_RATE), "-ac", "1", "-f", "s16le", "pipe:"),
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
    )
    try:
        async with asyncio.timeout(DECODE_S):
            samples, errors = await process.communicate()
    except TimeoutError:
        raise unreadable(f"ffmpeg took more than {DECODE_S:g} s") from None
    finally:
        if process.returncode is None:
            process.kill()
    if process.returncode:
        raise unreadable(errors.decode(errors="replace").strip().rpartition("\n")[2])
    return samples


def _get_hub(hass: HomeAssistant) -> Hub:
    if not (entries := hass.config_entries.async_loaded_entries(DOMAIN)):
        raise ServiceValidationError(translation_domain=DOMAIN, translation_key="not_loaded")
    hub: Hub = entries[0].runtime_data
    return hub
