"""Headless Chromium in a private network, driven through the DevTools protocol."""

import base64
import json
import os
import shutil
import subprocess
import threading
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from itertools import count

import soundfile
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.rig.hass import eventually
from tests.speech import RATE

_KEYS = {" ": 32, "Enter": 13, "Escape": 27, "Tab": 9}


def chromium():
    return shutil.which("chromium") or shutil.which("chromium-browser")


class Browser(ExitStack):
    """One tab, whose microphone plays what `hear` was last given."""

    def __init__(self, network, folder):
        super().__init__()
        self.events = []
        self.bindings = {}
        self._microphone = folder / "microphone.wav"
        self._numbers = count(1)
        self._replies = {}
        self._session = {}
        command = [
            chromium(),
            *("--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking"),
            "--hide-scrollbars",
            *("--disable-component-update", "--no-proxy-server", f"--user-data-dir={folder}"),
            *["--no-sandbox"] * (os.geteuid() == 0),
            "--remote-debugging-port=0",
            "--host-resolver-rules=MAP *.example 127.0.0.1",
            "--use-fake-device-for-media-stream",
            f"--use-file-for-fake-audio-capture={self._microphone}%noloop",
        ]
        process = network.start(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.callback(process.wait)
        self.callback(process.terminate)
        active = folder / "DevToolsActivePort"
        port, path = eventually(lambda: active.exists() and active.read_text().split(), 120)
        uri, wire = f"ws://127.0.0.1:{port}{path}", network.connect(int(port))
        self._socket = self.enter_context(connect(uri, sock=wire, max_size=None))
        threading.Thread(target=self._read, daemon=True).start()
        tab = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", **tab, flatten=True)
        for domain in ("Page", "Runtime", "Log"):
            self.call(f"{domain}.enable")

    def call(self, method, **params):
        number = next(self._numbers)
        self._replies[number] = reply = Future()
        message = {"id": number, "method": method, "params": params, **self._session}
        self._socket.send(json.dumps(message))
        answer = reply.result(60)
        assert "error" not in answer, answer
        return answer["result"]

    def run(self, script):
        """The value of a JavaScript expression, or of the promise that it gives."""
        options = {"awaitPromise": True, "returnByValue": True}
        outcome = self.call("Runtime.evaluate", expression=script, **options)
        assert "exceptionDetails" not in outcome, outcome
        return outcome["result"].get("value")

    def go(self, url):
        self.events.clear()
        self.call("Page.navigate", url=url)
        eventually(lambda: self.seen("Page.loadEventFired"))

    def seen(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def texts(self, selector):
        return self.run(f"[...{_all(selector)}].map((each) => each.textContent.trim())")

    def wait_for(self, selector, text=""):
        """The text of the first such element that has some, with `text` in it."""

        def found():
            return next((each for each in self.texts(selector) if each and text in each), None)

        try:
            return eventually(found, 60)
        except AssertionError:
            page = self.run("document.body.innerText")
            raise AssertionError(f"no {text!r} in {selector} of:\n{page}") from None

    def press(self, key):
        fields = {"key": key, "windowsVirtualKeyCode": _KEYS[key]}
        text = {" ": " ", "Enter": "\r"}.get(key, "")
        self.call("Input.dispatchKeyEvent", type="keyDown", text=text, **fields)
        self.call("Input.dispatchKeyEvent", type="keyUp", **fields)

    def click(self, selector):
        for kind in ("mousePressed", "mouseReleased"):
            place = self._middle(selector)
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **place)

    def drop(self, *files):
        data = {"items": [], "files": [str(file) for file in files], "dragOperationsMask": 1}
        for kind in ("dragEnter", "dragOver", "drop"):
            self.call("Input.dispatchDragEvent", type=kind, data=data, **self._middle("h1"))

    def hear(self, samples):
        soundfile.write(self._microphone, samples, RATE)

    def allow_microphone(self, allowed):
        setting = "granted" if allowed else "denied"
        self.call("Browser.setPermission", permission={"name": "microphone"}, setting=setting)

    def screenshot(self):
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])

    def _middle(self, selector):
        box = self.run(f"{_all(selector)}[0].getBoundingClientRect().toJSON()")
        return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}

    def _read(self):
        with suppress(ConnectionClosed):
            for message in map(json.loads, self._socket):
                if "id" in message:
                    self._replies.pop(message["id"]).set_result(message)
                elif message["method"] == "Runtime.bindingCalled":
                    self.bindings[message["params"]["name"]](message["params"]["payload"])
                else:
                    self.events.append(message)


def _all(selector):
    return f"document.querySelectorAll({json.dumps(selector)})"
