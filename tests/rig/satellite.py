"""A real ESPHome `host` build of a satellite, with a microphone that a test plays samples into.

satellite.yaml lists the events that it reports and the commands that `send` can give it.
With RIG_THREAD_SANITIZER=1 it is built with ThreadSanitizer, and any report fails the test.
"""

import fcntl
import hashlib
import os
import shutil
import subprocess
import threading
from functools import cache
from itertools import count
from pathlib import Path

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
ESPHOME = ROOT / ".tools" / "esphome" / "bin" / "esphome"
SANITIZED = bool(os.environ.get("RIG_THREAD_SANITIZER"))
CACHE = ROOT / ".tools" / ("satellite-sanitized" if SANITIZED else "satellite")

_SOURCES = (
    "esphome_component/oido/*.*",
    "firmware/engine/*/*.[ch]",
    "custom_components/oido/core/grammar/*.py",
    "models/english.oido",
    "tests/rig/satellite.yaml",
    "tests/rig/satellite_components/**/*.*",
)
_PACES = {False: "play", True: "play_paced"}


def esphome(*arguments, folder=None):
    """Runs ESPHome's command line, and returns the finished process with all its output."""
    return subprocess.run(
        [ESPHOME, *arguments],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def copy_components(folder):
    """Puts the components that stand in for a board's hardware in `folder`/components."""
    target = folder / "components"
    shutil.rmtree(target, ignore_errors=True)
    shutil.copytree(HERE / "satellite_components", target)
    (installed,) = ESPHOME.parents[1].glob("lib/*/site-packages/esphome/components/audio")
    for name in ("audio.h", "audio.cpp"):
        (target / "audio" / name).symlink_to(installed / name)


def build():
    """The program, built unless its sources are those of an earlier build."""
    program, output = _try_to_build()
    assert program.exists(), output[-8000:]
    return program


@cache
def _try_to_build():
    digest = hashlib.sha256()
    for path in sorted(path for pattern in _SOURCES for path in ROOT.glob(pattern)):
        digest.update(path.read_bytes())
    program = CACHE / f"satellite-{digest.hexdigest()[:16]}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not program.exists():
            copy_components(CACHE)
            yaml = shutil.copy(HERE / "satellite.yaml", CACHE)
            if SANITIZED:
                yaml = shutil.copy(HERE / "sanitized.yaml", CACHE)
            done = esphome("-s", "repository", ROOT, "compile", yaml)
            if done.returncode != 0:
                return program, done.stdout
            (built,) = CACHE.glob(".esphome/build/satellite/.pioenvs/*/program")
            Path(shutil.copy(built, CACHE / "draft")).replace(program)
    return program, ""


class Satellite:
    """Runs in `network`. `folder` holds its flash, so `stop` and then `start` is a reboot."""

    def __init__(
        self, network, folder, name="kitchen-satellite", port=6053, model=None, program=None
    ):
        self.network = network
        self.folder = Path(folder)
        self.name = name
        self.port = port
        self.program = program or build()
        self.mac = (b"\x02" + hashlib.sha256(name.encode()).digest()[:5]).hex(":")
        self.serial_path = self.folder / f"{name}.serial"
        self.model_partition = self.folder / f"{name}.oido_model"
        self.grammar_partition = self.folder / f"{name}.oido_grammar"
        self.events = []
        """Every (event, text) so far, across reboots. Clear it to forget them."""
        self.log = ""
        self.is_connected = False
        """Whether its voice_assistant has a client."""
        self._waited_for = {}
        self._news = threading.Condition()
        self._sounds = count()
        self.folder.mkdir(parents=True, exist_ok=True)
        if model:
            shutil.copy(model, self.model_partition)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.kill()

    def start(self):
        identity = {"RIG_NAME": self.name, "RIG_MAC": self.mac, "RIG_PORT": str(self.port)}
        sanitizer = {"TSAN_OPTIONS": f"suppressions={HERE / 'sanitizer_suppressions.txt'}"}
        self.process = self.network.start(
            [self.program],
            env={**os.environ, **identity, **sanitizer, "ESPHOME_PREFDIR": str(self.folder)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        self.wait_for("ready")

    def stop(self):
        self.process.terminate()
        self._close()

    def kill(self):
        """A power cut."""
        self.process.kill()
        self._close()

    def send(self, *lines):
        """Lines sent together are carried out in one pass of the device's loop."""
        self.process.stdin.write("".join(f"{line}\n" for line in lines))
        self.process.stdin.flush()

    def wake(self, word="okay nabu"):
        self.send(f"wake {word}")

    def play(self, samples, paced=False):
        """Queues 16 kHz int16 samples. What is left when the microphone stops is dropped."""
        self.send(self._play(samples, _PACES[paced]))

    def ask(self, samples, paced=False, detected_at=0, word="okay nabu"):
        """Wakes the satellite. The first `detected_at` samples have been heard by then."""
        before = self._play(samples[:detected_at], "past")
        self.send(before, f"wake {word}", self._play(samples[detected_at:], _PACES[paced]))

    def mute(self, muted=True):
        self.send("mute on" if muted else "mute off")

    def forget(self):
        """Drops the events so far, and the log unless it may hold a sanitizer's report."""
        with self._news:
            self.events.clear()
            self._waited_for.clear()
            self.log = self.log if SANITIZED else ""

    def texts(self, event):
        """The text of every such event so far."""
        return [text for name, text in self.events if name == event]

    def wait_for(self, event, timeout=30):
        """The text of the first such event that has not been waited for."""

        def first():
            fresh = (each for each in self.events if id(each) not in self._waited_for)
            return next((each for each in fresh if each[0] == event), None)

        with self._news:
            found = self._news.wait_for(first, timeout)
            assert found, f"no {event} within {timeout} s:\n{self.log[-6000:]}"
            self._waited_for[id(found)] = found
            return found[1]

    def wait_for_log(self, text, timeout=30):
        with self._news:
            came = self._news.wait_for(lambda: text in self.log, timeout)
            assert came, f"no {text!r} within {timeout} s:\n{self.log[-6000:]}"

    def _play(self, samples, command):
        path = self.folder / f"{self.name}.{next(self._sounds)}.pcm"
        path.write_bytes(bytes(samples))
        return f"{command} {path}"

    def _read(self):
        for line in self.process.stdout:
            with self._news:
                self.log += line.lstrip("\n")
                if line.startswith("@"):
                    event, _, text = line[1:].rstrip("\n").partition(" ")
                    self.events.append((event, text))
                    if event in ("ready", "connected", "disconnected"):
                        self.is_connected = event == "connected"
                self._news.notify_all()

    def _close(self):
        self.process.wait()
        self._reader.join()
        self.process.stdin.close()
        self.process.stdout.close()
        assert "ThreadSanitizer" not in self.log, self.log[self.log.find("ThreadSanitizer") :]
