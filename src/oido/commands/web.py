"""Serve a page on which to talk to the recogniser."""

import argparse
import asyncio
import logging
import signal
from collections.abc import AsyncIterator
from contextlib import suppress

from oido.bridge.grammars import Sources
from oido.commands.options import add_model_options
from oido.commands.sources import add_hass_options, sources
from oido.core.errors import OidoError
from oido.links import URI_HELP, add_key_option
from oido.links.address import parse_address
from oido.model import Model
from oido.web.engines import Engines
from oido.web.server import HOST, serving

_LOGGER = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--port", type=int, default=10380, help="0 takes any free one (default: %(default)s)")
    add_model_options(parser)
    add_hass_options(parser)
    add("--device", action="append", default=[], metavar="URI", help=f"{URI_HELP}; repeatable")
    add_key_option(parser)


def run(args: argparse.Namespace) -> int:
    if args.port not in range(1 << 16):
        raise OidoError("--port must be from 0 to 65535")
    # The page is told of a device's faults. Browsers also open connections that they never use.
    for library in ("aioesphomeapi", "websockets"):
        logging.getLogger(library).setLevel(logging.CRITICAL)
    with suppress(asyncio.CancelledError, KeyboardInterrupt):
        asyncio.run(_serve(args, sources(args)))
    return 0


async def _serve(args: argparse.Namespace, changes: AsyncIterator[Sources]) -> None:
    main = asyncio.current_task()
    assert main is not None
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, main.cancel)

    devices = [parse_address(uri, args.key_file) for uri in dict.fromkeys(args.device)]
    engines = Engines(Model.load(args.model), devices, await anext(changes, None))
    # So that a fault in the grammar shows here, and the page is ready as soon as it opens.
    await engines.prepare_embedded()
    async with serving(engines, args.port) as port:
        print(f"Open http://{HOST}:{port}/ to talk. Ctrl+C stops.", flush=True)
        async for changed in changes:
            try:
                await engines.update(changed)
            except OidoError as error:
                _LOGGER.error("%s; the last good grammar stays", error)
        await asyncio.Future()
