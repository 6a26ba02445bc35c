"""Home Assistant with a Spanish satellite, and with Whistle on another device."""

import numpy as np

from tests.convert.clips import clip
from tests.convert.tiny import STREAMING, tiny_model
from tests.rig.hass import Hass, eventually
from tests.rig.network import Network
from tests.rig.satellite import Satellite
from tests.speech import quiet
from tests.whistle.models import GERMAN, trained_model

OPEN_VOCABULARY = "stt.oido_open_vocabulary"


def test_spanish_commands_and_whistles_dictation(tmp_path):
    for name, model in {"salon": tiny_model(STREAMING, "es"), "attic": trained_model()}.items():
        (tmp_path / f"{name}.oido").write_bytes(model.data)
    with (
        Network() as network,
        Satellite(network, tmp_path, "salon", 6053, tmp_path / "salon.oido") as salon,
        Satellite(network, tmp_path, "attic", 6054, tmp_path / "attic.oido"),
    ):
        hass = Hass(network, tmp_path / "hass")
        hass.command(
            "config/entity_registry/update", entity_id="cover.garage_door", name="Puerta del garaje"
        )
        hass.call("cover.close_cover", entity_id="cover.garage_door")
        for name, port in {"salon": 6053, "attic": 6054}.items():
            hass.add_integration("esphome", {"host": "127.0.0.1", "port": port})
            hass.wait_for(f"assist_satellite.{name}_assist_satellite", "idle")
        hass.add_integration("oido", {})
        for name in ("salon", "attic"):
            hass.wait_for(f"sensor.{name}_speech_recognition", "ready", timeout=90)

        def tell(sentence):
            salon.events.clear()
            salon.ask(np.concatenate([clip(sentence), quiet(2)]), word=sentence)
            salon.wait_for("idle")

        tell("no abras la puerta del garaje")
        assert hass.state("sensor.oido_last_result") == "no_match"
        assert hass.state("cover.garage_door") == "closed"
        tell("abre la puerta del garaje")
        eventually(lambda: hass.state("cover.garage_door") == "open")

        german = hass.add_pipeline("Deutsch", OPEN_VOCABULARY, "conversation.waiter", "de")
        events = hass.run_pipeline(german, clip("turn on the kitchen light"))
        assert events["stt-end"]["stt_output"]["text"] == GERMAN

        built_in = hass.add_pipeline("Built in", OPEN_VOCABULARY)
        assert "stt-end" not in hass.run_pipeline(built_in, clip("turn on the kitchen light"))
        assert hass.state("light.kitchen_light") != "on"
