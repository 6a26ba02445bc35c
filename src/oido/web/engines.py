"""What a page can talk to: this computer, a device, or a board plugged into the browser."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

from oido.bridge.embedded import Embedded
from oido.bridge.grammars import Grammars, Sources
from oido.core.device import Device, Exchange
from oido.core.errors import OidoError
from oido.core.grammar.result import CompiledGrammar
from oido.core.hearing import Hearing
from oido.core.link import LinkError
from oido.core.pool import Engine, Pool
from oido.engine import Grammar
from oido.links import connect
from oido.links.address import Address
from oido.model import Model

_BOARD = "USB board"


@dataclass(frozen=True, slots=True)
class About:
    """An engine, as the page describes it."""

    name: str
    model: str
    languages: Sequence[str]
    grammar: str
    names: Sequence[str] = ()


class Chosen:
    def __init__(self, engine: Engine, prepare: Callable[[], Awaitable[About]]) -> None:
        self.pool = Pool()
        self.pool.add(engine)
        self.prepare = prepare
        """Gives it the current grammar."""


class Engines:
    def __init__(self, model: Model, devices: Sequence[Address], sources: Sources | None) -> None:
        self._model = model
        self._devices = {str(index): address for index, address in enumerate(devices)}
        self.device_names = [address.name for address in devices]
        self._sources = sources
        self._grammars = Grammars(sources)
        self._embedded_grammar: Grammar | None = None

    async def update(self, sources: Sources) -> None:
        await self._grammars.update(sources)
        self._sources = sources

    @asynccontextmanager
    async def open(self, choice: str, board: Exchange) -> AsyncIterator[Chosen]:
        """Raises OidoError, also from within the block when a device goes away."""
        if choice == "embedded":
            engine = Embedded(self._model, lambda: self._embedded_grammar)
            yield Chosen(engine, self.prepare_embedded)
            return
        address = self._devices.get(choice)
        try:
            if address:
                async with connect(address) as link, _until(link.lost):
                    yield Chosen(link.device, lambda: self._prepare_device(link.device))
            elif choice == "usb":
                device = Device(_BOARD, board)
                yield Chosen(device, lambda: self._prepare_device(device))
            else:
                raise OidoError("there is no such device; reload the page")
        except LinkError as error:
            raise OidoError(f"{address.name if address else _BOARD}: {error}") from None

    async def prepare_embedded(self) -> About:
        model, loaded = self._model, self._embedded_grammar
        compiled = await self._grammars.get(model.hearing)
        if compiled and not (loaded and loaded.hash == compiled.hash):
            self._embedded_grammar = Grammar(model, compiled.data)
        return self._about("This computer", model.name, model.hearing, compiled)

    async def _prepare_device(self, device: Device) -> About:
        info = await device.refresh()
        if not info.model_hash:
            raise LinkError(f"no model: {info.problem}")
        # A passing grammar leaves the stored one alone, which Home Assistant may have put there.
        compiled = await self._grammars.get(info.hearing, info.phrases)
        device.passing_grammar, device.use_own_grammar = compiled, True
        await device.sync_grammar()
        if info.grammar_hash and info.hearing.takes_commands and not compiled:
            return About(info.name, info.model_name, info.hearing.languages, "its own grammar")
        return self._about(info.name, info.model_name, info.hearing, compiled)

    def _about(
        self, name: str, model: str, hearing: Hearing, compiled: CompiledGrammar | None
    ) -> About:
        languages = hearing.languages
        if not hearing.takes_commands:
            return About(name, model, languages, "open vocabulary only")
        if not compiled:
            advice = "" if self._sources else ": start with --home or --hass to try commands"
            return About(name, model, languages, f"no grammar{advice}")
        home = self._sources and self._sources.home
        names = {name for thing in (home.things if home else ()) for name in thing.names[:1]}
        count = compiled.counts.templates
        grammar = f"{count:,} sentence template{'s' * (count != 1)}"
        return About(name, model, languages, grammar, sorted(names, key=str.casefold))


@asynccontextmanager
async def _until(lost: asyncio.Event) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(None) as limit:

            async def watch() -> None:
                await lost.wait()
                limit.reschedule(0)

            watcher = asyncio.create_task(watch())
            try:
                yield
            finally:
                watcher.cancel()
    except TimeoutError:
        raise LinkError("the connection was lost") from None
