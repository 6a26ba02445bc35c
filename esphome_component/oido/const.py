"""Names that the component's modules share."""

from pathlib import Path

import esphome.codegen as cg

DOMAIN = "oido"
# ESPHome clones the whole repository for a git source, so the engine, the grammar compiler and the
# bundled model are beside the component there too.
REPOSITORY = Path(__file__).resolve().parents[2]

CONF_GRAMMAR_SAVE_DELAY = "grammar_save_delay"
CONF_GRAMMAR_SPACE = "grammar_space"
CONF_LANGUAGE = "language"
CONF_MODEL_SPACE = "model_space"
CONF_ON_PHRASE = "on_phrase"
CONF_OTA_SLOTS = "ota_slots"
CONF_PHRASES = "phrases"
CONF_PRE_ROLL = "pre_roll"
CONF_RECOGNIZER_ID = "recognizer_id"
CONF_SEND_AUDIO = "send_audio"
CONF_SERIAL = "serial"
CONF_VOICE_ASSISTANT = "voice_assistant"
CONF_WHISTLE = "whistle"

oido_ns = cg.esphome_ns.namespace(DOMAIN)
Listener = oido_ns.class_("Listener", cg.Component)
Recognizer = oido_ns.class_("Recognizer", cg.Component)
