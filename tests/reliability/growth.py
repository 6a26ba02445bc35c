"""Time and memory at the usual size and at ten times that: python -m tests.reliability.growth"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile

from oido.homes import generate_home, home_yaml
from tests.speech import RATE, ROOT, STORY, say

RECORDING = ROOT / "examples/command.opus"
# The peak that wait4() gives would include this process's own.
MEASURED = """
import re, time, oido.cli
assert oido.cli.main() == 0
peak_kb = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
print(f"{time.process_time():.1f} s, {peak_kb / 1000:.0f} MB")
"""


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
                output = subprocess.check_output(
                    [sys.executable, "-c", MEASURED, "transcribe", *arguments(Path(folder), size)],
                    env=os.environ | {"XDG_CACHE_HOME": folder},
                    text=True,
                )
                print(f"{size:,} {what}: {output.splitlines()[-1]}")
