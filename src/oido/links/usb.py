"""Link messages over a serial port."""

import asyncio
import errno
import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from serial_asyncio import create_serial_connection

from oido.core.device import Exchange
from oido.core.link import LineDecoder, LinkError, answers, pack_line

from .address import SerialAddress

# Twice the time of the longest line at 921,600 baud.
_REPEAT_S = 0.5
_CURES = {
    errno.EACCES: "no permission to open the port; join the group that owns it (often dialout)",
    errno.EAGAIN: "another program is using the port",
}


class Port(asyncio.Protocol):
    """Requests and replies as lines, over whatever carries the bytes."""

    def __init__(self, lost: asyncio.Event) -> None:
        self._lost = lost
        self._decoder = LineDecoder()
        self._one_at_a_time = asyncio.Lock()
        self._request = b""
        self._reply: asyncio.Future[bytes] = asyncio.Future()

    def data_received(self, data: bytes) -> None:
        for reply in self._decoder.feed(data):
            if answers(reply, self._request) and not self._reply.done():
                self._reply.set_result(reply)

    def connection_lost(self, exc: Exception | None) -> None:
        self._lost.set()

    async def exchange(self, write: Callable[[bytes], object], request: bytes) -> bytes:
        async with self._one_at_a_time:
            self._request = request
            self._reply = asyncio.Future()
            while not self._reply.done():
                if self._lost.is_set():
                    raise LinkError("the port has closed")
                write(pack_line(request))
                await asyncio.wait([self._reply], timeout=_REPEAT_S)
            return self._reply.result()


@asynccontextmanager
async def open_serial(address: SerialAddress, lost: asyncio.Event) -> AsyncIterator[Exchange]:
    # DTR and RTS are left raised, as the system raises them together on opening. A board resets
    # when the two differ, which lowering them one after the other would bring about.
    try:
        transport, port = await create_serial_connection(
            asyncio.get_running_loop(),
            lambda: Port(lost),
            address.path,
            baudrate=address.baud,
            exclusive=True,
        )
    except OSError as error:
        cause = error.errno and _CURES.get(error.errno, os.strerror(error.errno))
        raise LinkError(cause or "not a serial port") from None
    except ValueError as error:
        raise LinkError(str(error)) from None

    def write(line: bytes) -> None:
        if not transport.get_write_buffer_size():
            transport.write(line)

    try:
        yield lambda request: port.exchange(write, request)
    finally:
        if not transport.is_closing():
            # Closing would wait for a device that has stopped reading.
            with suppress(Exception):
                transport.serial.reset_output_buffer()
            transport.abort()
        await lost.wait()
