"""Runs the `oido` command under a cap on memory and processor time, and says what it used."""

import os
import subprocess
import sys
import tempfile
from typing import NamedTuple


class Run(NamedTuple):
    status: int
    lines: list[str]
    """Of both outputs."""
    cpu_s: float
    peak_mb: float


def capped(*arguments, cpu_s=20, memory_mb=1000):
    """With an empty cache of grammars. Past a cap it is killed, or ends in a MemoryError."""
    caps = ["prlimit", f"--cpu={cpu_s}", f"--data={memory_mb << 20}"]
    with (
        tempfile.TemporaryDirectory() as cache,
        subprocess.Popen(
            [*caps, sys.executable, "-m", "oido", *arguments],
            env=os.environ | {"XDG_CACHE_HOME": cache, "OPENBLAS_NUM_THREADS": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as process,
    ):
        lines = process.stdout.read().splitlines()
        _, status, usage = os.wait4(process.pid, 0)
    cpu_s = usage.ru_utime + usage.ru_stime
    return Run(os.waitstatus_to_exitcode(status), lines, cpu_s, usage.ru_maxrss / 1024)
