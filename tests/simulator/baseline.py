"""The cycles that a fixed clip takes. To record them again: `python -m tests.simulator.baseline`.

The clip is stored, because a voice synthesised on another processor differs in its last bits.
"""

import json
import subprocess
import sys
from pathlib import Path

from tests.speech import ROOT

BASELINE = Path(__file__).with_name("baseline.json")
# "Turn on the kitchen light", from tests/speech.py.
CLIP = Path(__file__).with_name("command.flac")
FIGURES = ("cycles", "rtf")


def bench(*arguments):
    command = [sys.executable, "-m", "oido", "bench", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def measure():
    done = bench("--chip", "--json", "--home", ROOT / "examples" / "home.yaml", CLIP)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


if __name__ == "__main__":
    report = measure()
    BASELINE.write_text(json.dumps({name: report[name] for name in FIGURES}) + "\n")
    print(BASELINE.read_text(), end="")
