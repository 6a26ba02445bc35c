"""Connections to a device, named by `esphome://HOST[:PORT]` or `serial://PATH`."""

import argparse
import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from oido.core.device import Device
from oido.core.errors import OidoError
from oido.core.link import LinkError

from .address import KEY_VARIABLE, Address, NetworkAddress

URI_HELP = "esphome://HOST[:PORT] or serial://PATH"


@dataclass(frozen=True, slots=True)
class Link:
    device: Device
    lost: asyncio.Event


def add_key_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--key-file",
        type=Path,
        metavar="FILE",
        help=f"holds the ESPHome API's encryption key (default: ${KEY_VARIABLE})",
    )


@asynccontextmanager
async def connect(address: Address) -> AsyncIterator[Link]:
    """A device that has answered. Raises LinkError."""
    lost = asyncio.Event()
    # Each transport's library is slow to import, and most runs need neither.
    if isinstance(address, NetworkAddress):
        from .native_api import open_native_api

        opening = open_native_api(address, lost)
    else:
        from .usb import open_serial

        opening = open_serial(address, lost)
    async with opening as exchange:
        device = Device(address.name, exchange)
        watcher = asyncio.create_task(lost.wait())
        watcher.add_done_callback(lambda _: device.connection_lost())
        try:
            await device.refresh()
            yield Link(device, lost)
        finally:
            watcher.cancel()


@asynccontextmanager
async def connect_once(address: Address) -> AsyncIterator[Device]:
    """For a command that ends at the first failure, with a message that names the device."""
    try:
        async with connect(address) as link:
            yield link.device
    except LinkError as error:
        raise OidoError(f"{address.name}: {error}") from None
