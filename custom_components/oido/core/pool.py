"""From a stream of audio to a result: read from a text frame, or recognised by an idle engine."""

import asyncio
import logging
import time
from collections.abc import AsyncIterable, AsyncIterator, Callable
from dataclasses import dataclass
from typing import Protocol

from .audio import Audio, StalledError
from .errors import OidoError
from .frame import Frame, FrameDecoder
from .hearing import Hearing, base_language
from .link import LinkError, Status, StatusError
from .result import Result, joined

_LOGGER = logging.getLogger(__name__)


OnPartial = Callable[[str], object]
"""Is told the words so far, which may be revised and must not be acted on."""
OnWork = Callable[[int], object]
"""Is told how far, in per cent, a model that doesn't stream has come with the utterance."""

# A satellite sends nothing until its turn is over, so this outlasts the slowest model's.
FRAME_WAIT_S = 120.0
# A turn waits this many times as long for engines that don't stream, whose turns are longer.
_SLOW_WAITS = 6
_BUSY_REST_S = 0.1
DICTATION_S = 3600


class UnavailableError(OidoError):
    """No engine could take the turn."""


@dataclass(frozen=True, slots=True)
class Request:
    """What a caller wants of a turn."""

    live: bool = True
    """Whether it may end before the stream does."""
    language: str | None = None
    """A code such as "es". Without one, a model that has several finds out which it is."""
    commands: bool = False
    """Whether free text is of no use to the caller."""
    on_partial: OnPartial = lambda text: None
    on_work: OnWork = lambda per_cent: None

    def unmet_by(self, engine: "Engine") -> str | None:
        if not engine.hearing.hears(self.language):
            return f"its model hears {', '.join(engine.hearing.languages)}, not {self.language!r}"
        if self.commands and not engine.hearing.takes_commands:
            return engine.hearing.refusal("its model")
        return None


class Engine(Protocol):
    """Recognises one turn at a time."""

    name: str

    @property
    def hearing(self) -> Hearing: ...

    async def recognize(self, audio: Audio, request: Request) -> Result:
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
        self._waiting: list[Callable[[], list[Engine]]] = []
        """The engines that each waiting turn could use. It lets pass those that want others."""

    def add(self, engine: Engine) -> None:
        if engine not in self._engines:
            self._engines.append(engine)
            self._notify()

    def remove(self, engine: Engine) -> None:
        if engine in self._engines:
            self._engines.remove(engine)
            self._notify()

    async def hear(
        self,
        stream: AsyncIterable[bytes],
        *,
        live: bool = True,
        whole: bool = False,
        language: str | None = None,
        commands: bool = False,
        on_partial: OnPartial | None = None,
        on_work: OnWork | None = None,
    ) -> Heard:
        """One turn of 16 kHz mono 16-bit audio. The options are those of `Request`.

        With `whole`, as many turns as it takes to reach the end of the stream, for one result.
        """
        code = base_language(language) if language else None
        request = Request(live, code, commands, only_changes(on_partial), only_changes(on_work))
        chunks = aiter(stream)
        opening = await _opening(chunks)
        if isinstance(opening, Frame):
            return Heard(opening.result, frame=opening)
        audio = Audio(opening, chunks)
        try:
            heard = await self._recognize(audio, request)
            turns = [heard.result]
            while whole and audio.advance(heard.result.end_s):
                if sum(turn.end_s for turn in turns) > DICTATION_S:
                    raise OidoError(f"the audio is longer than {DICTATION_S // 60} minutes")
                heard = await self._recognize(audio, request)
                turns.append(heard.result)
            return Heard(joined(turns), engine=heard.engine)
        finally:
            await audio.close()

    async def _recognize(self, audio: Audio, request: Request) -> Heard:
        failures: dict[Engine, LinkError] = {}
        began = time.monotonic()
        while True:
            engine = await self._take(request, failures, began)
            rest_s = 0.0
            try:
                return Heard(await engine.recognize(audio, request), engine=engine)
            except LinkError as error:
                if isinstance(error, StatusError) and error.status is Status.BUSY:
                    rest_s = _BUSY_REST_S
                else:
                    _LOGGER.debug("%s dropped out of a turn: %s", engine.name, error)
                    failures[engine] = error
                    began = time.monotonic()
                # It goes to the back, so that the next turn doesn't begin by waiting for it.
                self._engines.sort(key=lambda other: other is engine)
            finally:
                if rest_s:
                    asyncio.get_running_loop().call_later(rest_s, self._release, engine)
                else:
                    self._release(engine)

    async def _take(
        self, request: Request, failures: dict[Engine, LinkError], began: float
    ) -> Engine:
        def usable() -> list[Engine]:
            able = (it for it in self._engines if it not in failures and not request.unmet_by(it))
            # A model that takes no commands is there for free text, and is the better at it.
            return sorted(able, key=lambda engine: engine.hearing.takes_commands)

        if len(self._waiting) >= self._max_waiting:
            count = len(self._waiting)
            raise UnavailableError(f"every engine is busy, and {count} turns are waiting")
        wait_s = self._wait_s * (1 if all(it.hearing.streams for it in usable()) else _SLOW_WAITS)
        self._waiting.append(usable)
        try:
            if (limit_s := began + wait_s - time.monotonic()) <= 0:
                raise TimeoutError
            async with asyncio.timeout(limit_s):
                while engines := usable():
                    earlier = self._waiting[: self._waiting.index(usable)]
                    claimed = self._taken.union(*(wanted() for wanted in earlier))
                    for engine in engines:
                        if engine not in claimed:
                            self._taken.add(engine)
                            return engine
                    await self._changed.wait()
        except TimeoutError:
            raise UnavailableError(f"every engine stayed busy for {wait_s:g} s") from None
        finally:
            self._waiting.remove(usable)
            self._notify()
        causes = {it.name: request.unmet_by(it) for it in self._engines}
        causes |= {engine.name: str(error) for engine, error in failures.items()}
        listed = "; ".join(f"{name}: {cause}" for name, cause in causes.items())
        raise UnavailableError(listed or "no Oído device is connected")

    def _notify(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    def _release(self, engine: Engine) -> None:
        self._taken.remove(engine)
        self._notify()


def only_changes[T](tell: Callable[[T], object] | None) -> Callable[[T], None]:
    """`tell`, without the calls that repeat the last value, or say that nothing has begun."""
    told: T | None = None

    def report(value: T) -> None:
        nonlocal told
        if tell and (value or None) != told:
            told = value or None
            tell(value)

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
