"""A real Home Assistant in a private network, onboarded, with the integration copied in alone."""

import http.client
import json
import os
import shutil
import time
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from urllib.parse import urlencode

import yaml
from websockets.sync.client import connect

ROOT = Path(__file__).parent.parent.parent
TOOLS = ROOT / ".tools"
PORT = 8123
URL = f"http://127.0.0.1:{PORT}"
USER = {"name": "Ana", "username": "ana", "password": "only-for-tests"}

# Each is exposed to Assist, in the area given.
LIGHTS = {
    "Kitchen Light": "Kitchen",
    "Counter Lamp": "Kitchen",
    "Bedside Lamp": "Bedroom",
    "Porch Lamp": "Garden",
}


def eventually(probe, timeout=30):
    """The first true value that `probe` gives."""
    deadline = time.monotonic() + timeout
    while not (value := probe()):
        assert time.monotonic() < deadline, f"still {value!r} after {timeout} s"
        time.sleep(0.05)
    return value


def _configuration(folder):
    lights = [{"name": name, "unique_id": name, "turn_on": [], "turn_off": []} for name in LIGHTS]
    garage = {
        "name": "Garage Door",
        "unique_id": "garage",
        "device_class": "garage",
        "open_cover": [],
        "close_cover": [],
    }
    return {
        "homeassistant": {"internal_url": URL, "media_dirs": {"local": str(folder)}},
        "logger": {"default": "warning", "logs": {"custom_components.oido": "debug"}},
        "assist_pipeline": {},
        "assist_satellite": {},
        "house": {},
        "template": [{"light": lights, "cover": [garage]}],
    }


class Hass:
    """Starts Home Assistant on `PORT` of `network`, with `LIGHTS` and a garage door.

    It also has the voice `tts.voice` and the agent `conversation.waiter`. `configuration` adds to
    its configuration.yaml. `environment` is the folder of .tools that has the release to run.
    """

    def __init__(self, network, folder, configuration=None, environment="hass"):
        self.network = network
        self.folder = folder
        self.token = None
        self._python = TOOLS / environment / "bin" / "python"
        for source in (ROOT / "custom_components" / "oido", Path(__file__).parent / "house"):
            target = folder / "custom_components" / source.name
            shutil.copytree(source, target, ignore=shutil.ignore_patterns("__pycache__"))
        settings = _configuration(folder) | (configuration or {})
        (folder / "configuration.yaml").write_text(yaml.safe_dump(settings))
        self.start()
        self._furnish()

    def start(self):
        command = [self._python, "-I", "-m", "homeassistant", "--skip-pip"]
        with (self.folder / "output.log").open("a") as log:
            self.process = self.network.start(
                [*command, "--config", self.folder],
                env=os.environ | {"PATH": f"{os.environ['PATH']}:{TOOLS}/ffmpeg/bin"},
                stdout=log,
                stderr=log,
            )
        self.network.wait_for(PORT, self.process)
        if self.token is None:
            self._onboard()
        eventually(lambda: self._fetch("GET", "/api/config")[1].count(b'"RUNNING"'), timeout=120)

    def stop(self):
        self.process.terminate()
        self.process.wait(60)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def save(self):
        """Writes the settings that it would otherwise write in a while."""
        self.call("homeassistant.save_persistent_states")
        self.post("/api/events/homeassistant_final_write")

    @property
    def actions(self):
        """Those on lights and covers, across restarts, as "light.turn_on light.porch_lamp"."""
        return (self.folder / "actions").read_text().splitlines()

    @property
    def log(self):
        return (self.folder / "output.log").read_text()

    def get(self, path):
        return self._json("GET", path)

    def post(self, path, **body):
        return self._json("POST", path, json.dumps(body))

    def call(self, action, **data):
        self.post(f"/api/services/{action.replace('.', '/')}", **data)

    def ask(self, action, **data):
        """Calls an action that gives a response."""
        path = f"/api/services/{action.replace('.', '/')}?return_response"
        return self.post(path, **data)["service_response"]

    def entity(self, entity_id):
        """Its state and attributes, or {} if there is no such entity."""
        status, body = self._fetch("GET", f"/api/states/{entity_id}")
        return json.loads(body) if status == 200 else {}

    def state(self, entity_id):
        return self.entity(entity_id).get("state")

    def wait_for(self, entity_id, state, timeout=30):
        eventually(lambda: self.state(entity_id) == state, timeout)

    def command(self, kind, /, **fields):
        """The result of one websocket command."""
        with self._websocket() as websocket:
            return websocket.command(kind, **fields)

    def add_integration(self, domain, *forms):
        """Fills in the config flow's forms, and gives the id of the new entry."""
        step = self.post("/api/config/config_entries/flow", handler=domain)
        for form in forms:
            step = self.post(f"/api/config/config_entries/flow/{step['flow_id']}", **form)
        assert step["type"] == "create_entry", step
        return step["result"]["entry_id"]

    def add_pipeline(self, name, stt_engine, agent="conversation.home_assistant", language="en"):
        return self.command(
            "assist_pipeline/pipeline/create",
            name=name,
            language=language,
            conversation_engine=agent,
            conversation_language=language,
            stt_engine=stt_engine,
            stt_language=language,
            tts_engine="tts.voice",
            tts_language="en",
            tts_voice=None,
            wake_word_entity=None,
            wake_word_id=None,
        )["id"]

    def run_pipeline(self, pipeline, samples, end_stage="intent", before_end=None):
        """Streams 16 kHz `samples` as the phone app would, and gives each event's data by type.

        `before_end` is called when they have been sent, and the stream is still open.
        """
        with self._websocket() as websocket:
            websocket.command(
                "assist_pipeline/run",
                pipeline=pipeline,
                start_stage="stt",
                end_stage=end_stage,
                input={"sample_rate": 16_000},
            )
            events = {}
            while "run-end" not in events:
                event = websocket.receive()["event"]
                events[event["type"]] = (event["data"] or {}) | {"timestamp": event["timestamp"]}
                if event["type"] == "stt-start":
                    handler = bytes([events["run-start"]["runner_data"]["stt_binary_handler_id"]])
                    audio = samples.tobytes()
                    for start in range(0, len(audio), 2048):
                        websocket.send(handler + audio[start : start + 2048])
                    if before_end:
                        before_end()
                    websocket.send(handler)
            return events

    @contextmanager
    def _websocket(self):
        url = f"ws://127.0.0.1:{PORT}/api/websocket"
        with connect(url, sock=self.network.connect(PORT), max_size=None) as connection:
            yield Websocket(connection, self.token)

    def _fetch(self, method, path, body=None, content_type="application/json"):
        headers = {"Content-Type": content_type}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        with closing(http.client.HTTPConnection("127.0.0.1", PORT)) as connection:
            connection.sock = self.network.connect(PORT)
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            return response.status, response.read()

    def _json(self, *request):
        status, body = self._fetch(*request)
        assert status < 300, f"{request[:2]}: {status} {body}"
        return json.loads(body)

    def _onboard(self):
        eventually(lambda: self._fetch("GET", "/api/onboarding")[0] == 200, timeout=120)
        code = self.post("/api/onboarding/users", **USER, client_id=URL, language="en")["auth_code"]
        form = urlencode({"grant_type": "authorization_code", "code": code, "client_id": URL})
        tokens = self._json("POST", "/auth/token", form, "application/x-www-form-urlencoded")
        self.token = tokens["access_token"]
        self.token = self.command("auth/long_lived_access_token", client_name="tests", lifespan=1)

    def _furnish(self):
        for area in set(LIGHTS.values()) - {
            area["name"] for area in self.command("config/area_registry/list")
        }:
            self.command("config/area_registry/create", name=area)
        for name, area in LIGHTS.items():
            entity_id = f"light.{name.lower().replace(' ', '_')}"
            self.command("config/entity_registry/update", entity_id=entity_id, area_id=area.lower())


class Websocket:
    def __init__(self, connection, token):
        self._connection = connection
        self.send = connection.send
        self._ids = count(1)
        self.receive()
        self.send(json.dumps({"type": "auth", "access_token": token}))
        assert self.receive()["type"] == "auth_ok"

    def receive(self):
        return json.loads(self._connection.recv(timeout=60))

    def command(self, kind, /, **fields):
        self.send(json.dumps({"id": next(self._ids), "type": kind, **fields}))
        reply = self.receive()
        assert reply["success"], reply
        return reply["result"]
