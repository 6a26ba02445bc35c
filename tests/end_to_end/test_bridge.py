"""Home Assistant with `oido serve` as its speech-to-text engine."""

import pytest
import yaml

from tests.bridge.client import Serve
from tests.rig.hass import LIGHTS, Hass, eventually
from tests.rig.network import Network
from tests.speech import say


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """Home Assistant, and a pipeline whose engine is the bridge."""
    folder = tmp_path_factory.mktemp("hass")
    entities = [{"name": name, "domain": "light"} for name in LIGHTS]
    entities.append({"name": "Garage Door", "domain": "cover", "device_class": "garage"})
    home = folder / "home.yaml"
    home.write_text(yaml.safe_dump({"areas": [{"name": "Kitchen"}], "entities": entities}))
    with Network() as network, Serve(network, folder, "--home", home):
        hass = Hass(network, folder)
        hass.add_integration("wyoming", {"host": "127.0.0.1", "port": 10300})
        eventually(lambda: hass.state("stt.oido"))
        hass.call("cover.close_cover", entity_id="cover.garage_door")
        yield hass, hass.add_pipeline("Bridge", "stt.oido")


def test_a_spoken_command_turns_the_light_on(served):
    hass, pipeline = served
    events = hass.run_pipeline(pipeline, say("turn on the porch lamp"))
    assert events["stt-end"]["stt_output"]["text"] == "turn on the Porch Lamp"
    assert hass.state("light.porch_lamp") == "on"


def test_dont_open_the_garage_door_leaves_it_shut(served):
    hass, pipeline = served
    events = hass.run_pipeline(pipeline, say("don't open the garage door"))
    assert events["error"]["code"] == "stt-no-text-recognized"
    assert hass.state("cover.garage_door") == "closed"
