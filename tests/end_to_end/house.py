"""A real Home Assistant with two real satellites, set up as a user would set them up."""

from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count

from tests.bridge.client import utterance
from tests.rig.hass import Hass, eventually
from tests.rig.network import Network
from tests.rig.satellite import Satellite

GRAMMAR = "sensor.oido_grammar"
COMMANDS = "stt.oido_commands"
LAST_RESULT = "sensor.oido_last_result"

_BEDTIME = {
    "triggers": {"trigger": "conversation", "command": ["time for bed", "good night"]},
    "actions": {"action": "light.turn_on", "entity_id": "light.bedside_lamp"},
}
_CONFIGURATION = {"automation": [_BEDTIME], "recorder": {"commit_interval": 0}}

# Home Assistant takes the same wake word twice in two seconds for one waking of two satellites.
_wake_words = (f"okay nabu {number}" for number in count())


@dataclass
class House:
    hass: Hass
    kitchen: Satellite
    bedroom: Satellite
    from_kitchen: bytearray
    """All that the kitchen's satellite has sent to Home Assistant."""

    def begin(self, satellite, sentence, paced=False):
        satellite.events.clear()
        satellite.ask(utterance(sentence), paced, word=next(_wake_words))

    def tell(self, satellite, sentence):
        """Wakes `satellite`, says `sentence` and waits until it has finished replying."""
        self.begin(satellite, sentence)
        satellite.wait_for("idle")

    def lit(self):
        states = self.hass.get("/api/states")
        return {
            state["entity_id"].removeprefix("light.")
            for state in states
            if state["entity_id"].startswith("light.") and state["state"] == "on"
        }

    def grammar_hash(self):
        """That of the grammar which every device that is online has, if they have the newest."""
        grammar = self.hass.entity(GRAMMAR)
        return grammar.get("state") == "ready" and grammar["attributes"]["hash"]

    @contextmanager
    def renamed(self, entity_id, name):
        def rename(name):
            before = self.grammar_hash()
            self.hass.command("config/entity_registry/update", entity_id=entity_id, name=name)
            eventually(lambda: self.grammar_hash() not in (before, False))

        rename(name)
        try:
            yield
        finally:
            rename(None)

    def wait_until_ready(self):
        for room in ("kitchen", "bedroom"):
            self.hass.wait_for(f"sensor.{room}_satellite_speech_recognition", "ready", timeout=90)
            self.hass.wait_for(f"assist_satellite.{room}_satellite_assist_satellite", "idle")
        eventually(self.grammar_hash)


@contextmanager
def open_house(folder, environment="hass"):
    with (
        Network() as network,
        Satellite(network, folder / "kitchen", "kitchen-satellite", 6053) as kitchen,
        Satellite(network, folder / "bedroom", "bedroom-satellite", 6054) as bedroom,
    ):
        hass = Hass(network, folder / "hass", _CONFIGURATION, environment)
        tapped_port, sent = network.tap(kitchen.port)
        entries = {
            hass.add_integration("esphome", {"host": "127.0.0.1", "port": port}): area
            for port, area in ((tapped_port, "kitchen"), (bedroom.port, "bedroom"))
        }
        for room in entries.values():
            hass.wait_for(f"assist_satellite.{room}_satellite_assist_satellite", "idle")
        hass.add_integration("shopping_list", {})
        hass.add_integration("oido", {})
        house = House(hass, kitchen, bedroom, sent)
        house.wait_until_ready()
        for device in hass.command("config/device_registry/list"):
            if area := entries.get(device["primary_config_entry"]):
                hass.command("config/device_registry/update", device_id=device["id"], area_id=area)
        yield house
