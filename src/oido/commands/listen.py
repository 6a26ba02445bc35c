"""Show live text from this computer's microphone, or from a device's."""

import argparse
import asyncio
import shutil
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress

from oido.bridge.embedded import Embedded
from oido.bridge.pcm import Converter
from oido.commands.options import add_model_options, load
from oido.core.errors import OidoError
from oido.core.hearing import base_language
from oido.core.link import Status, StatusError
from oido.core.pool import Pool, Request, only_changes
from oido.core.result import Kind, Reason, Result
from oido.links import URI_HELP, add_key_option, connect_once
from oido.links.address import parse_address

_BUSY_S = 0.2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_options(parser)
    parser.add_argument("--language", metavar="CODE", help="of a model that has several")
    parser.add_argument("--input", metavar="NAME", help="part of a sound input's name")
    parser.add_argument("--device", metavar="URI", help=f"use its microphone: {URI_HELP}")
    add_key_option(parser)
    parser.add_argument("--once", action="store_true", help="stop after the first speech")


def run(args: argparse.Namespace) -> int:
    if args.device and (args.model or args.home or args.sentences or args.input):
        raise OidoError("a device listens with its own microphone, model and grammar")
    with suppress(KeyboardInterrupt):
        asyncio.run(_on_device(args) if args.device else _on_computer(args))
    return 0


async def _on_device(args: argparse.Namespace) -> None:
    language = args.language and base_language(args.language)
    request = Request(True, language, False, only_changes(_show_partial), only_changes(_show_work))

    async def turn() -> Result:
        while True:
            try:
                return await device.listen(request)
            except StatusError as error:
                # Its wake word comes first.
                if error.status not in (Status.BUSY, Status.GONE):
                    raise
            await asyncio.sleep(_BUSY_S)

    async with connect_once(parse_address(args.device, args.key_file)) as device:
        if device.info.model_hash and (fault := request.unmet_by(device)):
            raise OidoError(f"{device.name}: {fault}")
        await _show_turns(turn, args.once)


async def _on_computer(args: argparse.Namespace) -> None:
    model, grammar = load(args)
    pool = Pool()
    pool.add(Embedded(model, lambda: grammar))

    async def stream() -> AsyncIterator[bytes]:
        while True:
            yield await microphone.get()

    async def turn() -> Result:
        heard = await pool.hear(
            stream(), language=args.language, on_partial=_show_partial, on_work=_show_work
        )
        return heard.result

    with _microphone(args.input) as microphone:
        await _show_turns(turn, args.once)


@contextmanager
def _microphone(name: str | None) -> Iterator[asyncio.Queue[bytes]]:
    try:
        import sounddevice
    except OSError:
        raise OidoError("the microphone needs PortAudio: install libportaudio2") from None

    loop = asyncio.get_running_loop()
    chunks: asyncio.Queue[bytes] = asyncio.Queue()

    def on_audio(data: memoryview, *_: object) -> None:
        loop.call_soon_threadsafe(chunks.put_nowait, b"".join(converter.convert(bytes(data))))

    try:
        stream = sounddevice.RawInputStream(
            device=name, channels=1, dtype="int16", callback=on_audio
        )
    except (sounddevice.PortAudioError, ValueError) as error:
        cause = " ".join(str(error).split())
        raise OidoError(f"can't open {name or 'the default microphone'}: {cause}") from None
    converter = Converter(round(stream.samplerate), 2, 1)
    with stream:
        yield chunks


async def _show_turns(turn: Callable[[], Awaitable[Result]], once: bool) -> None:
    print("Listening. Ctrl+C stops.", file=sys.stderr)
    while True:
        result = await turn()
        _show_partial("")
        if result.reason is Reason.NO_SPEECH:
            continue
        line = f"{result.kind}: {result.text or result.heard}"
        if result.kind is not Kind.COMMAND and result.nearest:
            line += f" ({result.refusal})"
        print(line, flush=True)
        if once:
            return


def _show_work(per_cent: int) -> None:
    _show_partial(f"working: {per_cent} %" if per_cent else "")


def _show_partial(text: str) -> None:
    if sys.stderr.isatty():
        width = shutil.get_terminal_size().columns - 1
        print(f"\r\x1b[K{text[-width:]}", end="", file=sys.stderr, flush=True)
