"""Many commands in a row, watching memory: python -m tests.reliability.soak [COUNT]"""

import argparse
import tempfile
import time
from pathlib import Path

from tests.reliability.installation import installed

SAMPLES = 10
# The others get one command for this many.
SATELLITES_SHARE = 5


def holdings(process):
    """Its private memory in kB, open files and threads."""
    folder = Path("/proc", str(process.pid))
    status = dict(line.split(":", 1) for line in (folder / "status").read_text().splitlines())
    files = len(list((folder / "fd").iterdir()))
    return int(status["RssAnon"].split()[0]), files, int(status["Threads"])


def soak(house, commands):
    """Yields the number of commands said to the satellite, and each process's holdings then."""
    before, others = len(house.hass.actions), 0
    for number in range(1, commands + 1):
        routes = ["lent", "bridge"] * (number % SATELLITES_SHARE == 0)
        others += len(routes)
        for route in ("satellite", *routes):
            assert house.command(route), f"command {number} by {route} was lost"
        assert len(house.hass.actions) - before == number + others
        if number % (commands // SAMPLES) == 0:
            yield number, {name: holdings(process) for name, process in house.processes.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=2000)
    with tempfile.TemporaryDirectory() as folder, installed(Path(folder)) as house:
        began = time.monotonic()
        for number, held in soak(house, parser.parse_args().count):
            figures = (f"{name} {kb} kB {f} files {t} threads" for name, (kb, f, t) in held.items())
            print(f"{number} in {time.monotonic() - began:.0f} s:", "; ".join(figures), flush=True)
        house.check_logs()
