"""Faults at random moments: python -m tests.reliability.faults [--seed N] [--first N] [FAULT...]

Most strike while "open the garage door" is being heard. After each, nothing may have been done,
and an ordinary command must soon work again. Each function gives the routes to try that by.
"""

import argparse
import random
import secrets
import signal
import socket
import statistics
import tempfile
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import PIPE

import numpy as np
from wyoming.audio import AudioChunk, AudioStart
from wyoming.event import read_event, write_event

from oido.model import Model
from tests.bridge.client import NATIVE, OIDO
from tests.esphome.trial import renamed
from tests.reliability.installation import BRIDGE_PORT, RECOVERY_S, ROUTES, installed
from tests.rig.hass import eventually
from tests.speech import RATE, STORY, say, trimmed

DANGEROUS = "open the garage door"


@contextmanager
def talking_to_the_satellite(house, rng):
    """The button is held, so the turn is still open when the block begins."""
    satellite = house.satellite
    satellite.forget()
    satellite.send("press")
    satellite.play(say(DANGEROUS), paced=True)
    satellite.wait_for("listening")
    time.sleep(rng.uniform(0, 2))
    yield
    satellite.send("release")


def talk_to_a_phone(house, rng, route, strike):
    def before_end():
        time.sleep(rng.uniform(0, 0.5))
        strike()

    assert house.send(route, trimmed(say(DANGEROUS)), before_end) == []


def strike_after(relay, size, strike):
    """An event for when `size` bytes of requests have passed, and `strike` has been called."""
    struck = threading.Event()

    def on_request(data):
        nonlocal size
        size -= len(data)
        if size < 0 and not struck.is_set():
            strike()
            struck.set()

    relay.on_request = on_request
    return struck


def restart_dongle(house):
    house.usb.pull()
    house.dongle.start()
    house.usb.plug_in()


def satellite_killed(house, rng):
    with talking_to_the_satellite(house, rng):
        house.satellite.kill()
        house.satellite.start()
    return ["satellite"]


def satellite_frozen(house, rng):
    process = house.satellite.process
    talk_to_a_phone(house, rng, "lent", lambda: process.send_signal(signal.SIGSTOP))
    process.send_signal(signal.SIGCONT)
    return ["lent", "satellite"]


def dongle_killed(house, rng):
    talk_to_a_phone(house, rng, "bridge", house.dongle.kill)
    restart_dongle(house)
    return ["bridge"]


def bridge_killed(house, rng):
    talk_to_a_phone(house, rng, "bridge", lambda: (house.bridge.kill(), house.bridge.wait()))
    house.start_bridge()
    return ["bridge"]


def home_assistant_killed(house, rng):
    with talking_to_the_satellite(house, rng):
        house.hass.kill()
        house.satellite.wait_for("disconnected")
        house.hass.start()
    return list(ROUTES)


def network_dropped(house, rng):
    if rng.random() < 0.5:
        talk_to_a_phone(house, rng, "lent", house.wifi.drop)
        return ["lent", "satellite"]
    with talking_to_the_satellite(house, rng):
        house.wifi.drop()
        house.satellite.wait_for("disconnected")
        house.satellite.wait_for("connected", RECOVERY_S)
    return ["satellite"]


def usb_pulled(house, rng):
    talk_to_a_phone(house, rng, "bridge", house.usb.pull)
    house.usb.plug_in()
    return ["bridge"]


def serial_garbage(house, rng):
    """A command is sent through it, and may be obeyed or lost."""
    earlier = [b""]

    def distort(data):
        earlier.append(data)
        if rng.random() < 0.8:
            return data
        at = rng.randrange(len(data))
        junk = [rng.randbytes(rng.choice([1, 100, 30_000])), b"", b"\noido>\noido<", *earlier[-9:]]
        return data[:at] + rng.choice(junk) + data[at + rng.choice([0, 1, 50]) :]

    house.usb.distort = distort
    house.command("bridge")
    house.usb.distort = None
    return ["bridge"]


def grammar_write_cut(house, rng):
    """The power fails halfway through a save to flash, and again while the grammar is resent."""
    satellite = house.satellite
    satellite.kill()
    with satellite.grammar_partition.open("r+b") as flash:
        flash.seek(rng.randrange(100_000))
        flash.write(b"\xff" * 100_000)
    struck = strike_after(
        house.wifi, rng.randrange(20_000, 200_000), lambda: satellite.process.kill()
    )
    satellite.start()
    assert struck.wait(RECOVERY_S)
    satellite.kill()
    satellite.start()
    return ["satellite"]


def start_install(house, device, rng, strike):
    """`oido model install` of a model that `device` lacks. It returns once it has been struck."""
    model, path = Model.load(), house.folder / "other.oido"
    path.write_bytes(renamed(model.data, secrets.token_hex(2)))
    relay = house.network.relay(device.port)
    struck = strike_after(relay, rng.randrange(20_000, len(model.data)), lambda: strike(relay))
    command = [*OIDO, "model", "install", path, "--device", f"esphome://127.0.0.1:{relay.port}"]
    house.installer = house.network.start(command, stdout=PIPE, stderr=PIPE, text=True)
    assert struck.wait(RECOVERY_S)
    return path.read_bytes()


def model_write_cut(house, rng):
    """The power or the network fails under `oido model install`, which must finish even so."""
    satellite, power = house.satellite, rng.random() < 0.6
    data = start_install(
        house, satellite, rng, lambda relay: satellite.process.kill() if power else relay.drop()
    )
    if power:
        satellite.kill()
        satellite.start()
    output, errors = house.installer.communicate(timeout=RECOVERY_S)
    assert house.installer.returncode == 0 and "now has" in output, errors
    assert errors.count("the install goes on when the device is back") == 1, errors
    assert satellite.model_partition.read_bytes().startswith(data)
    return ["satellite", "lent"]


def installer_killed(house, rng):
    """Perhaps with the device, as in a power cut. The bridge must give that a model."""
    start_install(house, house.dongle, rng, lambda _: house.installer.kill())
    house.installer.communicate()
    if rng.random() < 0.6:
        house.dongle.kill()
        restart_dongle(house)
    return ["bridge"]


@contextmanager
def another_client(house, behave):
    """`behave` gets a stream to the bridge, in a thread, until one side hangs up."""

    def run():
        with suppress(OSError), connection.makefile("wb") as stream:
            behave(stream)

    with house.network.connect(BRIDGE_PORT) as connection, ThreadPoolExecutor(1) as thread:
        connection.settimeout(RECOVERY_S)
        running = thread.submit(run)
        try:
            yield connection, running
        finally:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        running.result()


def client_never_stops(house, rng):
    """It takes the only device, and talks for ever or falls silent after a whole command."""
    endless = rng.random() < 0.5
    speech = trimmed(say(STORY if endless else DANGEROUS))

    def behave(stream):
        write_event(AudioStart(*NATIVE).event(), stream)
        while True:
            for piece in np.array_split(speech, len(speech) // RATE + 1):
                write_event(AudioChunk(*NATIVE, piece.tobytes()).event(), stream)
                time.sleep(0.1)
            if not endless:
                return

    with another_client(house, behave) as (connection, _), connection.makefile("rb") as replies:
        while (event := read_event(replies)).type not in ("transcript", "error"):
            pass
        assert event.type == "error" or not event.data["text"]
        house.recover("bridge")
    return ["bridge"]


def client_never_reads(house, rng):
    def behave(stream):
        while True:
            stream.write(b'{"type": "describe"}\n')

    with another_client(house, behave) as (_, running):
        time.sleep(rng.random())
        assert house.command("bridge")
        eventually(running.done, RECOVERY_S / 2)
    return ["bridge"]


# How many times each is injected.
PLAN = {
    satellite_killed: 25,
    satellite_frozen: 15,
    dongle_killed: 20,
    bridge_killed: 15,
    home_assistant_killed: 5,
    network_dropped: 25,
    usb_pulled: 20,
    serial_garbage: 25,
    grammar_write_cut: 20,
    model_write_cut: 5,
    installer_killed: 5,
    client_never_stops: 15,
    client_never_reads: 10,
}


def inject(house, fault, rng):
    """The seconds from the end of the fault until commands work again."""
    before, obeyed = len(house.hass.actions), house.obeyed
    routes = fault(house, rng)
    began = time.monotonic()
    for route in routes:
        house.recover(route)
    recovery_s = time.monotonic() - began
    actions = house.hass.actions[before:]
    assert len(actions) == house.obeyed - obeyed, actions
    assert [process.poll() for process in house.processes.values()] == [None] * 4
    house.check_logs()
    return recovery_s


def main():
    names = [fault.__name__ for fault in PLAN]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--first", type=int, default=1, help="go on from the fault of this number")
    parser.add_argument("faults", nargs="*", metavar="FAULT", help=", ".join(names))
    args = parser.parse_args()
    faults = [
        f for f, times in PLAN.items() if f.__name__ in (args.faults or names) for _ in range(times)
    ]
    random.Random(args.seed).shuffle(faults)
    recoveries = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder, installed(Path(folder)) as house:
        for number, fault in enumerate(faults[args.first - 1 :], args.first):
            seconds = inject(house, fault, random.Random(f"{args.seed} {number}"))
            recoveries[fault.__name__].append(seconds)
            print(f"{number} {fault.__name__}: {seconds:.1f} s", flush=True)
    for name, times in sorted(recoveries.items()):
        print(f"| {name} | {len(times)} | {statistics.median(times):.1f} | {max(times):.1f} |")


if __name__ == "__main__":
    main()
