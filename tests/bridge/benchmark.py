"""Measures `oido serve` on the embedded engine: python -m tests.bridge.benchmark [STREAMS]

Clients send 10 ms chunks at speaking pace, as Home Assistant does. A turn's delay runs from the
chunk on which the engine decides, to the transcript's arrival. The added time is that, less what
the engine needs for the same chunk when it is called directly.
"""

import asyncio
import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from oido.core.frame import Frame
from oido.core.result import Result
from oido.engine import Grammar, Recognizer
from oido.home import grammar_from_files
from oido.model import Model
from tests.bridge.client import OIDO, Client, utterance

SENTENCES = ("turn on the lights", "set a timer for five minutes", "what time is it")
ENTITIES = 200
CHUNK_S = 0.01
CHUNK_BYTES = 320


@dataclass
class Turn:
    chunks: list[bytes]
    result: Result
    engine_s: float


def rehearse(model, grammar, sentence):
    """The chunks up to the deciding one, and the engine's own time for that one."""
    audio = utterance(sentence).tobytes()
    chunks = [audio[start : start + CHUNK_BYTES] for start in range(0, len(audio), CHUNK_BYTES)]
    recognizer = Recognizer(model)
    recognizer.start(grammar, live=True)
    for count, chunk in enumerate(chunks, 1):
        began = time.thread_time()
        recognizer.feed(chunk)
        if recognizer.done:
            result = recognizer.finish()
            # The microphone goes on after the decision.
            return Turn(chunks, result, time.thread_time() - began), count
    raise AssertionError(f"the turn did not end: {sentence}")


async def play(port, turn, deciding):
    async def send():
        began = time.monotonic()
        for count, chunk in enumerate(turn.chunks, 1):
            await asyncio.sleep(began + count * CHUNK_S - time.monotonic())
            await client.send_audio(chunk)

    async with Client(port) as client:
        await client.begin()
        due = time.monotonic() + deciding * CHUNK_S
        sending = asyncio.create_task(send())
        text = await client.answer()
        delay_s = time.monotonic() - due
        sending.cancel()
    assert text == turn.result.text != "", (text, turn.result)
    return delay_s


async def frame_delay(port, turn):
    audio = Frame(turn.result).to_audio()
    async with Client(port) as client:
        await client.begin()
        await client.until("transcript-start")
        began = time.monotonic()
        await client.send_audio(audio, size=CHUNK_BYTES)
        assert await client.answer() == turn.result.text
        return time.monotonic() - began


def report(what, seconds):
    print(f"{what}: median {1000 * median(seconds):.1f} ms, worst {1000 * max(seconds):.1f} ms")


def cpu_s(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def peak_mb(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6


async def measure(port, process, turns, streams):
    async def stream(number):
        await asyncio.sleep(number * 0.07)
        return [await play(port, *each) for each in turns]

    report("Text frame to transcript", [await frame_delay(port, t) for t, _ in turns * 10])
    report(
        "Added to the engine's time", [await play(port, t, n) - t.engine_s for t, n in turns * 3]
    )
    before = cpu_s(process)
    delays = await asyncio.gather(*map(stream, range(streams)))
    audio_s = sum(deciding for _, deciding in turns) * CHUNK_S
    report(f"Delay with {streams} streams", [delay for each in delays for delay in each])
    print(f"Cores used by {streams} streams: {(cpu_s(process) - before) / audio_s:.2f}")
    print(f"Peak memory: {peak_mb(process):.0f} MB")


def main(streams=20):
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder) / "home.yaml"
        home.write_bytes(
            subprocess.check_output([sys.executable, "-m", "oido.homes", f"{ENTITIES}"])
        )
        model = Model.load()
        grammar = Grammar(model, grammar_from_files(home, [], model.units).data)
        turns = [rehearse(model, grammar, sentence) for sentence in SENTENCES]
        command = [*OIDO, "serve", "--uri", "tcp://127.0.0.1:0", "--home", home]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            try:
                line = next(line for line in process.stderr if "Listening" in line)
                asyncio.run(measure(int(line.rpartition(":")[2]), process, turns, int(streams)))
            finally:
                process.terminate()


if __name__ == "__main__":
    main(*sys.argv[1:])
