"""The device as an engine: the rules of docs/link.md, one request at a time."""

import asyncio
import os
import select

import numpy as np
import pytest

from oido import links
from oido.core.link import (
    Info,
    LineDecoder,
    Mode,
    Operation,
    Phase,
    Status,
    StatusError,
    Target,
    open_reply,
    pack_line,
    pack_request,
)
from oido.core.pool import Request
from oido.engine import Grammar
from oido.links.address import parse_address
from tests.esphome.assistant import connect, event, status_of
from tests.rig.satellite import Satellite
from tests.speech import quiet, say

COMMAND = "turn on the kitchen light"


async def stream(assistant, turn, pcm):
    """Sends all of `pcm` as fast as the device takes it, and gives the partial texts and result."""
    sent, partials = 0, []
    while True:
        chunk = pcm[sent : sent + assistant.device.info.max_chunk]
        last = sent + len(chunk) == len(pcm)
        reply = await assistant.ask(Operation.AUDIO, turn, sent, last, data=chunk)
        phase, (sent,) = reply.choice(Phase), reply.fields("I")
        if phase is Phase.DONE:
            return partials, reply.result()
        partials.append(reply.string())


async def test_info_describes_the_device(satellite, assistant, model, home_grammar):
    info = await assistant.device.refresh()

    assert (info.name, info.mac, info.problem) == (satellite.name, satellite.mac, "")
    assert (info.model_hash, info.hearing) == (model.hash, model.hearing)
    assert (info.grammar_hash, info.phrases) == (home_grammar.hash, ("ring the dinner bell",))
    assert (info.busy, info.has_microphone, info.sends_frames) == (False, True, True)


async def test_a_clients_audio_gives_the_computers_result_to_it_alone(
    satellite, assistant, model, recognizer, home_grammar
):
    # Longer than the device's buffer, so that it has to hold the client back.
    samples = np.concatenate([quiet(2), say("ring the dinner bell"), quiet(2)])
    await assistant.ask(Operation.START, 7, Mode.RECORDING, home_grammar.hash)
    partials, result = await stream(assistant, 7, samples.tobytes())

    recognizer.start(Grammar(model, home_grammar.data), live=False)
    recognizer.feed(samples)
    assert result == recognizer.finish()
    assert result.text == "ring the dinner bell"
    assert any(partials)
    assert not satellite.texts("phrase") + satellite.texts("speech_start")


async def test_repeated_and_misplaced_audio_is_not_taken(assistant):
    await assistant.ask(Operation.START, 7, Mode.LIVE, 0)
    await assistant.ask(Operation.START, 7, Mode.LIVE, 0)

    for offset, last in ((0, False), (0, False), (4000, True)):
        reply = await assistant.ask(Operation.AUDIO, 7, offset, last, data=bytes(100))
        assert (reply.choice(Phase), reply.fields("I")) == (Phase.WAITING, (100,))


async def test_a_request_that_meets_the_devices_own_turn_is_busy(satellite, assistant):
    satellite.send("press")
    await event(satellite, "turn_start")
    assert await status_of(assistant.ask(Operation.START, 7, Mode.LIVE, 0)) is Status.BUSY

    satellite.send("release")
    await assistant.take()
    assert await status_of(assistant.ask(Operation.START, 7, Mode.LIVE, 0)) is Status.OK


@pytest.mark.parametrize("line", ["wake okay nabu", "mute on"])
async def test_the_wake_word_and_mute_end_a_clients_turn(satellite, assistant, line):
    await assistant.ask(Operation.START, 7, Mode.LIVE, 0)
    satellite.send(line)

    async with asyncio.timeout(2.5):
        while (status := await status_of(assistant.ask(Operation.AUDIO, 7, 0, 0))) is Status.OK:
            pass
    assert status is Status.GONE
    assert await status_of(assistant.ask(Operation.START, 8, Mode.LIVE, 0)) is not Status.OK


async def test_the_microphone_is_lent_only_over_usb_or_with_a_key(network, tmp_path, monkeypatch):
    monkeypatch.setenv("RIG_NO_KEY", "1")
    with Satellite(network, tmp_path) as satellite:
        async with connect(satellite) as assistant:
            with pytest.raises(StatusError, match="give its API an encryption key"):
                await assistant.ask(Operation.START, 7, Mode.MICROPHONE, 0)
            assert await status_of(assistant.ask(Operation.AUDIO, 7, 0, 0)) is Status.GONE
            assert await status_of(assistant.ask(Operation.START, 7, Mode.LIVE, 0)) is Status.OK
            await assistant.ask(Operation.CANCEL, 7)

        async with links.connect(parse_address(f"serial://{satellite.serial_path}")) as link:
            satellite.play(say(COMMAND))
            assert (await link.device.listen(Request(live=True))).heard


async def test_a_client_that_goes_away_frees_the_device(assistant):
    await assistant.ask(Operation.START, 7, Mode.LIVE, 0)
    assert await status_of(assistant.ask(Operation.START, 8, Mode.LIVE, 0)) is Status.BUSY

    async with asyncio.timeout(30):
        while (await assistant.device.refresh()).busy:  # noqa: ASYNC110
            await asyncio.sleep(0.2)
    assert await status_of(assistant.ask(Operation.AUDIO, 7, 0, 0)) is Status.GONE
    assert await status_of(assistant.ask(Operation.START, 8, Mode.LIVE, 0)) is Status.OK


async def test_bad_requests_are_answered_and_change_nothing(assistant, home_grammar):
    await assistant.ask(Operation.START, 7, Mode.LIVE, 0)
    whole = [
        pack_request(Operation.BEGIN, 1, Target.MODEL, 100, 1),
        pack_request(Operation.AUDIO, 1, 7, 0, 1),
        pack_request(Operation.CANCEL, 1, 7),
    ]
    for request in (
        *(each[:size] for each in whole for size in range(len(each))),
        b"\x02\x00\x01\x00",
        b"\x01\x63\x01\x00",
        pack_request(Operation.AUDIO, 1, 7, 0, 0, data=b"odd"),
        pack_request(Operation.START, 1, 8, 9, 0),
        pack_request(Operation.BEGIN, 1, 9, 100, 1),
        pack_request(Operation.BEGIN, 1, Target.GRAMMAR, 2**32 - 1, 1),
    ):
        with pytest.raises(StatusError) as refusal:
            open_reply(await assistant.exchange(request))
        assert refusal.value.status is Status.REFUSED, request

    _, result = await stream(assistant, 7, say(COMMAND).tobytes())
    assert result.heard
    assert await status_of(assistant.ask(Operation.START, 8, Mode.LIVE, 1)) is Status.OTHER_GRAMMAR
    assert (await assistant.device.refresh()).grammar_hash == home_grammar.hash


def test_the_serial_port_finds_its_place_again(satellite):
    def line(sequence):
        return pack_line(pack_request(Operation.INFO, sequence))

    damaged = line(2).replace(b"oido>A", b"oido>B")
    noise = b"ESP-ROM:esp32s3\r\n\xff\x00oido>\n" + b"x" * 30_000
    port = os.open(satellite.serial_path, os.O_RDWR | os.O_NOCTTY)
    with os.fdopen(port, "r+b", buffering=0) as serial:
        for piece in (noise, line(1), damaged, line(3)[:-4], line(4)[1:-1], b"\r", b"\n"):
            serial.write(piece)
        decoder, replies = LineDecoder(), []
        while len(replies) < 2 and select.select([serial], [], [], 30)[0]:
            replies += decoder.feed(serial.read(4096))

    assert [reply[2] for reply in replies] == [1, 4]
    assert Info.read(open_reply(replies[1])).name == satellite.name
