"""Fuzzes each target until it has had its processor time, over as many sittings as that takes.

Corpora, tallies and any failing inputs are kept in .tools/fuzz. Ctrl+C loses nothing.
"""

import argparse
import json
import os
import re
import signal
import subprocess
import sys
import time
from collections import Counter
from functools import cache
from pathlib import Path

from tests.fuzz import harnesses, seeds
from tests.speech import ROOT

FOLDER = ROOT / ".tools/fuzz"
# The harness of each, or None for its namesake in parsers.py. Its seeds are named after it too.
TARGETS = {
    "phoneme_models": "stored",
    "subword_models": "stored",
    "whistle_models": "stored",
    "grammars": "stored",
    "messages": "link",
    "serial": "link",
    "replies": None,
    "lines": None,
    "frames": None,
    "nemo": None,
    "tnm": None,
    "tlm": None,
    "cact": None,
}


@cache
def _harness(name):
    return harnesses.build_fuzzer(name, FOLDER)


class Sitting:
    def __init__(self, target):
        self.target, self.folder = target, FOLDER / target
        (self.folder / "corpus").mkdir(parents=True, exist_ok=True)
        self._tally = self.folder / "tally.json"
        self.tally = Counter(json.loads(self._tally.read_text()) if self._tally.exists() else {})
        self.failed = False

    def prepare(self):
        inputs = getattr(seeds, self.target)()
        for number, seed in enumerate(inputs):
            (self.folder / "corpus" / f"seed-{number}").write_bytes(seed)
        atheris = [sys.executable, "-m", "tests.fuzz.under_atheris", self.target]
        # Under atheris, and only there, each conversion leaves some 60 KB behind.
        atheris += ["-rss_limit_mb=10000", "-malloc_limit_mb=2048"]
        self._command = [
            *([_harness(TARGETS[self.target])] if TARGETS[self.target] else atheris),
            *(
                "-timeout=86400",
                "-report_slow_units=86400",
                "-print_final_stats=1",
                f"-artifact_prefix={self.folder}/",
            ),
            *(f"-max_len={max(30_000, 2 * max(map(len, inputs)))}", self.folder / "corpus"),
        ]

    def start(self, environment):
        with (self.folder / "log").open("w") as log:
            self._process = subprocess.Popen(
                self._command, env=environment, stdout=log, stderr=log, process_group=0
            )

    def is_over(self, seconds):
        """Asks it to stop once its tally would reach `seconds`."""
        pid = self._process.pid
        ended, status, usage = os.wait4(pid, os.WNOHANG)
        if not ended:
            ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
            if self.tally["cpu_s"] + sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK") >= seconds:
                os.kill(pid, signal.SIGUSR1)
            return False
        log = (self.folder / "log").read_text(errors="replace")
        runs = re.findall(r"number_of_executed_units: (\d+)", log)
        self.tally.update(cpu_s=usage.ru_utime + usage.ru_stime, runs=int(runs[-1]) if runs else 0)
        self._tally.write_text(json.dumps(self.tally))
        self.failed = os.waitstatus_to_exitcode(status) not in (0, -signal.SIGUSR1)
        if self.failed:
            print(f"{self.target} failed: see {self.folder / 'log'}", flush=True)
        return True


def main():
    parser = argparse.ArgumentParser(prog="script/fuzz", description=__doc__)
    parser.add_argument("--seconds", type=float, default=600, help="for each, in all sittings")
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    args = parser.parse_args()
    if unknown := set(args.targets) - set(TARGETS):
        parser.error(f"no such target: {', '.join(unknown)}")
    sittings = [Sitting(target) for target in args.targets or TARGETS]
    running = [each for each in sittings if each.tally["cpu_s"] < args.seconds]
    for sitting in running:
        sitting.prepare()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: setattr(args, "seconds", 0))
    environment = harnesses.environment(FOLDER)
    for sitting in running:
        sitting.start(environment)
    while running := [each for each in running if not each.is_over(args.seconds)]:
        time.sleep(1)
    for each in sittings:
        print(f"| {each.target} | {each.tally['cpu_s']:.0f} | {each.tally['runs']:,} |")
    return any(each.failed for each in sittings)


if __name__ == "__main__":
    sys.exit(main())
