from pathlib import Path

from homeassistant.components.assist_satellite import (
    AssistSatelliteEntity,
    AssistSatelliteEntityFeature,
)


async def async_setup_entry(hass, entry, async_add_entities):
    async_add_entities([Intercom()])


class Intercom(AssistSatelliteEntity):
    """An ordinary satellite, whose microphone answers every question with answer.pcm."""

    _attr_name = "Intercom"
    _attr_supported_features = AssistSatelliteEntityFeature.START_CONVERSATION
    async_get_configuration = async_set_configuration = None

    def on_pipeline_event(self, event):
        pass

    async def async_start_conversation(self, start_announcement):
        async def microphone():
            answer = Path(self.hass.config.path("answer.pcm"))
            yield await self.hass.async_add_executor_job(answer.read_bytes)

        await self.async_accept_pipeline_from_satellite(microphone())
