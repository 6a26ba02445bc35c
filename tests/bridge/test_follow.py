"""`oido serve --hass`, against a real Home Assistant."""

import asyncio
from contextlib import aclosing

import pytest

from oido.bridge.home_assistant import follow, websocket_url
from tests.bridge.client import Serve, hears, run_oido, utterance
from tests.rig.hass import PORT, URL, Hass, eventually
from tests.rig.satellite import Satellite

BEDTIME = {"triggers": [{"trigger": "conversation", "command": "time for bed"}], "actions": []}
LAMP = "light.bedside_lamp"


@pytest.fixture(scope="module")
def hass(network, tmp_path_factory):
    return Hass(network, tmp_path_factory.mktemp("hass"), {"automation": [BEDTIME]})


@pytest.fixture(scope="module")
def satellite(hass, network, tmp_path_factory):
    with Satellite(network, tmp_path_factory.mktemp("satellite"), "loft") as satellite:
        hass.add_integration("esphome", {"host": "127.0.0.1", "port": satellite.port})
        hass.wait_for("assist_satellite.loft_assist_satellite", "idle")
        yield satellite


async def read_home(hass):
    url = websocket_url(f"http://127.0.0.1:{hass.network.forward(PORT)}/")
    async with aclosing(follow(url, hass.token)) as changes:
        return await anext(changes)


def options(folder, token):
    (folder / "token").write_text(f"{token}\n")
    return "--hass", URL, "--hass-token-file", folder / "token"


async def test_the_home_is_read_as_the_agent_sees_it(hass):
    floor = hass.command("config/floor_registry/create", name="Ground", aliases=["downstairs"])
    hass.command("config/area_registry/update", area_id="garden", floor_id=floor["floor_id"])
    hass.command("config/entity_registry/update", entity_id="light.porch_lamp", aliases=["Lantern"])
    home, triggers = await read_home(hass)
    entities = {entity.names: entity for entity in home.entities}
    assert ("Porch Lamp",) not in entities
    assert entities["Lantern",].area == "Garden"
    assert entities["Garage Door",].device_class == "garage"
    assert {area.names: area.floor for area in home.areas}["Garden",] == "Ground"
    assert [floor.names for floor in home.floors] == [("Ground", "downstairs")]
    assert triggers == ("time for bed",)


@pytest.mark.parametrize("change", [{}, {"name": "Delay"}, {"name": None, "area_id": "bedroom"}])
async def test_a_devices_entity_has_the_name_that_the_agent_knows(hass, satellite, change):
    sensor = "sensor.loft_latency"
    exposed = {"assistants": ["conversation"], "entity_ids": [sensor], "should_expose": True}
    hass.command("homeassistant/expose_entity", **exposed)
    hass.command("config/entity_registry/update", entity_id=sensor, **change)
    home, _ = await read_home(hass)
    ((name,),) = (entity.names for entity in home.entities if entity.domain == "sensor")
    debug = hass.command("conversation/agent/homeassistant/debug", sentences=[f"what is {name}"])
    (result,) = debug["results"]
    assert (result["match"], result["slots"]["name"], list(result["targets"])) == (
        True,
        name,
        [sensor],
    )


def test_a_satellites_text_frame_reaches_home_assistant(hass, satellite, network, tmp_path):
    device = ("--device", f"esphome://127.0.0.1:{satellite.port}")
    with Serve(network, tmp_path, *options(tmp_path, hass.token), *device) as bridge:
        hass.add_integration("wyoming", {"host": "127.0.0.1", "port": 10300})
        eventually(lambda: hass.state("stt.oido"))
        pipeline = hass.add_pipeline("Bridge", "stt.oido")
        hass.command("assist_pipeline/pipeline/set_preferred", pipeline_id=pipeline)
        satellite.ask(utterance("turn on the kitchen light"))
        hass.wait_for("light.kitchen_light", "on")
    assert "verdict=passed" in bridge.log and f"satellite={satellite.mac}" in bridge.log


async def test_renames_and_exposure_are_followed_across_a_restart(hass, network, tmp_path):
    async def change(command, **fields):
        before = bridge.log.count("Grammar")
        hass.command(command, **fields)
        await asyncio.to_thread(eventually, lambda: bridge.log.count("Grammar") > before)

    with Serve(network, tmp_path, *options(tmp_path, hass.token)) as bridge:
        assert await hears(bridge, "time for bed")
        assert not await hears(bridge, "turn on the window light")
        await change("config/entity_registry/update", entity_id=LAMP, name="Window Light")
        assert await hears(bridge, "turn on the window light")

        hass.stop()
        assert await hears(bridge, "turn on the window light")
        hass.start()
        hidden = {"assistants": ["conversation"], "entity_ids": [LAMP], "should_expose": False}
        await change("homeassistant/expose_entity", **hidden)
        assert not await hears(bridge, "turn on the window light")
    assert hass.token not in bridge.log
    assert bridge.log.count("trying again") == 1


def test_a_wrong_token_is_one_line(hass, network, tmp_path):
    status, _, errors = run_oido(network, "serve", *options(tmp_path, "SECRET"))
    assert status == 1 and "refuses the token" in errors and errors.count("\n") == 1
    assert "SECRET" not in errors
