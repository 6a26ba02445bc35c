"""Keeps a compiled grammar of the home for each kind of model that the devices have."""

import asyncio
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from homeassistant.components import conversation
from homeassistant.config_entries import ConfigEntry
from homeassistant.const import (
    ATTR_DOMAIN,
    ATTR_SERVICE,
    CONF_NAME,
    EVENT_CALL_SERVICE,
    SERVICE_RELOAD,
)
from homeassistant.core import HomeAssistant, callback

from . import private
from .const import CONF_PRONUNCIATIONS, CONF_SOUNDS_LIKE, LOGGER
from .core.grammar.compiler import compile_for
from .core.grammar.files import read_sentences
from .core.grammar.home import Home
from .core.grammar.result import CompiledGrammar, GrammarError, GrammarWarning
from .core.hearing import COMMAND_LANGUAGES, Hearing
from .home import async_get_home, async_track_home

Triggers = tuple[tuple[str, ...], ...]
Sentences = Mapping[str, Mapping[str, Any]]

# One edit comes as several events, and an integration adds its entities one by one.
SETTLE_S = 0.3
_CONFIGURATION = "configuration.yaml"


@dataclass(frozen=True, slots=True)
class _Sources:
    hearings: frozenset[Hearing]
    home: Home
    sentences: Sentences
    triggers: Triggers
    phrases: tuple[str, ...]


class Grammars:
    def __init__(
        self, hass: HomeAssistant, entry: ConfigEntry, changed: Callable[[], None]
    ) -> None:
        self.current: dict[Hearing, CompiledGrammar] = {}
        self.error: str | None = None
        """Why there is none."""
        self.broken_files: dict[str, str] = {}
        """What is wrong with each. Its last good version is in use, if it had one."""
        self.build_s: float | None = None
        self._hass = hass
        self._entry = entry
        self._changed = changed
        self._wake = asyncio.Event()
        self._hearings: frozenset[Hearing] = frozenset()
        self._phrases: tuple[str, ...] = ()
        self._triggers: Triggers = ()
        self._configured: dict[str, Any] = {}
        self._files: Sentences | None = None
        self._unreadable: dict[str, str] = {}
        self._good_files: Sentences = {}
        self._built_from: _Sources | None = None

    @property
    def main(self) -> CompiledGrammar | None:
        """The one to show. There is only another while devices have unlike models."""
        return next(iter(self.current.values()), None)

    @property
    def warnings(self) -> tuple[GrammarWarning, ...]:
        return tuple(dict.fromkeys(it for each in self.current.values() for it in each.warnings))

    @property
    def pronunciations(self) -> dict[str, str]:
        given = self._entry.options.get(CONF_PRONUNCIATIONS, ())
        return {it[CONF_NAME]: it[CONF_SOUNDS_LIKE] for it in given}

    @callback
    def async_start(self, hass: HomeAssistant) -> None:
        """Once Home Assistant has started: until then, the home is incomplete."""
        entry = self._entry
        entry.async_on_unload(async_track_home(hass, self._wake.set))
        entry.async_on_unload(private.async_track_sentences(hass, self._set_sentences))
        entry.async_on_unload(hass.bus.async_listen(EVENT_CALL_SERVICE, self._reload, _is_reload))
        entry.async_create_background_task(hass, self._follow(), "oido grammar")

    @callback
    def async_want(self, hearings: Iterable[Hearing], phrases: Iterable[str]) -> None:
        self._hearings = frozenset(hearings)
        self._phrases = tuple(sorted(set(phrases)))
        self._wake.set()

    @callback
    def _set_sentences(self, configured: dict[str, Any], triggers: list[list[str]]) -> None:
        self._configured = configured
        self._triggers = tuple(sorted(map(tuple, triggers)))
        self._wake.set()

    @callback
    def _reload(self, _event: object) -> None:
        self._files = None
        self._wake.set()

    async def _follow(self) -> None:
        while True:
            await self._wake.wait()
            await asyncio.sleep(SETTLE_S)
            self._wake.clear()
            if not self._hearings:
                continue
            try:
                await self._build()
            except Exception as error:
                if not isinstance(error, GrammarError):
                    LOGGER.exception("The grammar can't be compiled")
                # An older grammar could name things that are gone, which the agent would guess at.
                self.current, self.error = {}, str(error)
            self._changed()

    async def _build(self) -> None:
        hass = self._hass
        if self._files is None:
            self._files = {}
            # The agent must read the files whenever we do: a sentence that is in our grammar but
            # not in its own would go to its fuzzy matcher.
            await private.async_reload_agent(hass)
            files, self._unreadable = await hass.async_add_executor_job(self._read_files)
            if self._files is None:
                return  # reloaded again meanwhile
            self._files, self._built_from = files, None
        sources = _Sources(
            self._hearings,
            async_get_home(hass, self.pronunciations),
            {**self._files, _CONFIGURATION: self._configured},
            self._triggers,
            self._phrases,
        )
        if sources == self._built_from:
            return
        self._built_from = sources
        began = time.monotonic()
        self.current, self._good_files, broken = await hass.async_add_executor_job(
            _compile, sources, self._good_files
        )
        used = tuple(_folder(it.language) for it in sources.hearings if it.takes_commands)
        unreadable = {name: why for name, why in self._unreadable.items() if name.startswith(used)}
        self.error, self.broken_files = None, unreadable | broken
        self.build_s = time.monotonic() - began
        LOGGER.debug("Compiled the grammar in %.2f s", self.build_s)

    def _read_files(self) -> tuple[Sentences, dict[str, str]]:
        root = Path(self._hass.config.config_dir)
        files, unreadable = dict[str, Mapping[str, Any]](), {}
        for path in sorted(
            path for it in COMMAND_LANGUAGES for path in root.glob(f"{_folder(it)}**/*.yaml")
        ):
            name = str(path.relative_to(root))
            try:
                files[name] = read_sentences(path)
            except GrammarError as error:
                unreadable[name] = str(error)
                files[name] = self._good_files.get(name, {})
        return files, unreadable


def _folder(language: str) -> str:
    return f"custom_sentences/{language}/"


def _compile(
    sources: _Sources, good_files: Sentences
) -> tuple[dict[Hearing, CompiledGrammar], Sentences, dict[str, str]]:
    """The grammars, the sentence files that went into them, and what is wrong with the others."""
    broken: dict[str, str] = {}
    while True:
        files = {name: file for name, file in sources.sentences.items() if file}
        try:
            grammars = {}
            for hearing in sorted(sources.hearings, key=lambda it: (not it.takes_commands, it)):
                own = (_folder(hearing.language), _CONFIGURATION)
                sentences = {name: file for name, file in files.items() if name.startswith(own)}
                if it := compile_for(
                    hearing, sources.home, sentences, sources.triggers, sources.phrases
                ):
                    grammars[hearing] = it
        except GrammarError as error:
            if (name := error.source) is None or name not in files:
                raise
            older = {} if name in broken else good_files.get(name, {})
            broken.setdefault(name, str(error))
            sources = replace(sources, sentences={**files, name: older})
        else:
            return grammars, files, broken


@callback
def _is_reload(call: Mapping[str, Any]) -> bool:
    return (call[ATTR_DOMAIN], call[ATTR_SERVICE]) == (conversation.DOMAIN, SERVICE_RELOAD)
