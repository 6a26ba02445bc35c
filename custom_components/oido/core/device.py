"""A client of one device, over anything that turns a request into a reply (docs/link.md)."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import Protocol

from .audio import Audio
from .flash import Layout, usual_grammar_space
from .hearing import Card, Hearing
from .link import (
    Info,
    LinkError,
    Mode,
    Operation,
    Phase,
    Reader,
    Status,
    StatusError,
    Target,
    open_reply,
    pack_request,
)
from .pool import Request
from .result import Result

Exchange = Callable[[bytes], Awaitable[bytes]]
"""Sends a request and returns its reply, or raises LinkError. Calls may overlap."""
OnProgress = Callable[[int], object]
"""Is told how many bytes the device has so far, before each piece is sent."""

# The device forgets a turn, or a write, that has been left alone for this long.
TURN_REPLY_S = 3.0
WRITE_REPLY_S = 10.0
# Outlasts the longest turn, which a write may have to wait for.
PROGRESS_S = 60.0
_CANCEL_S = 0.5
_BUSY_POLL_S = 0.025
# A result can only follow speech, so only then is it worth asking often.
_POLL_S = {Phase.WAITING: 0.05, Phase.SPEECH: 0.01}


class Grammar(Protocol):
    """What a device needs of a compiled grammar."""

    @property
    def data(self) -> bytes: ...

    @property
    def hash(self) -> int: ...


class TooLargeError(LinkError):
    """A grammar or model doesn't fit on the device."""


class Device:
    """An engine for `Pool`. Call `refresh` first, and again after each reconnection."""

    info: Info

    def __init__(self, name: str, exchange: Exchange) -> None:
        self.name = name
        self.grammar: Grammar | None = None
        """What turns use. Without one, all text is free."""
        self.passing_grammar: Grammar | None = None
        """Takes the place of `grammar` while it is set, and isn't stored in flash."""
        self.use_own_grammar = False
        """With neither of those, turns use whatever grammar the device has."""
        self._exchange = exchange
        self._sequence = secrets.randbits(16)
        self._writing = asyncio.Lock()
        self._unanswered: set[asyncio.Timeout] = set()

    @property
    def hearing(self) -> Hearing:
        return self.info.hearing

    def connection_lost(self) -> None:
        """Gives up on the requests under way, so that a turn moves to another device at once."""
        for limit in self._unanswered:
            if not limit.expired():
                limit.reschedule(0)

    async def refresh(self) -> Info:
        self.info = Info.read(await self._ask(Operation.INFO))
        return self.info

    async def sync_grammar(self) -> bool:
        """Sends the grammar to be used, unless the device has it. Returns whether it had to."""
        async with self._writing:
            info = await self.refresh()
            grammar = self.passing_grammar or self.grammar
            if grammar is None or grammar.hash == info.grammar_hash:
                return False
            target = Target.PASSING_GRAMMAR if self.passing_grammar else Target.GRAMMAR
            await self._write(target, grammar.data, grammar.hash, info.max_grammar, None)
            return True

    async def install_model(
        self,
        data: bytes,
        model_hash: int,
        on_progress: OnProgress | None = None,
        spare: bool = False,
    ) -> bool:
        """Sends the model unless the device has it. Returns whether it had to.

        A device refuses a `spare` one unless its flash holds no whole model.
        """
        async with self._writing:
            info = await self.refresh()
            if model_hash == info.model_hash:
                return False
            _check_fit(data, info)
            target = Target.SPARE_MODEL if spare else Target.MODEL
            await self._write(target, data, model_hash, info.max_model, on_progress)
            return True

    async def recognize(self, audio: Audio, request: Request) -> Result:
        mode = Mode.LIVE if request.live else Mode.RECORDING
        grammar = self.passing_grammar or self.grammar
        own = self.info.grammar_hash if self.use_own_grammar else 0
        async with (
            self._turn(mode, grammar.hash if grammar else own, request.language) as turn,
            _watchdog() as progressed,
        ):
            sent = work = 0
            while True:
                data, last = audio.read(sent, self.info.max_chunk)
                phase, received, reply = await self._send_audio(turn, sent, last, data)
                if phase is Phase.DONE:
                    return reply.result()
                earlier, work = work, _report(reply, request)
                if received > sent or work != earlier:
                    progressed()
                full, sent = received < sent + len(data), received
                # Once the model is at work the speaker has finished, so the audio may stop.
                if full or work:
                    await asyncio.sleep(_BUSY_POLL_S)
                elif last:
                    await asyncio.sleep(_POLL_S[Phase.SPEECH])
                else:
                    await audio.wait(sent, self.info.max_chunk, _POLL_S[phase])

    async def listen(self, request: Request) -> Result:
        """A turn from the device's own microphone, with the grammar that it has."""
        info = await self.refresh()
        async with (
            self._turn(Mode.MICROPHONE, info.grammar_hash, request.language) as turn,
            _watchdog() as progressed,
        ):
            work = 0
            while True:
                phase, _, reply = await self._send_audio(turn, 0, False, b"")
                if phase is Phase.DONE:
                    return reply.result()
                earlier, work = work, _report(reply, request)
                if work != earlier:
                    progressed()
                await asyncio.sleep(_POLL_S[Phase.WAITING])

    @asynccontextmanager
    async def _turn(
        self, mode: Mode, grammar_hash: int, language: str | None
    ) -> AsyncIterator[int]:
        turn = secrets.randbelow(0xFFFFFFFF) + 1
        code = f"{language or ''}\0".encode()
        try:
            try:
                await self._ask(Operation.START, turn, mode, grammar_hash, data=code)
            except StatusError as error:
                if error.status is not Status.OTHER_GRAMMAR:
                    raise
                await self.sync_grammar()
                await self._ask(Operation.START, turn, mode, self.info.grammar_hash, data=code)
            yield turn
        except LinkError:
            raise
        except BaseException:
            with suppress(LinkError):
                await self._ask(Operation.CANCEL, turn, limit_s=_CANCEL_S)
            raise

    async def _send_audio(
        self, turn: int, offset: int, last: bool, data: bytes
    ) -> tuple[Phase, int, Reader]:
        reply = await self._ask(Operation.AUDIO, turn, offset, last, data=data)
        return reply.choice(Phase), reply.fields("I")[0], reply

    async def _write(
        self, target: Target, data: bytes, file_hash: int, room: int, on_progress: OnProgress | None
    ) -> None:
        if len(data) > room:
            what = "model" if target in (Target.MODEL, Target.SPARE_MODEL) else "grammar"
            raise TooLargeError(
                f"the {what} has {len(data):,} bytes, and the device has room for {room:,}"
            )
        async with _watchdog() as progressed:
            await self._insist(Operation.BEGIN, target, len(data), file_hash)
            sent = 0
            while sent < len(data):
                if on_progress:
                    on_progress(sent)
                chunk = data[sent : sent + self.info.max_chunk]
                reply = await self._insist(Operation.WRITE, file_hash, sent, data=chunk)
                (received,) = reply.fields("I")
                if received > sent:
                    progressed()
                else:
                    await asyncio.sleep(_BUSY_POLL_S)
                sent = received
            await self._insist(Operation.COMMIT, file_hash)
        await self.refresh()

    async def _insist(self, operation: Operation, *fields: int, data: bytes = b"") -> Reader:
        while True:
            try:
                return await self._ask(operation, *fields, data=data, limit_s=WRITE_REPLY_S)
            except StatusError as error:
                if error.status is not Status.BUSY:
                    raise
            await asyncio.sleep(_BUSY_POLL_S)

    async def _ask(
        self, operation: Operation, *fields: int, data: bytes = b"", limit_s: float | None = None
    ) -> Reader:
        self._sequence = (self._sequence + 1) % 0x10000
        request = pack_request(operation, self._sequence, *fields, data=data)
        limit = asyncio.timeout(limit_s or TURN_REPLY_S)
        self._unanswered.add(limit)
        try:
            async with limit:
                return open_reply(await self._exchange(request))
        except TimeoutError:
            raise LinkError("the device doesn't answer") from None
        finally:
            self._unanswered.remove(limit)


def _check_fit(model: bytes, info: Info) -> None:
    """Beforehand, as the device's own model is gone once the first bytes are written."""
    card = Card.read(model)
    if info.max_model and len(model) > info.max_model:
        grammar = usual_grammar_space(card.hearing.takes_commands)
        cure = "no board has room for it, so make a smaller one with `oido model convert`"
        for ota_slots, option in ((False, " and `ota_slots: false`"), (True, "")):
            if Layout.of(len(model), grammar, ota_slots).fits:
                cure = f"give its YAML this `model:`{option}, and install that over USB"
        raise TooLargeError(
            f"the model has {len(model):,} bytes, and the device has room for "
            f"{info.max_model:,}; {cure}"
        )
    if card.version > info.max_model_version:
        raise LinkError("its firmware is too old for this model; update that first")
    if info.max_memory is not None and card.memory > info.max_memory:
        raise TooLargeError(
            f"the model needs {card.memory / 1e6:.1f} MB of PSRAM, and the device has "
            f"{info.max_memory / 1e6:.1f} MB free; use a smaller model, or firmware that does less"
        )
    if card.is_whistle and not info.runs_whistle:
        raise LinkError(
            "its firmware is built without Whistle; set `whistle: true` under `oido:` in its YAML, "
            "and install that first"
        )


def _report(reply: Reader, request: Request) -> int:
    """Passes on the news of a turn that isn't done, and gives the per cent of its work."""
    request.on_partial(reply.string())
    work: int = reply.fields("B")[0] if reply.has_more else 0
    request.on_work(work)
    return work


@asynccontextmanager
async def _watchdog() -> AsyncIterator[Callable[[], None]]:
    """Gives a function that must be called every PROGRESS_S seconds."""
    loop = asyncio.get_running_loop()
    try:
        async with asyncio.timeout(PROGRESS_S) as limit:
            yield lambda: limit.reschedule(loop.time() + PROGRESS_S)
    except TimeoutError:
        raise LinkError(f"the device has made no progress for {PROGRESS_S:.0f} s") from None
