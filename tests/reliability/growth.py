"""Time and memory at the usual size and at ten times that: python -m tests.reliability.growth"""

import tempfile
from pathlib import Path

import numpy as np
import soundfile

from oido.homes import generate_home, home_yaml
from tests.reliability.usage import capped
from tests.speech import RATE, ROOT, STORY, say

RECORDING = ROOT / "examples/command.opus"


def recording(folder, minutes):
    soundfile.write(folder / "long.flac", np.resize(say(STORY), 60 * minutes * RATE), RATE)
    return [folder / "long.flac"]


def batch(folder, files):
    return [RECORDING] * files


def home(folder, entities):
    (folder / "home.yaml").write_text(home_yaml(generate_home(entities)))
    return ["--home", folder / "home.yaml", RECORDING]


CASES = (("minutes of speech", recording, 2), ("files", batch, 20), ("entities", home, 200))

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for what, arguments, usual in CASES:
            for size in (usual, 10 * usual):
                run = capped("transcribe", *arguments(Path(folder), size), cpu_s=300)
                assert run.status == 0, run
                print(f"{size:,} {what}: {run.cpu_s:.1f} s, {run.peak_mb:.0f} MB")
