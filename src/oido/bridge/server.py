"""The Wyoming protocol: one connection's events in, and one answer for each turn out."""

import asyncio
import io
import logging
import os
import socket
from collections.abc import AsyncIterable, AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Protocol, cast
from urllib.parse import urlsplit

from wyoming.asr import Transcribe, Transcript, TranscriptChunk, TranscriptStart, TranscriptStop
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.error import Error
from wyoming.event import Event, Eventable, async_read_event, write_event
from wyoming.info import Describe, Info
from wyoming.ping import Ping, Pong

from oido.core.errors import OidoError
from oido.core.pool import OnPartial

from .pcm import Converter

_LOGGER = logging.getLogger(__name__)

MAX_MESSAGE_BYTES = 4 << 20
# A connection is closed after this long without a request, whatever else it sends.
IDLE_S = 60.0
WRITE_S = 5.0
_LANGUAGE_BYTES = 35


class Service(Protocol):
    def describe(self) -> Info: ...

    async def transcribe(
        self, stream: AsyncIterable[bytes], language: str | None, on_partial: OnPartial
    ) -> str: ...


class _BoundedReader:
    """What `async_read_event` needs of a stream. It would buffer whatever length is announced."""

    def __init__(self, reader: asyncio.StreamReader) -> None:
        self.readline = reader.readline
        self._reader = reader

    async def readexactly(self, size: int) -> bytes:
        if size > MAX_MESSAGE_BYTES:
            raise OidoError(f"a message may have at most {MAX_MESSAGE_BYTES >> 20} MiB")
        return await self._reader.readexactly(size)


class _Connection:
    def __init__(self, service: Service, writer: asyncio.StreamWriter) -> None:
        self._service = service
        self._writer = writer
        # Reading has its own task, as a turn may end while half an event has been read.
        self._events: asyncio.Queue[Event | OidoError | None] = asyncio.Queue(2)
        self._held: list[Event | OidoError | None] = []
        self._answered = False
        self._language: str | None = None

    async def run(self, reader: asyncio.StreamReader) -> None:
        reading = asyncio.create_task(self._read(reader))
        try:
            while event := await self._next_request():
                await self._answer(event)
                async with asyncio.timeout(WRITE_S):
                    await self._writer.drain()
        except OidoError as error:
            self.refuse(error)
        except OSError:
            self._writer.transport.abort()
        finally:
            reading.cancel()

    def refuse(self, error: OidoError) -> None:
        _LOGGER.warning("No transcript: %s", error)
        self._send(Error(str(error)))

    async def _read(self, reader: asyncio.StreamReader) -> None:
        bounded = cast(asyncio.StreamReader, _BoundedReader(reader))
        end = None
        try:
            while event := await async_read_event(bounded):
                if not isinstance(event.data, dict):
                    raise TypeError
                await self._events.put(event)
        except OidoError as error:
            end = error
        except AttributeError, KeyError, TypeError, RecursionError:
            end = OidoError("the client's message is not a Wyoming event")
        except OSError, EOFError:
            pass
        await self._events.put(end)

    async def _next(self) -> Event | OidoError | None:
        return self._held.pop() if self._held else await self._events.get()

    async def _next_request(self) -> Event | None:
        """Skips what needs no answer, such as the rest of a turn that has had its answer."""
        async with asyncio.timeout(IDLE_S):
            while isinstance(event := await self._next(), Event):
                if Transcribe.is_type(event.type):
                    self._language = str(event.data.get("language") or "")[:_LANGUAGE_BYTES] or None
                if Transcribe.is_type(event.type) or AudioStart.is_type(event.type):
                    self._answered = False
                if _is_question(event) or (_is_audio(event) and not self._answered):
                    return event
                if AudioStop.is_type(event.type):
                    self._answered = False
        if event:
            raise event
        return None

    async def _answer(self, event: Event) -> None:
        if _is_question(event):
            self._answer_question(event)
            return
        if not AudioStart.is_type(event.type):
            self._held.append(event)
        self._answered = True
        language, self._language = self._language, None
        self._send(TranscriptStart())
        try:
            text = await self._service.transcribe(self._audio(), language, self._send_partial)
        except OidoError as error:
            self.refuse(error)
        else:
            self._send(Transcript(text), TranscriptStop())

    def _answer_question(self, event: Event) -> None:
        if Describe.is_type(event.type):
            self._send(self._service.describe())
        else:
            self._send(Pong(str(event.data.get("text") or "")[:1000] or None))

    async def _audio(self) -> AsyncIterator[bytes]:
        converter = None
        while isinstance(event := await self._next(), Event):
            if AudioChunk.is_type(event.type):
                audio_format = tuple(event.data.get(key) for key in ("rate", "width", "channels"))
                converter = converter or Converter(*audio_format)  # type: ignore[arg-type]
                if audio_format != converter.format:
                    raise OidoError("the audio's format changed in the middle of a turn")
                for piece in converter.convert(event.payload or b""):
                    yield piece
            elif AudioStop.is_type(event.type):
                self._answered = False
                for piece in converter.convert(b"", last=True) if converter else ():
                    yield piece
                return
            elif AudioStart.is_type(event.type):
                break
            elif _is_question(event) and self._is_read():
                self._answer_question(event)
        self._held.append(event)
        raise OidoError("the client left its turn unfinished")

    def _send_partial(self, text: str) -> None:
        if self._is_read():
            self._send(TranscriptChunk(text))

    def _is_read(self) -> bool:
        return not self._writer.transport.get_write_buffer_size()

    def _send(self, *messages: Eventable) -> None:
        if not self._writer.is_closing():
            packet = io.BytesIO()
            for message in messages:
                write_event(message.event(), packet)
            self._writer.write(packet.getvalue())


def _is_question(event: Event) -> bool:
    return Describe.is_type(event.type) or Ping.is_type(event.type)


def _is_audio(event: Event) -> bool:
    return any(kind.is_type(event.type) for kind in (AudioStart, AudioChunk, AudioStop))


def parse_uri(uri: str) -> tuple[str, int]:
    with suppress(ValueError):
        parts = urlsplit(uri)
        if parts.scheme == "tcp" and parts.hostname and parts.port is not None:
            return parts.hostname, parts.port
    raise OidoError(f"{uri}: the address to listen on is tcp://HOST:PORT")


@asynccontextmanager
async def listening(
    service: Service, host: str, port: int, max_clients: int
) -> AsyncIterator[tuple[str, int]]:
    """Serves until the block is left, and gives the address that it is bound to."""
    clients: set[asyncio.Task[None]] = set()

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        connection = _Connection(service, writer)
        try:
            if len(clients) > max_clients:
                connection.refuse(OidoError(f"the limit of {max_clients} clients is reached"))
            else:
                await connection.run(reader)
            writer.close()
            with suppress(OSError):
                await asyncio.wait_for(writer.wait_closed(), WRITE_S)
        finally:
            writer.transport.abort()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        clients.add(task := asyncio.create_task(serve(reader, writer)))
        task.add_done_callback(clients.remove)

    try:
        server = await asyncio.start_server(accept, host, port)
    except OSError as error:
        cause = (
            "unknown host" if isinstance(error, socket.gaierror) else os.strerror(error.errno or 0)
        )
        raise OidoError(f"tcp://{host}:{port}: can't listen there: {cause}") from None
    try:
        yield server.sockets[0].getsockname()[:2]
    finally:
        server.close()
        for task in clients:
            task.cancel()
        await asyncio.gather(*clients, return_exceptions=True)
