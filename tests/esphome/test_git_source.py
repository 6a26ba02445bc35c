"""Builds as a user makes them: from git, where only ESPHome is installed."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from tests.rig.satellite import ROOT, Satellite, copy_components, esphome
from tests.speech import quiet, say

PUBLISHED = ("esphome_component", "firmware", "custom_components/oido/core", "models")


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    repository = tmp_path_factory.mktemp("repository")
    for part in PUBLISHED:
        shutil.copytree(ROOT / part, repository / part)
    shutil.copy(ROOT / ".gitignore", repository)
    git = ["git", "-C", repository, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for command in (["init"], ["add", "."], ["commit", "--message=Release"]):
        subprocess.run([*git, *command], check=True, capture_output=True)
    return f"file://localhost{repository}"


@pytest.fixture(scope="module")
def standalone(network, tmp_path_factory, url):
    folder = tmp_path_factory.mktemp("standalone")
    copy_components(folder)
    config = shutil.copy(Path(__file__).with_name("phrases.yaml"), folder)
    done = esphome("-s", "repository", url, "compile", config)
    assert done.returncode == 0, done.stdout[-8000:]
    (program,) = folder.glob(".esphome/build/standalone/.pioenvs/*/program")
    with Satellite(network, folder, program=program) as satellite:
        yield satellite


@pytest.mark.parametrize(
    ("said", "event", "text"),
    [
        ("open the blinds", "opened", "open the blinds"),
        ("let the sun in", "opened", "let the sun in"),
        ("close the big blinds one hundred percent", "closed", 'close the "big" blinds, 100%'),
        ("don't open the blinds", "rejection", "no_match"),
    ],
)
def test_a_phrase_runs_its_own_actions_alone(standalone, said, event, text):
    standalone.events.clear()
    standalone.ask(np.concatenate([say(said), quiet(1.5)]))

    assert standalone.wait_for(event) == text
    standalone.wait_for("microphone_off")
    outcomes = [name for name, _ in standalone.events if name in ("opened", "closed", "rejection")]
    assert outcomes == [event]


def test_the_documented_file_brings_the_component_with_it(tmp_path, url):
    text = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/boards.md").read_text(), re.DOTALL)[1]
    text = text.replace("https://github.com/oido-project/oido", url)
    (tmp_path / "mine.yaml").write_text(re.sub(r".*wake-word.yaml\n", "", text))
    secrets = f"wifi_ssid: Café\nwifi_password: a long one\napi_key: {'B' * 42}A=\n"
    (tmp_path / "secrets.yaml").write_text(secrets)

    done = esphome("config", "mine.yaml", folder=tmp_path)
    assert done.returncode == 0, done.stdout
    assert re.search(r"model: .*\.esphome/packages/\w+/models/english.oido", done.stdout)
