"""Serve speech to text to Home Assistant, over the Wyoming protocol."""

import argparse
import asyncio
import logging
import signal
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, suppress

from oido.bridge.grammars import Sources
from oido.bridge.server import listening, parse_uri
from oido.bridge.service import Bridge, Settings
from oido.commands.options import add_model_options
from oido.commands.sources import add_hass_options, sources
from oido.core.errors import OidoError
from oido.links import URI_HELP, add_key_option
from oido.links.address import parse_address
from oido.model import Model

_LOGGER = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--uri", default="tcp://127.0.0.1:10300", help="where to listen (default: %(default)s)")
    add_model_options(parser)
    add_hass_options(parser)
    add("--open-vocabulary", action="store_true", help="pass on free text too, for LLM agents")
    add("--device", action="append", default=[], metavar="URI", help=f"{URI_HELP}; repeatable")
    add_key_option(parser)
    add("--embedded", action="store_true", help="recognise on this computer, even with devices")
    add("--wait-for-stop", action="store_true", help="let the client end each turn, for dictation")
    add("--max-clients", type=int, default=64, metavar="N", help="at once (default: %(default)s)")
    add("--zeroconf", action="store_true", help="let Home Assistant discover the bridge")
    add("--log-transcripts", action="store_true", help="log what was heard in each turn")


def run(args: argparse.Namespace) -> int:
    changes = sources(args)
    if not (args.home or args.sentences or args.hass or args.open_vocabulary):
        raise OidoError(
            "there is no grammar: give --home, --hass or --sentences, "
            "or --open-vocabulary to pass on any text"
        )
    if args.max_clients < 1:
        raise OidoError("--max-clients must be at least 1")
    # Only our own logger is turned up: those of the libraries print tokens and audio.
    logging.getLogger("oido").setLevel(logging.INFO)
    logging.getLogger("aioesphomeapi").setLevel(logging.CRITICAL)
    try:
        with suppress(asyncio.CancelledError):
            asyncio.run(_serve(args, changes))
    except* OidoError as errors:
        raise errors.exceptions[0] from None
    return 0


async def _serve(args: argparse.Namespace, changes: AsyncIterator[Sources]) -> None:
    main = asyncio.current_task()
    assert main is not None
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, main.cancel)

    host, port = parse_uri(args.uri)
    settings = Settings(
        model=Model.load(args.model),
        devices=[parse_address(uri, args.key_file) for uri in dict.fromkeys(args.device)],
        embedded=args.embedded or not args.device,
        open_vocabulary=args.open_vocabulary,
        live=not args.wait_for_stop,
        max_clients=args.max_clients,
        log_transcripts=args.log_transcripts,
    )
    bridge = Bridge(settings, await anext(changes, None))
    async with asyncio.TaskGroup() as tasks, AsyncExitStack() as stack:
        await bridge.start(tasks)
        tasks.create_task(bridge.follow(changes))
        bound = await stack.enter_async_context(listening(bridge, host, port, args.max_clients))
        if args.zeroconf:
            from oido.bridge.discovery import announced

            await stack.enter_async_context(announced(*bound))
        _LOGGER.info("Listening on tcp://%s:%d", *bound)
        await asyncio.Future()
