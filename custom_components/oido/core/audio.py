"""A turn's audio as it arrives, and how long to wait for more."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress

from .errors import OidoError
from .link import BYTES_PER_SECOND, SAMPLE_RATE

# How long audio may pause, or fall behind real time, while an engine waits for it.
STALL_S = 5.0
# More than any engine takes in one turn.
_MAX_AUDIO_BYTES = 60 * BYTES_PER_SECOND


class StalledError(OidoError):
    """What came may be half of a command ("turn off the lights … in the loft"), so it is unused."""

    def __init__(self) -> None:
        super().__init__("the audio stopped arriving before the turn was over")


class Audio:
    """A turn's 16 kHz mono 16-bit samples, kept so that another engine can start over."""

    def __init__(self, start: bytes, rest: AsyncIterator[bytes]) -> None:
        self._data = bytearray(start)
        self._ended = False
        self._changed = asyncio.Event()
        self._room = asyncio.Event()
        self._waited_s = 0.0
        self._silent_s = 0.0
        self._collector = asyncio.create_task(self._collect(rest))

    def read(self, offset: int, size: int) -> tuple[bytes, bool]:
        """Up to `size` bytes of whole samples, and whether they are the stream's last."""
        available = len(self._data) & ~1
        end = min(offset + size, available)
        return bytes(self._data[offset:end]), self._ended and end == available

    async def wait(self, offset: int, size: int, limit_s: float) -> None:
        """Until `size` bytes past `offset` have come, the stream ends or `limit_s` has passed."""
        began = time.monotonic()
        with suppress(TimeoutError):
            async with asyncio.timeout(limit_s):
                while len(self._data) < offset + size and not self._ended:
                    if self._collector.done():
                        self._collector.result()
                    self._changed.clear()
                    await self._changed.wait()
        waited_s = time.monotonic() - began
        self._waited_s += waited_s
        self._silent_s = 0 if len(self._data) > offset + 1 else self._silent_s + waited_s
        behind_s = self._waited_s - len(self._data) / BYTES_PER_SECOND
        if max(self._silent_s, behind_s) > STALL_S:
            raise StalledError

    def advance(self, seconds: float) -> bool:
        """Forgets the audio of a turn that is over. False if there is none for another."""
        size = 2 * round(seconds * SAMPLE_RATE)
        del self._data[:size]
        self._waited_s = 0.0
        self._room.set()
        return size > 0 and self.read(0, 2) != (b"", True)

    async def close(self) -> None:
        self._collector.cancel()
        await asyncio.gather(self._collector, return_exceptions=True)

    async def _collect(self, rest: AsyncIterator[bytes]) -> None:
        try:
            async for chunk in rest:
                self._data += chunk
                self._changed.set()
                while len(self._data) > _MAX_AUDIO_BYTES:
                    self._room.clear()
                    await self._room.wait()
            self._ended = True
        finally:
            self._changed.set()
