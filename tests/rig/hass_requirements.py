"""Prints the packages that the installed Home Assistant would fetch at start-up, for our tests."""

import json
from pathlib import Path

import homeassistant
from homeassistant.bootstrap import DEFAULT_INTEGRATIONS

COMPONENTS = Path(homeassistant.__file__).parent / "components"

pending = {"assist_satellite", "esphome", "recorder", "wyoming", *DEFAULT_INTEGRATIONS}
seen = set()
requirements = set()
while pending:
    domain = pending.pop()
    seen.add(domain)
    manifest = json.loads((COMPONENTS / domain / "manifest.json").read_text())
    requirements.update(manifest.get("requirements", ()))
    pending |= {*manifest.get("dependencies", ()), *manifest.get("after_dependencies", ())} - seen
print("\n".join(sorted(requirements)))
