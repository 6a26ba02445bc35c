"""Keeps a device connected, supplied with a model and the grammar, and in the pool."""

import asyncio
import logging

from oido.core.device import Device
from oido.core.errors import OidoError
from oido.core.hearing import Hearing
from oido.core.link import LinkError, Status, StatusError
from oido.core.pool import Pool
from oido.links import Link, connect
from oido.links.address import Address
from oido.model import Model

from .grammars import Grammars

_LOGGER = logging.getLogger(__name__)

# Notices a new model, and a device that has gone without closing its connection.
_CHECK_S = 5.0
_FIRST_RETRY_S = 0.25
_LAST_RETRY_S = 5.0

OPEN_VOCABULARY_CURE = (
    "serve it with --open-vocabulary, to an agent other than Home Assistant's own"
)


class Keeper:
    def __init__(
        self, address: Address, pool: Pool, grammars: Grammars, commands: bool, spare: Model
    ) -> None:
        """`commands`: whether free text is of no use. `spare`: for a device that loses its own."""
        self._spare = spare
        self._spare_failed = False
        self._commands = commands
        self._address = address
        self._pool = pool
        self._grammars = grammars
        self._state = ""
        self._retry_s = _FIRST_RETRY_S
        self.tried = asyncio.Event()
        """The device has been found ready, or not, at least once."""
        self.model: tuple[str, Hearing] | None = None
        """The one that it last had, and its name."""

    async def run(self) -> None:
        while True:
            try:
                async with connect(self._address) as link:
                    try:
                        await self._attend(link)
                    finally:
                        self._pool.remove(link.device)
            except OidoError as error:
                self._report(logging.WARNING, f"{error}; trying again")
            await asyncio.sleep(self._retry_s)
            self._retry_s = min(2 * self._retry_s, _LAST_RETRY_S)

    async def _attend(self, link: Link) -> None:
        device = link.device
        self._spare_failed = False
        while not link.lost.is_set():
            outdated = self._grammars.outdated
            info = await device.refresh()
            if info.model_hash:
                grammar = await self._grammars.get(info.hearing, info.phrases)
                # Only a change is sent. Putting it back whenever another client had replaced it
                # would wear out the flash between the two.
                if grammar is not device.grammar:
                    device.grammar = grammar
                    await device.sync_grammar()
                self.model = info.model_name, info.hearing
                self._pool.add(device)
                self._retry_s = _FIRST_RETRY_S
                if self._commands and not info.hearing.takes_commands:
                    refusal = info.hearing.refusal(info.model_name)
                    self._report(logging.WARNING, f"{refusal}; {OPEN_VOCABULARY_CURE}")
                else:
                    self._report(logging.INFO, f"{info.name} is ready, with {info.model_name}")
            else:
                self._pool.remove(device)
                self._report(logging.WARNING, f"no model: {info.problem}")
                if not (info.busy or self._spare_failed) and await self._install_spare(device):
                    continue
            await _any_of(outdated, link.lost, limit_s=_CHECK_S)
        raise OidoError("the connection was lost")

    async def _install_spare(self, device: Device) -> bool:
        """Whether it now has a model."""
        spare, begun = self._spare, False

        def on_progress(_: int) -> None:
            nonlocal begun
            begun = True
            self._report(logging.WARNING, f"it has lost its model; installing {spare.name}")

        try:
            await device.install_model(bytes(spare.data), spare.hash, on_progress, spare=True)
        except LinkError as error:
            # A write that was broken off is tried again, but not one that the flash has failed.
            refused = isinstance(error, StatusError) and error.status is Status.REFUSED
            self._spare_failed = begun and refused
            return False
        return True

    def _report(self, level: int, state: str) -> None:
        """Says each thing once, however many attempts fail in the same way."""
        if state != self._state:
            _LOGGER.log(level, "%s: %s", self._address.name, state)
        self._state = state
        self.tried.set()


async def _any_of(*events: asyncio.Event, limit_s: float) -> None:
    waits = [asyncio.create_task(event.wait()) for event in events]
    try:
        await asyncio.wait(waits, timeout=limit_s, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for wait in waits:
            wait.cancel()
