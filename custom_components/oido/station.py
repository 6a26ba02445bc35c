"""One Oído device: keeps its grammar current, and lends its recogniser to the pool."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from contextvars import ContextVar
from enum import StrEnum
from functools import partial

from homeassistant.core import HomeAssistant, callback

from .const import LOGGER
from .core.audio import Audio
from .core.device import Device, TooLargeError
from .core.grammar.compiler import compile_grammar
from .core.grammar.result import CompiledGrammar, GrammarError
from .core.hearing import Hearing
from .core.link import Info, LinkError
from .core.pool import Request
from .core.result import Result
from .grammars import Grammars
from .private import Node

RETRY_S = 5.0
MODEL_CHECK_S = 30.0

Answers = Sequence[Sequence[str]]
"""The sentence templates of each answer to a question."""

expected_answers: ContextVar[Answers] = ContextVar("expected_answers", default=())
"""Tells whichever station the pool picks that this task's turn answers a question."""


class Status(StrEnum):
    OFFLINE = "offline"
    UPDATING = "updating"
    READY = "ready"
    NO_MODEL = "no_model"
    GRAMMAR_TOO_LARGE = "grammar_too_large"
    FAILED = "failed"


class Station:
    def __init__(
        self, hass: HomeAssistant, node: Node, grammars: Grammars, changed: Callable[[], None]
    ) -> None:
        self.node = node
        self.name = node.name
        self.info: Info | None = None
        """The latest, also while it is offline."""
        self.problem = ""
        self._status = Status.OFFLINE
        self._hass = hass
        self._grammars = grammars
        self._changed = changed
        self._device = Device(node.name, node.exchange)
        self._wake = asyncio.Event()

    @property
    def hearing(self) -> Hearing:
        return self.info.hearing if self.info else Hearing()

    @property
    def status(self) -> Status:
        if self._status is Status.READY and self.info and self.hearing.takes_commands:
            wanted = self._device.passing_grammar or self._grammars.current.get(self.hearing)
            if wanted is None or wanted.hash != self.info.grammar_hash:
                return Status.UPDATING
        return self._status

    @property
    def lendable(self) -> bool:
        """Whether it can recognise other people's audio. A turn waits for a grammar on its way."""
        device = self._device
        prepared = bool(device.grammar) or not self.hearing.takes_commands
        return self._status is Status.READY and prepared and not device.passing_grammar

    @callback
    def async_check(self) -> None:
        if not self.node.connected:
            self._device.connection_lost()
        self._wake.set()

    async def async_run(self) -> None:
        while True:
            self._wake.clear()
            try:
                await self._sync()
            except TooLargeError as error:
                self._set(Status.GRAMMAR_TOO_LARGE, str(error))
            except LinkError as error:
                if self.node.connected:
                    self._set(Status.FAILED, str(error))
                else:
                    self._set(Status.OFFLINE)
            await self._rest()

    async def _rest(self) -> None:
        """Nothing tells us when a model has been installed, or a fault has passed."""
        while True:
            retry = self.status in (Status.NO_MODEL, Status.FAILED)
            with suppress(TimeoutError):
                async with asyncio.timeout(RETRY_S if retry else MODEL_CHECK_S):
                    await self._wake.wait()
            if retry or self._wake.is_set():
                return
            with suppress(LinkError):
                if self.info and (await self._device.refresh()).model_hash != self.info.model_hash:
                    return

    @asynccontextmanager
    async def async_expect(self, answers: Answers) -> AsyncIterator[None]:
        """Listens for these sentences, if there are any, in place of the home's."""
        hearing = self.hearing
        if not answers or not hearing.takes_commands:
            yield
            return
        compile_answers = partial(
            compile_grammar, hearing.units, None, answers=answers, language=hearing.language
        )
        try:
            self._use(await self._hass.async_add_executor_job(compile_answers))
        except GrammarError as error:
            LOGGER.warning("The answer to a question will be taken as free text: %s", error)
        try:
            yield
        finally:
            self._use(None)

    async def recognize(self, audio: Audio, request: Request) -> Result:
        async with self.async_expect(expected_answers.get()):
            return await self._device.recognize(audio, request)

    def _use(self, answers: CompiledGrammar | None) -> None:
        self._device.passing_grammar = answers
        self._wake.set()
        self._changed()

    async def _sync(self) -> None:
        device = self._device
        self.info = info = await device.refresh()
        device.grammar = self._grammars.current.get(info.hearing)
        if not info.model_hash:
            self._set(Status.NO_MODEL, info.problem)
            return
        # A transfer that has failed stays a fault until one succeeds.
        if self._status not in (Status.FAILED, Status.GRAMMAR_TOO_LARGE):
            self._set(Status.READY)
        await device.sync_grammar()
        self.info = device.info
        self._set(Status.READY)

    def _set(self, status: Status, problem: str = "") -> None:
        if problem and problem != self.problem:
            LOGGER.warning("%s: %s", self.name, problem)
        elif status is Status.OFFLINE and self._status is not Status.OFFLINE:
            LOGGER.info("%s is offline", self.name)
        elif status is not Status.OFFLINE and self._status is Status.OFFLINE:
            LOGGER.info("%s is online", self.name)
        self._status, self.problem = status, problem
        self._changed()
