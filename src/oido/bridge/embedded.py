"""The engine on this computer, as a member of a pool."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

from oido.core.audio import Audio
from oido.core.link import BYTES_PER_SECOND
from oido.core.pool import Request
from oido.core.result import Result
from oido.engine import Grammar, Recognizer
from oido.model import Model

# Each step costs a change of thread, so steps are small only once the turn could end at any moment.
_WAITING_STEP_S = 0.1
_SPEECH_STEP_S = 0.01


class Embedded:
    """One turn at a time. It takes no memory until its first."""

    name = "embedded"

    def __init__(self, model: Model, grammar: Callable[[], Grammar | None]) -> None:
        self.hearing = model.hearing
        self._model = model
        self._grammar = grammar
        # With one thread, a new turn can't overtake the last call of a cancelled one.
        self._thread = ThreadPoolExecutor(1)

    async def recognize(self, audio: Audio, request: Request) -> Result:
        loop, over = asyncio.get_running_loop(), threading.Event()

        def report(per_cent: int) -> None:
            if not over.is_set():
                request.on_work(per_cent)

        def on_progress(per_cent: int) -> bool:
            if not over.is_set():
                loop.call_soon_threadsafe(report, per_cent)
            return not over.is_set()

        def start(grammar: Grammar | None) -> None:
            self._recognizer.start(grammar, request.live, request.language, on_progress)

        try:
            await loop.run_in_executor(self._thread, start, self._grammar())
            return await self._follow(audio, request)
        finally:
            over.set()

    async def _follow(self, audio: Audio, request: Request) -> Result:
        run = asyncio.get_running_loop().run_in_executor
        offset = 0
        while True:
            data, last = audio.read(offset, BYTES_PER_SECOND)
            if data or last:
                offset += len(data)
                progress = await run(self._thread, self._feed, data, last)
                if isinstance(progress, Result):
                    return progress
                request.on_partial(progress)
            step_s = _SPEECH_STEP_S if self._recognizer.speaking else _WAITING_STEP_S
            await audio.wait(offset, int(step_s * BYTES_PER_SECOND), _WAITING_STEP_S)

    @cached_property
    def _recognizer(self) -> Recognizer:
        return Recognizer(self._model)

    def _feed(self, data: bytes, last: bool) -> Result | str:
        self._recognizer.feed(data)
        if last or self._recognizer.done:
            return self._recognizer.finish()
        return self._recognizer.partial
