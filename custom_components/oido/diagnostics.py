"""Diagnostics. They are built from a list of what is safe: no keys, names or speech."""

from collections import Counter
from dataclasses import asdict
from typing import Any

from homeassistant.core import HomeAssistant

from .const import CONF_IGNORED, CONF_PRONUNCIATIONS
from .hub import OidoConfigEntry

_TURN_FIELDS = ("outcome", "confidence", "duration_s", "response_ms")
_MODEL_FIELDS = ("language", "languages", "takes_commands", "streams")
_INFO_FIELDS = (
    "model_name",
    "model_hash",
    "problem",
    "grammar_hash",
    "max_grammar",
    "max_chunk",
    "max_memory",
    "has_microphone",
    "sends_frames",
    "muted",
)


async def async_get_config_entry_diagnostics(
    hass: HomeAssistant, entry: OidoConfigEntry
) -> dict[str, Any]:
    hub = entry.runtime_data
    grammars = hub.grammars
    return {
        "ignored_devices": len(entry.data[CONF_IGNORED]),
        "pronunciations": len(entry.options.get(CONF_PRONUNCIATIONS, ())),
        "devices": [
            {
                "status": it.status,
                **_pick(it.info, _INFO_FIELDS),
                **_pick(it.hearing, _MODEL_FIELDS),
            }
            for it in hub.stations.values()
        ],
        "grammars": [
            {"hash": grammar.hash, "bytes": len(grammar.data), **asdict(grammar.counts)}
            for grammar in grammars.current.values()
        ],
        "grammar_failed": grammars.error is not None,
        "grammar_warnings": Counter(warning.kind.value for warning in grammars.warnings),
        "broken_files": len(grammars.broken_files),
        "build_s": grammars.build_s,
        "last_turn": _pick(hub.last_turn, _TURN_FIELDS),
    }


def _pick(record: object, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(record, name) for name in names} if record else {}
