"""One page's WebSocket: its engine, its turns, and the bytes of a board plugged into the browser.

docs/web.md lists the messages. Any error ends the session, and the page then opens another.
"""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import asdict

from websockets.asyncio.server import ServerConnection
from websockets.exceptions import ConnectionClosed

from oido.bridge.pcm import Converter
from oido.core.errors import OidoError
from oido.core.link import BYTES_PER_SECOND, SAMPLE_RATE
from oido.core.pool import Heard
from oido.core.result import Reason, Result
from oido.links.usb import Port

from .engines import Chosen, Engines

_AUDIO, _SERIAL = b"\0", b"\1"
_MAX_MINUTES = 30


class _Turn:
    """What the page has asked for, and the audio that it has sent since."""

    def __init__(self, request: str) -> None:
        try:
            fields = json.loads(request)
            self.live, self._rate = bool(fields["live"]), fields["rate"]
            self.language = str(fields.get("language") or "") or None
        except ValueError, LookupError, TypeError:
            raise OidoError("the page sent a message that makes no sense; reload it") from None
        self._converter = Converter(self._rate, 2, 1)
        self._chunks: asyncio.Queue[bytes | None] = asyncio.Queue()
        self._received_s = 0.0
        self._received_at = time.monotonic()

    def add(self, data: bytes) -> None:
        self._received_s += len(data) / 2 / self._rate
        self._received_at = time.monotonic()
        if self._received_s > 60 * _MAX_MINUTES:
            raise OidoError(f"the audio is over {_MAX_MINUTES} minutes long; use oido transcribe")
        self._chunks.put_nowait(b"".join(self._converter.convert(data)))

    def end(self) -> None:
        self._chunks.put_nowait(b"".join(self._converter.convert(b"", last=True)))
        self._chunks.put_nowait(None)

    async def stream(self) -> AsyncIterator[bytes]:
        while (chunk := await self._chunks.get()) is not None:
            yield chunk

    def seconds_since(self, moment_s: float) -> float:
        """From a moment in audio that came at speaking pace, until now."""
        return time.monotonic() - self._received_at + self._received_s - moment_s


class Session:
    def __init__(self, socket: ServerConnection, engines: Engines) -> None:
        self._socket = socket
        self._engines = engines
        self._outbox: asyncio.Queue[str | bytes] = asyncio.Queue()
        self._turns: asyncio.Queue[_Turn] = asyncio.Queue()
        self._lost = asyncio.Event()
        self._port = Port(self._lost)

    async def run(self, choice: str) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._read())
                tasks.create_task(self._write())
                tasks.create_task(self._serve(choice))
        except* ConnectionClosed:
            pass
        except* OidoError as errors:
            with suppress(ConnectionClosed):
                await self._socket.send(_event("error", text=str(errors.exceptions[0])))

    async def _read(self) -> None:
        turn = None
        while True:
            match await self._socket.recv():
                case bytes(data) if data.startswith(_SERIAL):
                    self._port.data_received(data[1:])
                case bytes(data) if turn and data.startswith(_AUDIO):
                    turn.add(data[1:])
                case "end" if turn:
                    turn.end()
                    turn = None
                case str(request):
                    turn = _Turn(request)
                    self._turns.put_nowait(turn)

    async def _write(self) -> None:
        while True:
            await self._socket.send(await self._outbox.get())

    def _tell(self, event: str, **fields: object) -> None:
        self._outbox.put_nowait(_event(event, **fields))

    async def _exchange(self, request: bytes) -> bytes:
        return await self._port.exchange(self._outbox.put_nowait, request)

    async def _serve(self, choice: str) -> None:
        async with self._engines.open(choice, self._exchange) as engine:
            self._tell("ready", **asdict(await engine.prepare()))
            while True:
                turn = await self._turns.get()
                await engine.prepare()
                await (self._speech if turn.live else self._recording)(engine, turn)
                self._tell("done")

    async def _hear(self, engine: Chosen, turn: _Turn, audio: AsyncIterator[bytes]) -> Heard:
        return await engine.pool.hear(
            audio,
            live=turn.live,
            language=turn.language,
            on_work=lambda per_cent: self._tell("progress", per_cent=per_cent),
            on_partial=lambda text: self._tell("partial", text=text),
        )

    async def _speech(self, engine: Chosen, turn: _Turn) -> None:
        result = (await self._hear(engine, turn, turn.stream())).result
        self._show(result, turn.seconds_since(result.speech_end_s))

    async def _recording(self, engine: Chosen, turn: _Turn) -> None:
        """All of it, in as many of the engine's turns as that takes."""
        rest = memoryview(b"".join([chunk async for chunk in turn.stream()]))
        shown = False
        while True:
            began = time.monotonic()
            heard = await self._hear(engine, turn, _seconds_of(rest))
            result = heard.result
            rest = rest[2 * round(result.end_s * SAMPLE_RATE) :]
            last = not rest or not result.end_s or heard.frame
            if result.reason is not Reason.NO_SPEECH or (last and not shown):
                self._show(result, time.monotonic() - began)
                shown = True
            if last:
                return

    def _show(self, result: Result, took_s: float) -> None:
        self._tell("result", **asdict(result), took_s=took_s)


def _event(event: str, **fields: object) -> str:
    return json.dumps({"event": event, **fields})


async def _seconds_of(audio: memoryview) -> AsyncIterator[bytes]:
    for start in range(0, len(audio), BYTES_PER_SECOND):
        yield bytes(audio[start : start + BYTES_PER_SECOND])
