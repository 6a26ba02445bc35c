"""Replace the model on a device, over the network or USB."""

import argparse
import asyncio
import logging
import time
from pathlib import Path

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from oido.core.device import OnProgress
from oido.core.errors import OidoError
from oido.core.link import Info, LinkError, Status, StatusError
from oido.links import URI_HELP, add_key_option, connect
from oido.links.address import Address, parse_address
from oido.model import Model

_LOGGER = logging.getLogger(__name__)

_RETRY_S = 1.0
# For a router to restart, or someone to find the plug. It counts from the furthest byte so far.
_PATIENCE_S = 600.0
_RUN_AGAIN = "it has no model until this is run again"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", nargs="?", type=Path, help="default: the bundled model")
    parser.add_argument("--device", required=True, metavar="URI", help=URI_HELP)
    add_key_option(parser)


def run(args: argparse.Namespace) -> int:
    model, address = Model.load(args.model), parse_address(args.device, args.key_file)
    with (
        tqdm(total=len(model.data), unit="B", unit_scale=True, leave=False, disable=None) as bar,
        logging_redirect_tqdm(),
    ):
        outcome = asyncio.run(_Install(model, address, lambda n: bar.update(n - bar.n)).run())
    print(outcome)
    return 0


class _Install:
    """The device's old model is gone with the first bytes, so this outlasts any later fault."""

    def __init__(self, model: Model, address: Address, show: OnProgress) -> None:
        self._model = model
        self._address = address
        self._show = show
        self._mac = ""
        self._furthest = -1
        self._deadline = 0.0
        self._waiting = False

    @property
    def _begun(self) -> bool:
        return self._furthest >= 0

    async def run(self) -> str:
        try:
            info = await self._persist()
        except asyncio.CancelledError:
            if self._begun:
                _LOGGER.warning("%s: stopped; %s", self._address.name, _RUN_AGAIN)
            raise
        return f"{info.name} {'now' if self._begun else 'already'} has {self._model.name}"

    async def _persist(self) -> Info:
        data = bytes(self._model.data)
        while True:
            try:
                async with connect(self._address) as link:
                    self._check_device(link.device.info)
                    await link.device.install_model(data, self._model.hash, self._on_progress)
                    return link.device.info
            except LinkError as error:
                self._bear(error)
            await asyncio.sleep(_RETRY_S)

    def _check_device(self, info: Info) -> None:
        """A port or an address can pass to another device while the first is away."""
        if self._begun and info.mac != self._mac:
            raise OidoError(
                f"{self._address.name} now leads to another device, {info.name}; the first has no "
                "model until this is run again with its new address"
            )
        self._mac = info.mac

    def _on_progress(self, received: int) -> None:
        self._show(received)
        self._waiting = False
        if received > self._furthest:
            self._furthest, self._deadline = received, time.monotonic() + _PATIENCE_S

    def _bear(self, error: LinkError) -> None:
        """Raises unless another try may help."""
        fault = f"{self._address.name}: {error}"
        if not self._begun or (isinstance(error, StatusError) and error.status is Status.REFUSED):
            raise OidoError(fault) from None
        if time.monotonic() > self._deadline:
            raise OidoError(f"{fault}; {_RUN_AGAIN}") from None
        if not self._waiting:
            _LOGGER.warning("%s; the install goes on when the device is back", fault)
        self._waiting = True
