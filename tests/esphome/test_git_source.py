"""Local phrases, built as a user builds them: from git, where only ESPHome is installed."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from tests.rig.satellite import ROOT, Satellite, copy_components, esphome
from tests.speech import quiet, say

PUBLISHED = ("esphome_component", "firmware/engine", "custom_components/oido/core", "models")


@pytest.fixture(scope="module")
def standalone(network, tmp_path_factory):
    folder = tmp_path_factory.mktemp("standalone")
    repository = folder / "repository"
    for part in PUBLISHED:
        shutil.copytree(ROOT / part, repository / part)
    shutil.copy(ROOT / ".gitignore", repository)
    git = ["git", "-C", repository, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for command in (["init"], ["add", "."], ["commit", "--message=Release"]):
        subprocess.run([*git, *command], check=True, capture_output=True)

    copy_components(folder)
    config = shutil.copy(Path(__file__).with_name("phrases.yaml"), folder)
    done = esphome("-s", "repository", f"file://localhost{repository}", "compile", config)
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
