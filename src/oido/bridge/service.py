"""The bridge itself: its engines and grammars, and the text that it passes on."""

import asyncio
import logging
from collections.abc import AsyncIterable, AsyncIterator, Sequence
from dataclasses import dataclass
from importlib.metadata import version

from wyoming.info import AsrModel, AsrProgram, Attribution, Info

from oido.core.errors import OidoError
from oido.core.frame import Fault
from oido.core.pool import Heard, OnPartial, Pool
from oido.core.verdict import Verdict, judge
from oido.engine import Grammar
from oido.links.address import Address
from oido.model import Model

from .devices import OPEN_VOCABULARY_CURE, Keeper
from .embedded import Embedded
from .grammars import Grammars, Sources

_LOGGER = logging.getLogger(__name__)

_ATTRIBUTION = Attribution("Oído", "https://github.com/oido-project/oido")
_VERSION = version("oido")


@dataclass(frozen=True, slots=True)
class Settings:
    model: Model
    devices: Sequence[Address]
    embedded: bool
    open_vocabulary: bool
    live: bool
    max_clients: int
    log_transcripts: bool


class Bridge:
    def __init__(self, settings: Settings, sources: Sources | None) -> None:
        self._settings = settings
        self._pool = Pool(max_waiting=settings.max_clients)
        self._grammars = Grammars(sources)
        self._grammar: Grammar | None = None
        self._commands = not settings.open_vocabulary
        self._keepers = [
            Keeper(each, self._pool, self._grammars, self._commands, settings.model)
            for each in settings.devices
        ]
        self._hearing = hearing = settings.model.hearing
        if settings.embedded and not hearing.takes_commands:
            refusal = hearing.refusal(str(settings.model.path))
            if self._commands:
                raise OidoError(f"{refusal}; {OPEN_VOCABULARY_CURE}")
            if sources and sources.sentences:
                raise OidoError(f"{refusal}; leave out --sentences")
        # Without the embedded engine, the model only stands in for those of the devices.
        self._has_grammar = (
            settings.embedded or not sources or sources.could_be_in(hearing.language)
        )

    async def start(self, tasks: asyncio.TaskGroup) -> None:
        """Returns when every engine that can be reached is ready."""
        await self._load_grammar()
        if self._settings.embedded:
            for _ in range(self._settings.max_clients):
                self._pool.add(Embedded(self._settings.model, lambda: self._grammar))
        for keeper in self._keepers:
            tasks.create_task(keeper.run())
        for keeper in self._keepers:
            await keeper.tried.wait()

    async def follow(self, changes: AsyncIterator[Sources]) -> None:
        async for sources in changes:
            try:
                await self._grammars.update(sources)
                await self._load_grammar()
            except OidoError as error:
                _LOGGER.error("%s; no command is accepted until the home changes", error)

    def describe(self) -> Info:
        settings = self._settings
        known = (keeper.model for keeper in self._keepers if keeper.model)
        models = [(name, it) for name, it in known if it.takes_commands or not self._commands]
        # Home Assistant reads the languages once, perhaps while every device is away.
        if settings.embedded or not models:
            models.insert(0, (settings.model.name, self._hearing))
        program = AsrProgram(
            name="oido-open-vocabulary" if settings.open_vocabulary else "oido",
            description="Any text" if settings.open_vocabulary else "Commands only",
            attribution=_ATTRIBUTION,
            installed=True,
            version=_VERSION,
            models=[
                AsrModel(name, _ATTRIBUTION, True, name, None, list(hearing.languages))
                for name, hearing in dict.fromkeys(models)
            ],
            supports_transcript_streaming=True,
            requires_external_vad=not settings.live,
            prefers_auto_gain_enabled=False,
            prefers_noise_reduction_enabled=False,
        )
        return Info(asr=[program])

    async def transcribe(
        self, stream: AsyncIterable[bytes], language: str | None, on_partial: OnPartial
    ) -> str:
        heard = await self._pool.hear(
            stream,
            live=self._settings.live,
            whole=not self._settings.live,
            language=language,
            commands=self._commands,
            on_partial=on_partial,
        )
        grammars = self._grammars.by_hash
        used = grammars.get(heard.result.grammar_hash)
        verdict = judge(
            heard,
            open_vocabulary=self._settings.open_vocabulary,
            grammar_hashes=grammars,
            foreign_hashes=self._grammars.foreign_to(language),
            local_phrases=used.local_phrases if used else (),
        )
        _LOGGER.info("%s", _account(heard, verdict, self._settings.log_transcripts))
        return heard.result.text if verdict is Verdict.PASSED else ""

    async def _load_grammar(self) -> None:
        model = self._settings.model
        compiled = await self._grammars.get(self._hearing) if self._has_grammar else None
        if compiled and not (self._grammar and self._grammar.hash == compiled.hash):
            self._grammar = Grammar(model, compiled.data)


def _account(heard: Heard, verdict: Verdict, with_words: bool) -> str:
    """The answer to "why did it not work?", in one line."""
    result, frame = heard.result, heard.frame
    facts: dict[str, object] = {
        "verdict": verdict,
        "kind": result.kind,
        "reason": result.reason,
        "confidence": f"{result.confidence}%",
        "last_word": f"{result.speech_end_s:.2f}s",
        "end": f"{result.end_s:.2f}s",
    }
    if heard.engine:
        facts["engine"] = heard.engine.name
    if frame:
        facts |= {"satellite": frame.mac, "latency": f"{frame.latency_ms}ms"}
        if frame.fault is not Fault.NONE:
            facts["fault"] = frame.fault
    if with_words:
        words = {"text": result.text, "heard": result.heard, "nearest": result.nearest}
        facts |= {name: repr(text) for name, text in words.items()}
    return " ".join(f"{name}={value}" for name, value in facts.items())
