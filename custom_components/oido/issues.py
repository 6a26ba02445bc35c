"""Raises a repair issue for each fault that the user can put right, and withdraws it afterwards."""

import re
import zlib
from collections.abc import Container, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import timedelta

from homeassistant.components import assist_pipeline
from homeassistant.components.conversation import HOME_ASSISTANT_AGENT
from homeassistant.core import CALLBACK_TYPE, HomeAssistant, callback
from homeassistant.helpers import issue_registry as ir
from homeassistant.helpers.dispatcher import async_dispatcher_connect
from homeassistant.helpers.event import async_track_time_interval

from .assistants import async_get_assistants, async_get_engine, async_reads_frames, async_suits
from .const import COMMANDS, DOMAIN, OPEN_VOCABULARY, SIGNAL_UPDATED
from .core.grammar.result import Problem
from .core.hearing import Hearing
from .hub import Hub
from .station import Status

# No event tells of a change of the preferred assistant.
_ASSISTANTS_INTERVAL = timedelta(seconds=10)
_LISTED = 30


@dataclass(frozen=True, slots=True)
class _Issue:
    key: str
    subject: str
    placeholders: dict[str, str]
    severity: ir.IssueSeverity = ir.IssueSeverity.ERROR
    fix: dict[str, str | int | float | None] = field(default_factory=dict)
    """What its flow needs, if it has one."""


@callback
def async_track_issues(hub: Hub) -> CALLBACK_TYPE:
    hass = hub.hass

    @callback
    def update(*_: object) -> None:
        issues = {
            f"{issue.key}_{zlib.crc32(issue.subject.encode()):08x}": issue
            for issue in (*_grammar_issues(hub), *_device_issues(hub), *_assistant_issues(hub))
        }
        for issue_id, issue in issues.items():
            ir.async_create_issue(
                hass,
                DOMAIN,
                issue_id,
                data=issue.fix,
                is_fixable=bool(issue.fix),
                severity=issue.severity,
                translation_key=issue.key,
                translation_placeholders=issue.placeholders,
            )
        # Deleting an issue forgets that it was ignored, so not before all is known.
        needless = hub.hearings and not any(it.takes_commands for it in hub.hearings)
        if hub.grammars.main or hub.grammars.error or needless or not hub.nodes:
            async_clear_issues(hass, but=issues)

    listeners = ExitStack()
    listeners.callback(async_dispatcher_connect(hass, SIGNAL_UPDATED, update))
    listeners.callback(
        async_track_time_interval(hass, update, _ASSISTANTS_INTERVAL, cancel_on_shutdown=True)
    )
    return listeners.close


@callback
def async_clear_issues(hass: HomeAssistant, but: Container[str] = ()) -> None:
    for domain, issue_id in list(ir.async_get(hass).issues):
        if domain == DOMAIN and issue_id not in but:
            ir.async_delete_issue(hass, DOMAIN, issue_id)


def as_text(text: str) -> str:
    """`text` for a description, which is read as Markdown."""
    return re.sub(r"([\\`*_\[\]<>&~|#])", r"\\\1", " ".join(text.split()))


def as_list(lines: Iterable[str]) -> str:
    items = [f"- {as_text(line)}" for line in lines]
    more = [f"- … (+{len(items) - _LISTED})"] if len(items) > _LISTED else []
    return "\n".join(items[:_LISTED] + more)


def _grammar_issues(hub: Hub) -> Iterator[_Issue]:
    grammars = hub.grammars
    if grammars.error:
        yield _Issue("grammar_failed", "", {"cause": as_text(grammars.error)})
    for file, cause in grammars.broken_files.items():
        yield _Issue("broken_sentences", file, {"file": file, "cause": as_text(cause)})
    for kind in (Problem.UNSAYABLE, Problem.SOUND_ALIKE, Problem.SKIPPED_SENTENCE):
        if messages := [str(warning) for warning in grammars.warnings if warning.kind is kind]:
            # The list is the subject, so that ignoring one list doesn't hide the next.
            listed = {"list": as_list(messages)}
            yield _Issue(kind.value, "\n".join(messages), listed, ir.IssueSeverity.WARNING)


def _device_issues(hub: Hub) -> Iterator[_Issue]:
    for mac, station in hub.stations.items():
        named = {"device": station.name}
        if station.status in (Status.NO_MODEL, Status.GRAMMAR_TOO_LARGE):
            yield _Issue(station.status.value, mac, named | {"cause": as_text(station.problem)})
        if not (station.info and station.info.sends_frames):
            continue
        for _, pipeline in async_get_assistants(hub.hass, station.node):
            both = named | {"assistant": as_text(pipeline.name)}
            if not async_reads_frames(hub.hass, pipeline):
                yield _Issue("wrong_engine", mac, both, fix={"mac": mac})
            elif not async_suits(hub.hass, pipeline, station.hearing):
                heard = {"languages": ", ".join(station.hearing.languages)}
                yield _Issue("wrong_language", mac, both | heard, fix={"mac": mac})
            elif station.hearing.languages and _is_starved(hub.hass, pipeline, [station.hearing]):
                yield _Issue("no_commands", mac, both)
            elif pipeline.tts_engine is None:
                yield _Issue("no_voice", mac, both)


def _is_starved(
    hass: HomeAssistant, pipeline: assist_pipeline.Pipeline, hearings: Iterable[Hearing]
) -> bool:
    """Whether it is given commands alone, of which none of these models has any."""
    wants_commands = pipeline.stt_engine == async_get_engine(hass, COMMANDS) or (
        pipeline.stt_engine == async_get_engine(hass, OPEN_VOCABULARY)
        and pipeline.conversation_engine == HOME_ASSISTANT_AGENT
    )
    able = (it.takes_commands and it.hears(pipeline.stt_language) for it in hearings)
    return bool(pipeline.stt_engine) and wants_commands and not any(able)


def _assistant_issues(hub: Hub) -> Iterator[_Issue]:
    hass = hub.hass
    unsuited = (async_get_engine(hass, OPEN_VOCABULARY), HOME_ASSISTANT_AGENT)
    for pipeline in assist_pipeline.async_get_pipelines(hass):
        if hub.hearings and _is_starved(hass, pipeline, hub.hearings):
            named = {"assistant": as_text(pipeline.name), "language": str(pipeline.stt_language)}
            yield _Issue("no_command_model", pipeline.id, named)
        elif (
            pipeline.stt_engine and (pipeline.stt_engine, pipeline.conversation_engine) == unsuited
        ):
            yield _Issue(
                "free_text_withheld",
                pipeline.id,
                {"assistant": as_text(pipeline.name)},
                ir.IssueSeverity.WARNING,
                fix={"pipeline": pipeline.id},
            )
