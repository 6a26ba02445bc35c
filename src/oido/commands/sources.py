"""What a server's grammar is made from: files, or a live Home Assistant."""

import argparse
from collections.abc import AsyncIterator
from dataclasses import replace
from pathlib import Path

from oido.bridge.grammars import Sources
from oido.bridge.home_assistant import follow, websocket_url
from oido.core.errors import OidoError
from oido.core.grammar.files import read_sentences
from oido.home import read_home
from oido.links.address import read_secret


def add_hass_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--hass", metavar="URL", help="follow this Home Assistant's names, instead of --home")
    add("--hass-token-file", type=Path, metavar="FILE", help="holds an administrator's token")


def sources(args: argparse.Namespace) -> AsyncIterator[Sources]:
    """The sources as they are, and again at each change. Nothing, if there is no grammar."""
    if args.hass and args.home:
        raise OidoError("--hass takes the place of --home; give one of them")
    if bool(args.hass) != bool(args.hass_token_file):
        raise OidoError("--hass and --hass-token-file go together")
    return _changes(args)


async def _changes(args: argparse.Namespace) -> AsyncIterator[Sources]:
    sentences = {str(path): read_sentences(path) for path in args.sentences}
    files = Sources(read_home(args.home) if args.home else None, sentences)
    if args.hass:
        url, token = websocket_url(args.hass), read_secret(args.hass_token_file)
        async for home, triggers in follow(url, token):
            yield replace(files, home=home, triggers=triggers)
    elif files.home or files.sentences:
        yield files
