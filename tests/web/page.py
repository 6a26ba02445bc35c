"""`oido web` in a private network, and a cable from a satellite to the browser."""

import json
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

import serial

from tests.bridge.client import OIDO


class Web:
    def __init__(self, network, *options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        self.process = network.start([*OIDO, "web", "--port", "0", *options], **pipes)
        greeting = self.process.stdout.readline()
        assert greeting, self.process.stderr.read()
        self.url = greeting.split()[1]
        self.port = int(self.url.split(":")[-1].strip("/"))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        _, log = self.process.communicate(timeout=20)
        assert self.process.returncode == 0, log
        assert "Traceback" not in log, log


def results(browser, count=1):
    """The newest results' kind, text, reason and facts, once there are that many."""
    browser.wait_for(f"#results li:nth-child({count})")
    browser.wait_for("#status", "Press the button")
    return list(
        zip(*map(browser.texts, (".kind", ".text", ".why", ".facts")), strict=True),
    )


@contextmanager
def cable(browser, satellite):
    """Makes the satellite's serial port the one that the open page gets from Web Serial."""
    unplugged = threading.Event()

    def carry():
        while not unplugged.is_set():
            if data := port.read(port.in_waiting or 1):
                browser.run(f"serialPort.receive({list(data)})")

    with serial.Serial(str(satellite.serial_path), timeout=0.1) as port:
        browser.bindings["written"] = lambda data: port.write(bytes(json.loads(data)))
        browser.call("Runtime.addBinding", name="written")
        browser.run(Path(__file__).with_name("serial_port.js").read_text())
        carrier = threading.Thread(target=carry)
        carrier.start()
        try:
            yield
        finally:
            browser.bindings["written"] = lambda data: None
            unplugged.set()
            carrier.join()
