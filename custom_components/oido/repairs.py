"""The repairs that one click carries out: both change an assistant's speech-to-text engine."""

from typing import Any

from homeassistant.components import assist_pipeline
from homeassistant.components.repairs import ConfirmRepairFlow, RepairsFlow, RepairsFlowResult
from homeassistant.core import HomeAssistant

from .assistants import async_get_engine, async_switch_to_oido
from .const import COMMANDS, DOMAIN


async def async_create_fix_flow(
    hass: HomeAssistant, issue_id: str, data: dict[str, Any]
) -> RepairsFlow:
    return EngineRepair(data.get("mac"), data.get("pipeline"))


class EngineRepair(ConfirmRepairFlow):
    def __init__(self, mac: str | None, pipeline_id: str | None) -> None:
        self._mac = mac
        self._pipeline_id = pipeline_id

    async def async_step_confirm(
        self, user_input: dict[str, str] | None = None
    ) -> RepairsFlowResult:
        hass = self.hass
        if user_input is not None:
            for entry in hass.config_entries.async_loaded_entries(DOMAIN):
                if station := entry.runtime_data.stations.get(self._mac):
                    await async_switch_to_oido(hass, station.node, station.hearing)
            for pipeline in assist_pipeline.async_get_pipelines(hass):
                if pipeline.id == self._pipeline_id:
                    engine = async_get_engine(hass, COMMANDS)
                    await assist_pipeline.async_update_pipeline(hass, pipeline, stt_engine=engine)
        return await super().async_step_confirm(user_input)
