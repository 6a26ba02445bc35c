"""The current grammar, compiled once for each kind of engine that needs it."""

import asyncio
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from oido.core.grammar.compiler import compile_for
from oido.core.grammar.home import Home
from oido.core.grammar.result import CompiledGrammar, GrammarError, Problem
from oido.core.hearing import Hearing

_LOGGER = logging.getLogger(__name__)

# A kind of model, and the phrases that a device acts on by itself.
_Needs = tuple[Hearing, tuple[str, ...]]


@dataclass(frozen=True, slots=True)
class Sources:
    home: Home | None
    sentences: Mapping[str, Mapping[str, Any]]
    triggers: tuple[str, ...] = ()

    def could_be_in(self, language: str) -> bool:
        """Whether no file says that it is in another."""
        said = [
            self.home and self.home.language,
            *(f.get("language") for f in self.sentences.values()),
        ]
        return all(str(each).lower().startswith(language) for each in said if each)


class Grammars:
    def __init__(self, sources: Sources | None) -> None:
        self._sources = self._offered = sources
        self._compiled: dict[_Needs, CompiledGrammar | None] = {}
        self._compiling = asyncio.Lock()
        self._warned: set[str] = set()
        self._failed = False
        self.outdated = asyncio.Event()
        """Is set, and replaced, when the grammars change."""

    @property
    def by_hash(self) -> dict[int, CompiledGrammar]:
        """Those whose commands may be passed on.

        After a failed update there are none: the old ones could name things that are gone, which
        the agent would guess at.
        """
        return {it.hash: it for it in self._compiled.values() if it and not self._failed}

    def foreign_to(self, language: str | None) -> set[int]:
        """The hashes of those in another language."""
        compiled = self._compiled.items()
        return {it.hash for (hearing, _), it in compiled if it and not hearing.hears(language)}

    async def get(self, hearing: Hearing, phrases: tuple[str, ...] = ()) -> CompiledGrammar | None:
        needs = (hearing, phrases)
        async with self._compiling:
            if self._sources and needs not in self._compiled:
                self._compiled[needs] = await self._compile(self._sources, needs)
            return self._compiled.get(needs)

    async def update(self, sources: Sources) -> None:
        """If the new sources can't be compiled, this raises and `get` gives the old grammars."""
        async with self._compiling:
            if sources == self._offered:
                return
            self._offered = sources
            try:
                compiled = {needs: await self._compile(sources, needs) for needs in self._compiled}
            except GrammarError:
                self._failed = True
                raise
            self._compiled, self._sources, self._failed = compiled, sources, False
            self.outdated.set()
            self.outdated = asyncio.Event()

    async def _compile(self, sources: Sources, needs: _Needs) -> CompiledGrammar | None:
        hearing, phrases = needs
        grammar = await asyncio.to_thread(
            compile_for, hearing, sources.home, sources.sentences, sources.triggers, phrases
        )
        if grammar is None or not hearing.takes_commands:
            return grammar
        for warning in grammar.warnings:
            if warning.kind is not Problem.GUESSED and warning.message not in self._warned:
                self._warned.add(warning.message)
                _LOGGER.warning("%s", warning.message)
        _LOGGER.info(
            "Grammar %08x has %d entities and %d sentence templates",
            grammar.hash,
            grammar.counts.entities,
            grammar.counts.templates,
        )
        return grammar
