"""`oido serve --hass`, against a real Home Assistant."""

import asyncio

import pytest

from oido.bridge.home_assistant import follow, websocket_url
from tests.bridge.client import Serve, run_oido, transcribe, utterance
from tests.rig.hass import PORT, URL, Hass, eventually

BEDTIME = {"triggers": [{"trigger": "conversation", "command": "time for bed"}], "actions": []}
LAMP = "light.bedside_lamp"


@pytest.fixture(scope="module")
def hass(network, tmp_path_factory):
    return Hass(network, tmp_path_factory.mktemp("hass"), {"automation": [BEDTIME]})


def options(folder, token):
    (folder / "token").write_text(f"{token}\n")
    return "--hass", URL, "--hass-token-file", folder / "token"


async def test_the_home_is_read_as_the_agent_sees_it(hass, network):
    floor = hass.command("config/floor_registry/create", name="Ground", aliases=["downstairs"])
    hass.command("config/area_registry/update", area_id="garden", floor_id=floor["floor_id"])
    hass.command("config/entity_registry/update", entity_id="light.porch_lamp", aliases=["Lantern"])
    changes = follow(websocket_url(f"http://127.0.0.1:{network.forward(PORT)}/"), hass.token)
    home, triggers = await anext(changes)
    await changes.aclose()
    entities = {entity.names: entity for entity in home.entities}
    assert ("Porch Lamp",) not in entities
    assert entities["Lantern",].area == "Garden"
    assert entities["Garage Door",].device_class == "garage"
    assert {area.names: area.floor for area in home.areas}["Garden",] == "Ground"
    assert [floor.names for floor in home.floors] == [("Ground", "downstairs")]
    assert triggers == ("time for bed",)


async def test_renames_and_exposure_are_followed_across_a_restart(hass, network, tmp_path):
    async def hears(sentence):
        return (await transcribe(bridge.port, utterance(sentence))).lower() == sentence

    async def change(command, **fields):
        before = bridge.log.count("Grammar")
        hass.command(command, **fields)
        await asyncio.to_thread(eventually, lambda: bridge.log.count("Grammar") > before)

    with Serve(network, tmp_path, *options(tmp_path, hass.token)) as bridge:
        assert await hears("time for bed")
        assert not await hears("turn on the window light")
        await change("config/entity_registry/update", entity_id=LAMP, name="Window Light")
        assert await hears("turn on the window light")

        hass.stop()
        assert await hears("turn on the window light")
        hass.start()
        hidden = {"assistants": ["conversation"], "entity_ids": [LAMP], "should_expose": False}
        await change("homeassistant/expose_entity", **hidden)
        assert not await hears("turn on the window light")
    assert hass.token not in bridge.log
    assert bridge.log.count("trying again") == 1


def test_a_wrong_token_is_one_line(hass, network, tmp_path):
    status, _, errors = run_oido(network, "serve", *options(tmp_path, "SECRET"))
    assert status == 1 and "refuses the token" in errors and errors.count("\n") == 1
    assert "SECRET" not in errors
