"""The Oído devices among the ESPHome ones, and the turns that they recognise."""

import asyncio
from collections.abc import AsyncIterable

from homeassistant.config_entries import ConfigEntry
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.dispatcher import async_dispatcher_send
from homeassistant.helpers.start import async_at_started

from . import private
from .const import CONF_IGNORED, SIGNAL_UPDATED
from .core.hearing import Hearing
from .core.pool import Pool
from .core.verdict import Verdict, judge
from .grammars import Grammars
from .private import Audience, Node
from .station import Answers, Station, expected_answers
from .turn import Turn

OidoConfigEntry = ConfigEntry["Hub"]

BUSY_WAIT_S = 10.0


class Hub:
    def __init__(self, hass: HomeAssistant, entry: OidoConfigEntry) -> None:
        self.hass = hass
        self.entry = entry
        self.grammars = Grammars(hass, entry, self._grammars_changed)
        self.stations: dict[str, Station] = {}
        """By MAC address."""
        self.answers: dict[str | None, Answers] = {}
        """To the last question that each satellite asked, by its entity id."""
        self.last_turn: Turn | None = None
        self._pool = Pool(wait_s=BUSY_WAIT_S)
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._needs: object = None

    @property
    def nodes(self) -> dict[str, Node]:
        """Those that are ours, and those that may turn out to be once ESPHome has loaded them."""
        return {
            node.mac: node
            for node in private.async_get_nodes(self.hass)
            if node.mac not in self.entry.data[CONF_IGNORED] and (node.action or not node.loaded)
        }

    @property
    def hearings(self) -> set[Hearing]:
        """Of the models that the devices have, or last had."""
        return {it.hearing for it in self.stations.values() if it.hearing.languages}

    @callback
    def async_start(self) -> None:
        self.entry.async_on_unload(private.async_track_nodes(self.hass, self.async_refresh))
        self.entry.async_on_unload(async_at_started(self.hass, self.grammars.async_start))

    @callback
    def async_refresh(self) -> None:
        """Catches up with ESPHome's devices and the entry's settings."""
        nodes = self.nodes
        for mac, station in list(self.stations.items()):
            if nodes.get(mac) != station.node:
                self._pool.remove(self.stations.pop(mac))
                self._tasks.pop(mac).cancel()
            else:
                station.name = station.node.name
                station.async_check()
        for mac, node in nodes.items():
            if node.action and mac not in self.stations:
                self.stations[mac] = station = Station(self.hass, node, self.grammars, self._update)
                self._tasks[mac] = self.entry.async_create_background_task(
                    self.hass, station.async_run(), f"oido {node.name}", eager_start=False
                )
        self._needs = None
        self._update()

    async def async_hear(
        self,
        stream: AsyncIterable[bytes],
        audience: Audience,
        *,
        language: str | None,
        open_vocabulary: bool,
        live: bool = True,
    ) -> Turn:
        """A text frame or real audio, and what `audience` may be told. Raises OidoError."""
        answers = self.answers.get(audience.satellite_id, ()) if audience.asked else ()
        wants_free_text = open_vocabulary or audience.asked or audience.continues
        takes_free_text = wants_free_text and not audience.built_in_agent
        token = expected_answers.set(answers)
        try:
            heard = await self._pool.hear(
                stream,
                live=live,
                whole=not live,
                language=language,
                commands=not (open_vocabulary and takes_free_text),
            )
        finally:
            expected_answers.reset(token)
        current = self.grammars.current
        grammars = current.values()
        verdict = judge(
            heard,
            open_vocabulary=takes_free_text,
            grammar_hashes=[grammar.hash for grammar in grammars],
            foreign_hashes=[current[it].hash for it in current if not it.hears(language)],
            local_phrases=[phrase for grammar in grammars for phrase in grammar.local_phrases],
        )
        speaker = self.stations.get(heard.frame.mac) if heard.frame else None
        if speaker and verdict is not Verdict.PASSED:
            speaker.async_check()
        device = speaker or heard.engine
        return Turn.of(heard, verdict, device.name if device else None)

    @callback
    def _grammars_changed(self) -> None:
        for station in self.stations.values():
            station.async_check()
        self._update()

    @callback
    def _update(self) -> None:
        infos = [station.info for station in self.stations.values() if station.info]
        needs = self.hearings, {phrase for info in infos for phrase in info.phrases}
        if needs != self._needs:
            self._needs = needs
            self.grammars.async_want(*needs)
        for station in self.stations.values():
            if station.lendable:
                self._pool.add(station)
            else:
                self._pool.remove(station)
        async_dispatcher_send(self.hass, SIGNAL_UPDATED)
