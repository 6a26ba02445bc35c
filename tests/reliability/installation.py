"""A real Home Assistant with a satellite, and a bridge that recognises on a second one over USB."""

import re
import time
from contextlib import contextmanager
from itertools import count

from tests.bridge.client import OIDO, utterance
from tests.end_to_end.house import COMMANDS
from tests.rig.hass import URL, Hass, eventually
from tests.rig.network import Network
from tests.rig.satellite import Satellite
from tests.rig.usb import Cable

BRIDGE_PORT = 10300
RECOVERY_S = 180

ROUTES = {"satellite": "Kitchen Light", "lent": "Counter Lamp", "bridge": "Porch Lamp"}
"""The ways in which a command can come, and the light that each works.

It is said to the satellite, or to a phone whose audio goes to that satellite, or to the bridge.
"""


class Installation:
    def __init__(self, network, folder, satellite, dongle, usb):
        self.network, self.folder = network, folder
        self.satellite, self.dongle, self.usb = satellite, dongle, usb
        self.wifi = network.relay(satellite.port)
        self.hass = hass = Hass(network, folder / "hass", {"logger": {"default": "warning"}})
        (folder / "token").write_text(hass.token)
        self.start_bridge()
        hass.add_integration("esphome", {"host": "127.0.0.1", "port": self.wifi.port})
        hass.wait_for("assist_satellite.kitchen_satellite_assist_satellite", "idle")
        hass.add_integration("oido", {})
        hass.add_integration("wyoming", {"host": "127.0.0.1", "port": BRIDGE_PORT})
        eventually(lambda: hass.state("stt.oido") and hass.state(COMMANDS))
        self.pipelines = {
            "lent": hass.add_pipeline("Phone", COMMANDS),
            "bridge": hass.add_pipeline("Bridge", "stt.oido"),
        }
        self.obeyed = 0
        self.installer = None
        self._counts = {route: count() for route in ROUTES}
        for route in ROUTES:
            self.recover(route)
        hass.save()

    def start_bridge(self):
        command = [*OIDO, "serve", "--hass", URL, "--hass-token-file", self.folder / "token"]
        with (self.folder / "bridge.log").open("a") as log:
            self.bridge = self.network.start(
                [*command, "--device", f"serial://{self.usb.path}"], stdout=log, stderr=log
            )
        self.network.wait_for(BRIDGE_PORT, self.bridge)

    @property
    def processes(self):
        return {
            "satellite": self.satellite.process,
            "dongle": self.dongle.process,
            "bridge": self.bridge,
            "Home Assistant": self.hass.process,
        }

    @property
    def logs(self):
        return self.hass.log + (self.folder / "bridge.log").read_text()

    def check_logs(self):
        """Home Assistant logs tracebacks of its own when a link drops. None may pass through us."""
        assert not re.search(r'File "[^"]*/(custom_components|src)/oido/', self.logs), self.logs

    def command(self, route):
        """Whether it was obeyed. It must give one result and its action once, or else neither."""
        number, name = next(self._counts[route]), ROUTES[route]
        state = ("on", "off")[number % 2]
        entity = f"light.{name.lower().replace(' ', '_')}"
        before = len(self.hass.actions)
        samples = utterance(f"turn {state} the {name.lower()}")
        texts = self.tell(samples) if route == "satellite" else self.send(route, samples)
        actions = [action for action in self.hass.actions[before:] if entity in action]
        obeyed = ([f"turn {state} the {name}"], [f"light.turn_{state} {entity}"])
        assert (texts, actions) in (obeyed, ([], [])), (route, texts, actions)
        self.obeyed += len(texts)
        return bool(texts)

    def tell(self, samples):
        """The texts that Home Assistant makes of what is said to the satellite."""
        satellite = self.satellite
        if not satellite.is_connected:
            return []
        satellite.forget()
        # Home Assistant takes the same wake word twice in two seconds for one waking.
        satellite.ask(samples, word=f"okay nabu {time.monotonic()}")
        satellite.wait_for("idle")
        return satellite.texts("stt_end")

    def send(self, route, samples, before_end=None):
        events = self.hass.run_pipeline(self.pipelines[route], samples, before_end=before_end)
        return [events["stt-end"]["stt_output"]["text"]] if "stt-end" in events else []

    def recover(self, route):
        """Repeats a command until it is obeyed."""
        deadline = time.monotonic() + RECOVERY_S
        while not self.command(route):
            assert time.monotonic() < deadline, f"{route} has not recovered:\n{self.logs[-4000:]}"
            time.sleep(0.5)


@contextmanager
def installed(folder):
    with (
        Network() as network,
        Satellite(network, folder / "satellite") as satellite,
        Satellite(network, folder / "dongle", "dongle", 6054) as dongle,
        Cable(dongle) as usb,
    ):
        yield Installation(network, folder, satellite, dongle, usb)
