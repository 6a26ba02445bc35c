"""Turns the add-on's options into `oido serve`, and tells Home Assistant where it is."""

import json
import os
import socket
from pathlib import Path
from tempfile import mkdtemp
from urllib.request import Request, urlopen

PORT = 10300
SUPERVISOR_TIMEOUT_S = 30

options = json.loads(Path("/data/options.json").read_text())
token = os.environ["SUPERVISOR_TOKEN"]
token_file = Path(mkdtemp()) / "token"
token_file.write_text(token)

command = ["oido", "serve", f"--uri=tcp://0.0.0.0:{PORT}"]
command += ["--hass=http://supervisor/core", f"--hass-token-file={token_file}"]
command += [f"--device={uri}" for uri in options["devices"]]
sentences = Path("/homeassistant/custom_sentences", options.get("language", "en"))
for path in sorted(sentences.rglob("*.yaml")):
    command.append(f"--sentences={path}")
for switch in ("embedded", "open_vocabulary", "log_transcripts"):
    if options[switch]:
        command.append(f"--{switch.replace('_', '-')}")

discovery = {"service": "wyoming", "config": {"uri": f"tcp://{socket.gethostname()}:{PORT}"}}
headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
request = Request("http://supervisor/discovery", json.dumps(discovery).encode(), headers)
urlopen(request, timeout=SUPERVISOR_TIMEOUT_S).close()

os.execvpe("oido", command, os.environ | {"OIDO_API_KEY": options.get("encryption_key", "")})
