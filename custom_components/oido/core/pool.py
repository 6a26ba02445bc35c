"""From a stream of audio to a result: read from a text frame, or recognised by an idle engine."""

import asyncio
import logging
import time
from collections.abc import AsyncIterable, AsyncIterator, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

from .errors import OidoError
from .frame import Frame, FrameDecoder
from .link import BYTES_PER_SECOND, LinkError, Status, StatusError
from .result import Result

_LOGGER = logging.getLogger(__name__)

OnPartial = Callable[[str], object]
"""Is told the words so far, which may be revised and must not be acted on."""

# A satellite sends nothing until its turn is over, so this outlasts the longest turn.
FRAME_WAIT_S = 60.0
# How long audio may pause, or fall behind real time, while an engine waits for it.
STALL_S = 5.0
# More than any engine takes in one turn.
_MAX_AUDIO_BYTES = 60 * BYTES_PER_SECOND
_BUSY_REST_S = 0.1


class StalledError(OidoError):
    """What came may be half of a command ("turn off the lights … in the loft"), so it is unused."""

    def __init__(self) -> None:
        super().__init__("the audio stopped arriving before the turn was over")


class UnavailableError(OidoError):
    """No engine could take the turn."""


class Audio:
    """A turn's 16 kHz mono 16-bit samples, kept so that another engine can start over."""

    def __init__(self, start: bytes, rest: AsyncIterator[bytes]) -> None:
        self._data = bytearray(start)
        self._ended = False
        self._changed = asyncio.Event()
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

    async def close(self) -> None:
        self._collector.cancel()
        await asyncio.gather(self._collector, return_exceptions=True)

    async def _collect(self, rest: AsyncIterator[bytes]) -> None:
        try:
            async for chunk in rest:
                self._data += chunk
                self._changed.set()
                if len(self._data) > _MAX_AUDIO_BYTES:
                    return
            self._ended = True
        finally:
            self._changed.set()


class Engine(Protocol):
    """Recognises one turn at a time."""

    name: str

    async def recognize(self, audio: Audio, live: bool, on_partial: OnPartial) -> Result:
        """Raises LinkError if another engine should try."""


@dataclass(frozen=True, slots=True)
class Heard:
    result: Result
    frame: Frame | None = None
    """When a satellite recognised it."""
    engine: Engine | None = None
    """When the stream was real audio."""


class Pool:
    """Engines that take turns in order of arrival. They may be added and removed at any time."""

    def __init__(self, *, max_waiting: int = 8, wait_s: float = 10.0) -> None:
        self._max_waiting = max_waiting
        self._wait_s = wait_s
        self._engines: list[Engine] = []
        self._taken: set[Engine] = set()
        self._changed = asyncio.Event()
        self._queue = asyncio.Lock()
        self._waiting = 0

    def add(self, engine: Engine) -> None:
        if engine not in self._engines:
            self._engines.append(engine)
            self._changed.set()

    def remove(self, engine: Engine) -> None:
        if engine in self._engines:
            self._engines.remove(engine)
            self._changed.set()

    async def hear(
        self,
        stream: AsyncIterable[bytes],
        *,
        live: bool = True,
        on_partial: OnPartial | None = None,
    ) -> Heard:
        """One turn of 16 kHz mono 16-bit audio. If `live`, it may end before the stream does."""
        chunks = aiter(stream)
        opening = await _opening(chunks)
        if isinstance(opening, Frame):
            return Heard(opening.result, frame=opening)
        audio = Audio(opening, chunks)
        try:
            return await self._recognize(audio, live, only_changes(on_partial))
        finally:
            await audio.close()

    async def _recognize(self, audio: Audio, live: bool, on_partial: OnPartial) -> Heard:
        failures: dict[Engine, LinkError] = {}
        deadline = time.monotonic() + self._wait_s
        while True:
            engine = await self._take(failures, deadline - time.monotonic())
            rest_s = 0.0
            try:
                return Heard(await engine.recognize(audio, live, on_partial), engine=engine)
            except LinkError as error:
                if isinstance(error, StatusError) and error.status is Status.BUSY:
                    rest_s = _BUSY_REST_S
                else:
                    _LOGGER.debug("%s dropped out of a turn: %s", engine.name, error)
                    failures[engine] = error
                    deadline = time.monotonic() + self._wait_s
                # It goes to the back, so that the next turn doesn't begin by waiting for it.
                self._engines.sort(key=lambda other: other is engine)
            finally:
                if rest_s:
                    asyncio.get_running_loop().call_later(rest_s, self._release, engine)
                else:
                    self._release(engine)

    async def _take(self, failures: dict[Engine, LinkError], limit_s: float) -> Engine:
        if self._waiting >= self._max_waiting:
            raise UnavailableError(f"every engine is busy, and {self._waiting} turns are waiting")
        self._waiting += 1
        try:
            if limit_s <= 0:
                raise TimeoutError
            async with asyncio.timeout(limit_s), self._queue:
                while usable := [each for each in self._engines if each not in failures]:
                    for engine in usable:
                        if engine not in self._taken:
                            self._taken.add(engine)
                            return engine
                    self._changed.clear()
                    await self._changed.wait()
        except TimeoutError:
            raise UnavailableError(f"every engine stayed busy for {self._wait_s:g} s") from None
        finally:
            self._waiting -= 1
        causes = "; ".join(f"{engine.name}: {error}" for engine, error in failures.items())
        raise UnavailableError(causes or "no Oído device is connected")

    def _release(self, engine: Engine) -> None:
        self._taken.remove(engine)
        self._changed.set()


def only_changes(on_partial: OnPartial | None) -> OnPartial:
    """`on_partial`, without the calls that repeat the text."""
    shown = ""

    def report(text: str) -> None:
        nonlocal shown
        if on_partial and text != shown:
            shown = text
            on_partial(text)

    return report


async def _opening(chunks: AsyncIterator[bytes]) -> Frame | bytes:
    decoder = FrameDecoder()
    try:
        async with asyncio.timeout(FRAME_WAIT_S):
            async for chunk in chunks:
                if (opening := decoder.feed(chunk)) is not None:
                    return opening
    except TimeoutError:
        raise StalledError from None
    return decoder.finish()
