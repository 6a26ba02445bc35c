"""An integration for the tests' Home Assistant: a voice, an asking agent, a list of actions."""

import io
import wave
from pathlib import Path

from homeassistant.components import conversation, tts
from homeassistant.core import callback
from homeassistant.helpers import intent
from homeassistant.helpers.config_validation import ensure_list


async def async_setup(hass, config):
    await hass.data["tts"].async_add_entities([Voice()])
    await hass.data["conversation"].async_add_entities([Waiter()])
    actions = await hass.async_add_executor_job(Path(hass.config.path("actions")).open, "a", 1)

    @callback
    def record(event):
        domain, action = event.data["domain"], event.data["service"]
        if domain in ("light", "cover"):
            targets = ensure_list(event.data["service_data"].get("entity_id"))
            print(f"{domain}.{action}", *targets, file=actions)

    hass.bus.async_listen("call_service", record)
    return True


async def async_setup_entry(hass, entry):
    await hass.config_entries.async_forward_entry_setups(entry, ["assist_satellite"])
    return True


class Voice(tts.TextToSpeechEntity):
    """Says everything as the same quarter of a second."""

    _attr_name = "Voice"
    _attr_default_language = "en"
    _attr_supported_languages = ("en", "es", "de")

    async def async_get_tts_audio(self, message, language, options):
        with io.BytesIO() as file:
            with wave.open(file, "wb") as writer:
                writer.setparams((1, 2, 16_000, 0, "NONE", ""))
                writer.writeframes(b"\x00\x10\x00\xf0" * 2000)
            return "wav", file.getvalue()


class Waiter(conversation.ConversationEntity):
    """Answers every other sentence with a question."""

    _attr_name = "Waiter"
    supported_languages = ("en", "es", "de")

    async def _async_handle_message(self, user_input, chat_log):
        asks = getattr(chat_log.content[-2], "content", None) != "Anything else?"
        speech = "Anything else?" if asks else "Very good."
        chat_log.async_add_assistant_content_without_tools(
            conversation.AssistantContent(agent_id=self.entity_id, content=speech)
        )
        response = intent.IntentResponse(language="en")
        response.async_set_speech(speech)
        return conversation.ConversationResult(response, chat_log.conversation_id, asks)
