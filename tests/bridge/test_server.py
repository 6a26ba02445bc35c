"""The Wyoming protocol and its limits, in front of a service that reports what it was given."""

import asyncio
import json

import numpy as np
import pytest
from wyoming.audio import AudioChunk, AudioStop
from wyoming.info import Describe, Info
from wyoming.ping import Ping

from oido.bridge import server
from oido.core.errors import OidoError
from tests.bridge.client import NATIVE, Client, encode, transcribe


class Recorder:
    """Its transcript is the number of bytes. A chunk that ends in "end" ends the turn."""

    def describe(self):
        return Info()

    async def transcribe(self, stream, language, on_partial):
        self.audio, self.language = b"", language
        async for chunk in stream:
            self.audio += chunk
            on_partial("so far")
            if chunk.endswith(b"end"):
                break
        return str(len(self.audio))


@pytest.fixture
def service():
    return Recorder()


@pytest.fixture
async def port(service):
    async with server.listening(service, "127.0.0.1", 0, max_clients=2) as (_, port):
        yield port


async def test_a_turn_is_a_stream_of_transcript_events(port):
    async with Client(port) as client:
        await client.begin(b"abcd")
        await client.send(Ping("hello"), AudioStop())
        events = await client.until("transcript-stop")
    assert [(event.type, event.data.get("text")) for event in events] == [
        ("transcript-start", None),
        ("transcript-chunk", "so far"),
        ("pong", "hello"),
        ("transcript", "4"),
        ("transcript-stop", None),
    ]


async def test_each_turn_on_a_connection_gets_one_answer(port):
    async with Client(port) as client:
        await client.begin(b"the end")
        await client.send_audio(b"audio after the turn has ended")
        await client.send(AudioStop())
        await client.send_audio(b"no audio-start")
        await client.send(AudioStop())
        await client.begin(b"given up")
        await client.begin(b"end")
        await client.begin()
        await client.send(AudioStop())
        answers = [await client.answer() for _ in range(5)]
    assert answers == ["7", "14", "error: the client left its turn unfinished", "3", "0"]


@pytest.mark.parametrize(
    "audio_format", [(48_000, 2, 2), (8_000, 2, 1), (16_000, 4, 1), (44_100, 3, 6), (22_050, 1, 1)]
)
async def test_any_format_is_converted_even_when_cut_within_samples(port, service, audio_format):
    tone = 16_000 * np.sin(np.arange(16_000) * 2 * np.pi * 440 / 16_000)
    assert await transcribe(port, encode(tone, *audio_format), audio_format, size=1001) == "32000"
    error = (np.frombuffer(service.audio, "<i2") - tone)[200:-200]
    assert np.abs(error).max() < (300 if audio_format[1] == 1 else 20)


@pytest.mark.parametrize(
    "audio_format", [(0, 2, 1), (16_000, 5, 1), (16_000, 2, 0), ("16000", 2, 1), (None, [], 1)]
)
async def test_an_impossible_format_is_refused(port, audio_format):
    assert (await transcribe(port, b"abcd", audio_format)).startswith("error: audio must have")


async def test_a_change_of_format_is_refused(port):
    async with Client(port) as client:
        await client.begin(b"abcd")
        await client.send(AudioChunk(8000, 2, 1, b"abcd"))
        assert "format changed" in await client.answer()


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ({"type": "audio-chunk", "payload_length": 1 << 40}, "at most 4 MiB"),
        ({"type": "describe", "data_length": 1 << 40}, "at most 4 MiB"),
        ({"type": "audio-chunk", "data": 5}, "not a Wyoming event"),
        ({"no": "type"}, "not a Wyoming event"),
        ([], "not a Wyoming event"),
    ],
)
async def test_a_bad_message_ends_its_connection_only(port, message, cause):
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    writer.write(json.dumps(message).encode() + b"\n")
    assert cause in (await reader.read()).decode()
    writer.close()
    assert await transcribe(port, b"abcd") == "4"


async def test_clients_past_the_limit_are_told_so(port):
    async with Client(port), Client(port), Client(port) as third:
        assert await third.answer() == "error: the limit of 2 clients is reached"


async def test_a_client_that_never_stops_is_let_go(port, monkeypatch):
    monkeypatch.setattr(server, "IDLE_S", 0.1)
    with pytest.raises(ConnectionError):
        async with Client(port) as client, asyncio.timeout(30):
            await client.begin(b"end")
            while True:
                await client.send(AudioChunk(*NATIVE, b"more"))
                await asyncio.sleep(0.01)


async def test_a_client_that_never_reads_is_let_go(port, monkeypatch):
    monkeypatch.setattr(server, "WRITE_S", 0.1)
    with pytest.raises(ConnectionError):
        async with Client(port) as client, asyncio.timeout(60):
            while True:
                await client.send(Ping("x" * 1000))


async def test_leaving_closes_connections_in_the_middle_of_a_turn(service):
    async with server.listening(service, "127.0.0.1", 0, 2) as (_, port):
        client = Client(port)
        await client.connect()
        await client.begin()
        await client.send(Describe())
        await client.until("info")
    assert await client.read_event() is None
    await client.disconnect()


async def test_a_port_in_use_is_one_line(service, port):
    with pytest.raises(OidoError, match=f"{port}: can't listen there: Address already in use$"):
        async with server.listening(service, "127.0.0.1", port, 2):
            pass
