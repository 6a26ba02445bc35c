import json
import tomllib

import yaml
from homeassistant.const import __version__

from custom_components.oido import sensor
from tests.hass.conftest import ROOT

FOLDER = ROOT / "custom_components" / "oido"
MANIFEST = json.loads((FOLDER / "manifest.json").read_text())
STRINGS = json.loads((FOLDER / "translations" / "en.json").read_text())


def test_the_manifest_is_in_the_order_that_hassfest_wants_and_has_the_package_version():
    assert list(MANIFEST) == ["domain", "name", *sorted(list(MANIFEST)[2:])]
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert MANIFEST["version"] == project["version"]


def test_hacs_asks_for_the_release_that_is_tested_here():
    assert json.loads((ROOT / "hacs.json").read_text())["homeassistant"] == __version__


def test_every_sensor_and_state_is_translated():
    for description in (*sensor.SENSORS, sensor.RecognizerSensor.entity_description):
        translated = STRINGS["entity"]["sensor"][description.key]
        assert set(translated.get("state", ())) == set(description.options or ())


def test_every_field_of_an_action_is_translated():
    actions = yaml.safe_load((FOLDER / "services.yaml").read_text())
    assert {name: set(it["fields"]) for name, it in actions.items()} == {
        name: set(it["fields"]) for name, it in STRINGS["services"].items()
    }
