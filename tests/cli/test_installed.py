"""The package as users get it: built from what is committed, and run outside the checkout."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from oido.evaluation.manifest import read_rows
from tests.speech import RECORDINGS, ROOT, needs_recordings

UV = Path(sys.executable).with_name("uv")


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    source = f"git+{ROOT.as_uri()}"
    if request.param == "wheel":
        run("git", "clone", "--quiet", ROOT, "source", cwd=folder)
        # This builds the wheel from the source distribution, and so tests that too.
        run(
            UV,
            "build",
            "--quiet",
            "--python",
            sys.executable,
            "--out-dir",
            "dist",
            "source",
            cwd=folder,
        )
        (source,) = folder.glob("dist/*.whl")
    run(UV, "venv", "--quiet", "--python", sys.executable, "environment", cwd=folder)
    run(UV, "pip", "install", "--quiet", "--python", "environment", source, cwd=folder)
    return lambda *arguments: run(folder / "environment/bin/oido", *arguments, cwd=folder)


def test_it_recognises_a_command(installed):
    examples = ROOT / "examples"
    text = installed("transcribe", "--home", examples / "home.yaml", examples / "command.opus")
    assert text == "turn on the Kitchen Light\n"


@pytest.mark.parametrize("command", ["serve", "listen", "web", "eval", "model", "bench"])
def test_every_command_is_whole(installed, command):
    assert installed(command, "--help").startswith(f"usage: oido {command}")


@needs_recordings
def test_it_gets_most_real_coffee_orders_right(installed):
    from hassil import Intents, recognize

    folder = RECORDINGS / "coffee"
    rows, sentences = read_rows(folder / "manifest.tsv"), folder / "sentences.yaml"
    files = [folder / row["file"] for row in rows]
    lines = installed("transcribe", "--live", "--json", "--sentences", sentences, *files)
    intents, right = Intents.from_files([sentences]), 0
    for row, result in zip(rows, map(json.loads, lines.splitlines()), strict=True):
        if result["kind"] == "command":
            slots = recognize(result["text"], intents).entities
            right += {name: slot.value for name, slot in slots.items()} == json.loads(row["slots"])
    assert right / len(rows) >= 0.85
