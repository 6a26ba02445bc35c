"""The two speech-to-text engines. Each takes a satellite's text frame or real audio."""

from collections.abc import AsyncIterable

from homeassistant.components import stt
from homeassistant.core import HomeAssistant
from homeassistant.helpers.dispatcher import async_dispatcher_send
from homeassistant.helpers.entity_platform import AddConfigEntryEntitiesCallback

from . import private
from .const import COMMANDS, LOGGER, OPEN_VOCABULARY, SIGNAL_TURN
from .core.errors import OidoError
from .entity import HubEntity
from .hub import OidoConfigEntry
from .station import Status
from .turn import ERROR, Turn

PARALLEL_UPDATES = 0


async def async_setup_entry(
    hass: HomeAssistant, entry: OidoConfigEntry, async_add_entities: AddConfigEntryEntitiesCallback
) -> None:
    async_add_entities(SpeechToText(entry.runtime_data, key) for key in (COMMANDS, OPEN_VOCABULARY))


class SpeechToText(HubEntity, stt.SpeechToTextEntity):
    @property
    def available(self) -> bool:
        statuses = {station.status for station in self._hub.stations.values()}
        return bool(statuses & {Status.READY, Status.UPDATING})

    @property
    def supported_languages(self) -> list[str]:
        hearings = self._hub.hearings
        if self.translation_key == COMMANDS:
            languages = {it.language for it in hearings if it.takes_commands}
        else:
            languages = {language for it in hearings for language in it.languages}
        # Until a device has answered, as those of the bundled model.
        return sorted(languages) if hearings else ["en"]

    @property
    def supported_formats(self) -> list[stt.AudioFormats]:
        return [stt.AudioFormats.WAV]

    @property
    def supported_codecs(self) -> list[stt.AudioCodecs]:
        return [stt.AudioCodecs.PCM]

    @property
    def supported_bit_rates(self) -> list[stt.AudioBitRates]:
        return [stt.AudioBitRates.BITRATE_16]

    @property
    def supported_sample_rates(self) -> list[stt.AudioSampleRates]:
        return [stt.AudioSampleRates.SAMPLERATE_16000]

    @property
    def supported_channels(self) -> list[stt.AudioChannels]:
        return [stt.AudioChannels.CHANNEL_MONO]

    @property
    def audio_processing(self) -> stt.SpeechAudioProcessing:
        return stt.SpeechAudioProcessing(
            requires_external_vad=False,
            prefers_auto_gain_enabled=False,
            prefers_noise_reduction_enabled=False,
        )

    async def async_process_audio_stream(
        self, metadata: stt.SpeechMetadata, stream: AsyncIterable[bytes]
    ) -> stt.SpeechResult:
        state = stt.SpeechResultState.SUCCESS
        try:
            turn = await self._hub.async_hear(
                stream,
                private.async_get_audience(self.hass),
                language=metadata.language,
                open_vocabulary=self.translation_key == OPEN_VOCABULARY,
            )
        except OidoError as error:
            LOGGER.warning("Speech was not recognised: %s", error)
            turn, state = Turn(ERROR, error=str(error)), stt.SpeechResultState.ERROR
        self._hub.last_turn = turn
        async_dispatcher_send(self.hass, SIGNAL_TURN)
        return stt.SpeechResult(turn.text, state)
