"""The `oido` command."""

import argparse
import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from .core.errors import OidoError

COMMANDS = {
    "transcribe": "turn audio files into text",
    "serve": "be a Wyoming speech-to-text engine for Home Assistant",
    "listen": "show live text from a microphone or a device",
    "web": "serve a page on which to talk to the recogniser",
    "model": "list, convert or describe models, or install one on a device",
    "eval": "score recognition on your own recordings",
    "bench": "time the engine on this computer, or on the simulated chip",
}


def report(error: OidoError) -> None:
    print(f"oido: {error}", file=sys.stderr)


class _Version(argparse.Action):
    """Looks it up only when asked, as that takes a tenth of a short run."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        print(f"oido {import_module('importlib.metadata').version('oido')}")
        parser.exit()


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    parser = argparse.ArgumentParser(prog="oido", description="Speech to text for Home Assistant.")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the release and exit")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        # Only the chosen command is imported: the bridge's libraries alone take half a second.
        if name in arguments[:1]:
            module = import_module(f"oido.commands.{name}")
            module.add_arguments(command)
            command.set_defaults(command=module.run)
    args = parser.parse_args(arguments or ["--help"])
    logging.basicConfig(format="oido: %(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal's encoding lacks must not end a batch.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status: int = args.command(args)
    except OidoError as error:
        report(error)
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return status
