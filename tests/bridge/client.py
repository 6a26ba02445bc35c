"""A Wyoming client for the tests, and a bridge process for it to talk to."""

import asyncio
import io
import subprocess
import sys

import numpy as np
import soundfile
import soxr
from wyoming.asr import Transcribe
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncTcpClient

from tests.speech import RATE, quiet, say

OIDO = [sys.executable, "-m", "oido"]
NATIVE = (RATE, 2, 1)
HOME = """\
areas: [{name: Kitchen}, {name: Bedroom}]
entities:
  - {name: Kitchen Light, domain: light, area: Kitchen}
  - {name: Bedside Lamp, domain: light, area: Bedroom}
  - {name: Garage Door, domain: cover, device_class: garage}
"""


def utterance(text):
    """With enough quiet after it for the engine to end the turn."""
    return np.concatenate([quiet(0.3), say(text), quiet(1.5)])


def encode(samples, rate, width, channels):
    sound = soxr.resample(samples / 32768, RATE, rate)
    raw = io.BytesIO()
    subtype = {1: "PCM_U8", 2: "PCM_16", 3: "PCM_24", 4: "PCM_32"}[width]
    soundfile.write(raw, np.tile(sound[:, None], channels), rate, subtype, format="RAW")
    return raw.getvalue()


class Client(AsyncTcpClient):
    def __init__(self, port):
        super().__init__("127.0.0.1", port)

    async def send(self, *messages):
        for message in messages:
            await self.write_event(message.event())

    async def send_audio(self, audio, audio_format=NATIVE, size=3200):
        data = bytes(audio)
        for start in range(0, len(data), size):
            await self.send(AudioChunk(*audio_format, data[start : start + size]))

    async def begin(self, audio=b"", audio_format=NATIVE, size=3200):
        await self.send(Transcribe(language="en"), AudioStart(*audio_format))
        await self.send_audio(audio, audio_format, size)

    async def until(self, *kinds):
        """The events up to the first of one of these types."""
        events = []
        async with asyncio.timeout(60):
            while not events or events[-1].type not in kinds:
                events.append(await self.read_event())
                assert events[-1], f"the bridge hung up after {events[:-1]}"
        return events

    async def answer(self):
        """The transcript, or the error after "error: "."""
        event = (await self.until("transcript", "error"))[-1]
        return ("error: " if event.type == "error" else "") + event.data["text"]


async def transcribe(port, audio, audio_format=NATIVE, size=3200):
    async with Client(port) as client:
        await client.begin(audio, audio_format, size)
        await client.send(AudioStop())
        return await client.answer()


async def hears(bridge, sentence):
    return (await transcribe(bridge.port, utterance(sentence))).lower() == sentence


class Serve:
    """`oido serve` in a private network. `port` leads to it from the test."""

    def __init__(self, network, folder, *options, port=10300):
        self._log = folder / f"serve-{port}.log"
        with self._log.open("w") as log:
            command = [*OIDO, "serve", "--uri", f"tcp://127.0.0.1:{port}", *options]
            self.process = network.start(command, stdout=log, stderr=log)
        network.wait_for(port, self.process)
        self.port = network.forward(port)

    @property
    def log(self):
        return self._log.read_text()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        assert self.process.wait(20) == 0, self.log
        assert "Traceback" not in self.log, self.log


def run_oido(network, *arguments):
    """Its exit status, standard output and standard error."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    process = network.start([*OIDO, *arguments], **pipes)
    output, errors = process.communicate(timeout=120)
    return process.returncode, output, errors
