import pytest
from homeassistant.components import assist_pipeline
from homeassistant.helpers import entity_registry as er

from tests.hass.conftest import (
    COMMANDS,
    OPEN_VOCABULARY,
    WAITER,
    chosen,
    current_issues,
    fix,
    use,
)

pytestmark = pytest.mark.usefixtures("entry")


@pytest.mark.parametrize("agent", ["conversation.home_assistant", WAITER])
async def test_an_assistant_with_the_wrong_engine_is_copied_for_commands_alone(hass, agent):
    await use(hass, "stt.whisper", agent)
    await fix(hass, "wrong_engine")
    assert (chosen(hass).stt_engine, chosen(hass).conversation_engine) == (COMMANDS, agent)
    assert assist_pipeline.async_get_pipeline(hass).stt_engine == "stt.whisper"

    await assist_pipeline.async_update_pipeline(hass, chosen(hass), stt_engine="stt.whisper")
    await fix(hass, "wrong_engine")
    assert chosen(hass).stt_engine == COMMANDS
    assert len(assist_pipeline.async_get_pipelines(hass)) == 2


async def test_the_copy_of_an_assistant_in_another_language_speaks_english(hass):
    await use(hass, "stt.whisper")
    spanish = dict.fromkeys(("language", "conversation_language", "tts_language"), "es")
    await assist_pipeline.async_update_pipeline(
        hass, assist_pipeline.async_get_pipeline(hass), **spanish
    )
    await fix(hass, "wrong_engine")
    assert {getattr(chosen(hass), key) for key in spanish} == {"en"}


async def test_the_wyoming_bridge_is_a_right_engine(hass):
    bridge = er.async_get(hass).async_get_or_create("stt", "wyoming", "1", original_name="Oído")
    await use(hass, bridge.entity_id)
    assert not await current_issues(hass)


async def test_the_open_engine_is_not_for_the_built_in_agent(hass):
    await use(hass, OPEN_VOCABULARY)
    await fix(hass, "free_text_withheld")
    assert assist_pipeline.async_get_pipeline(hass).stt_engine == COMMANDS


async def test_an_assistant_without_a_voice_is_reported(hass):
    pipeline = assist_pipeline.async_get_pipeline(hass)
    await assist_pipeline.async_update_pipeline(hass, pipeline, tts_engine=None, tts_language=None)
    assert (await current_issues(hass)).keys() == {"no_voice"}
