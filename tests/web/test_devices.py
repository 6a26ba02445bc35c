"""The page in headless Chromium, with a real ESPHome satellite as its engine."""

import pytest

from tests.bridge.client import Serve, utterance
from tests.rig.hass import eventually
from tests.rig.satellite import Satellite
from tests.speech import STORY, say, spoken_file
from tests.web.page import Web, cable, results

COMMAND = "turn on the kitchen light"
RIGHT = ("Command", "turn on the Kitchen Light")
URI = "esphome://127.0.0.1:6053"


@pytest.fixture
def satellite(network, tmp_path):
    with Satellite(network, tmp_path, "hall") as satellite:
        yield satellite


def test_a_device_hears_the_microphone_and_comes_back_from_a_power_cut(
    browser, network, home_file, satellite
):
    with Web(network, "--home", home_file, "--device", URI) as web:
        browser.hear(say(STORY))
        browser.go(web.url)
        browser.click("#talk")
        browser.wait_for("#words")
        satellite.kill()
        assert browser.wait_for("#error").count(URI) == 1
        browser.wait_for("#status", "Press the button")
        browser.click("#talk")
        browser.wait_for("#error", f"{URI}: no connection: Connection refused")

        satellite.start()
        browser.hear(utterance(COMMAND))
        browser.click("#talk")
        (result,) = results(browser)
        assert result[:2] == RIGHT and result[3].endswith("· hall")
        satellite.kill()
        assert browser.wait_for("#error") == f"{URI}: the connection was lost"
    assert satellite.texts("command") == []


def test_a_devices_stored_grammar_is_used_and_never_replaced(
    browser, network, tmp_path, home_file, satellite
):
    def stored():
        return satellite.grammar_partition.exists() and satellite.grammar_partition.read_bytes()

    with Serve(network, tmp_path, "--home", home_file, "--device", URI):
        eventually(lambda: b"Kitchen" in (stored() or b""))
    sentences = tmp_path / "sentences.yaml"
    sentences.write_text("intents: {Feed: {data: [{sentences: [give the dog his dinner]}]}}")
    device = ("--device", f"serial://{satellite.serial_path}")
    with Web(network, "--sentences", sentences, *device) as web:
        browser.go(web.url)
        browser.drop(spoken_file("give the dog his dinner"))
        assert results(browser)[0][:2] == ("Command", "give the dog his dinner")
    satellite.stop()
    satellite.start()
    with Web(network, *device) as web:
        browser.go(web.url)
        browser.wait_for("#about", "its own grammar")
        browser.drop(spoken_file(COMMAND))
        assert results(browser)[0][:2] == RIGHT


def test_a_board_is_used_through_web_serial_until_it_is_unplugged(page, satellite):
    with cable(page, satellite):
        page.click("#plug")
        page.wait_for("#about", "hall")
        assert page.run("serialPort.options.baudRate") == 921_600
        page.hear(utterance(COMMAND))
        page.press(" ")
        (result,) = results(page)
        assert result[:2] == RIGHT and result[3].endswith("· hall")

        page.click("#plug")
        page.wait_for("#about", "This computer")
        assert page.run("serialPort.closed") and page.texts("#error") == [""]

        page.click("#plug")
        page.wait_for("#about", "hall")
        page.run("serialPort.unplug()")
        assert page.wait_for("#error") == "The USB board was unplugged."
    page.wait_for("#about", "This computer")


def test_a_port_with_no_board_on_it_is_reported(page, satellite):
    with cable(page, satellite):
        page.bindings["written"] = lambda data: None
        page.click("#plug")
        assert page.wait_for("#error") == "USB board: the device doesn't answer"
