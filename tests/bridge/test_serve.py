"""`oido serve` on the embedded engine."""

import asyncio
import signal
import subprocess
import sys
from dataclasses import replace

import pytest
from wyoming.audio import AudioStop
from wyoming.info import Describe, Info

from oido.bridge.grammars import Grammars, Sources
from oido.core.frame import Frame
from oido.core.grammar.result import GrammarError
from oido.core.result import Kind, Reason, Result
from oido.engine import Recognizer
from oido.home import grammar_from_files
from oido.model import Model
from tests.bridge.client import OIDO, Client, Serve, encode, run_oido, transcribe, utterance
from tests.speech import quiet, say

COMMAND = "turn on the kitchen light"
QUESTION = "how long do I boil a duck egg"
BROWSE = """
from zeroconf import ServiceBrowser, Zeroconf
def changed(zeroconf, service_type, name, state_change):
    if state_change.name == "Added":
        info = zeroconf.get_service_info(service_type, name)
        print(*info.parsed_addresses(), info.port, flush=True)
    elif state_change.name == "Removed":
        print("gone", flush=True)
ServiceBrowser(Zeroconf(), "_wyoming._tcp.local.", [changed]).join()
"""


@pytest.fixture(scope="module")
def bridge(network, tmp_path_factory, home_file):
    with Serve(network, tmp_path_factory.mktemp("bridge"), "--home", home_file) as bridge:
        yield bridge


@pytest.fixture(scope="module")
def dictation(network, tmp_path_factory):
    options = ("--open-vocabulary", "--wait-for-stop", "--log-transcripts")
    with Serve(network, tmp_path_factory.mktemp("bridge"), *options, port=10301) as bridge:
        yield bridge


async def describe(bridge):
    async with Client(bridge.port) as client:
        await client.send(Describe())
        (program,) = Info.from_event(await client.read_event()).asr
        return program


async def test_describe_says_who_ends_the_turn(bridge, dictation):
    program = await describe(bridge)
    assert program.installed and program.supports_transcript_streaming
    assert [(model.name, model.languages) for model in program.models] == [
        (Model.load().name, ["en"])
    ]
    assert not program.prefers_auto_gain_enabled and not program.prefers_noise_reduction_enabled
    assert not program.requires_external_vad
    assert (await describe(dictation)).requires_external_vad


async def test_words_are_streamed_and_the_turn_ends_without_audio_stop(bridge):
    async with Client(bridge.port) as client:
        await client.begin(say(COMMAND))
        partial = (await client.until("transcript-chunk"))[-1]
        await client.send_audio(quiet(1.5))
        assert (await client.answer()).lower() == COMMAND
    assert partial.data["text"].startswith("t")


async def test_audio_that_stops_on_the_last_consonant_is_the_whole_command(bridge):
    assert (await transcribe(bridge.port, say(COMMAND))).lower() == COMMAND


@pytest.mark.parametrize("audio_format", [(48_000, 2, 2), (8_000, 2, 1), (16_000, 4, 1)])
async def test_other_formats_in_chunks_of_an_odd_size(bridge, audio_format):
    audio = encode(utterance(COMMAND), *audio_format)
    assert (await transcribe(bridge.port, audio, audio_format, 4001)).lower() == COMMAND


async def test_clients_at_once_each_get_their_own_text(bridge):
    sentences = [COMMAND, "turn off the bedside lamp"] * 2
    texts = await asyncio.gather(*(transcribe(bridge.port, utterance(s)) for s in sentences))
    assert [text.lower() for text in texts] == sentences


@pytest.mark.parametrize("sentence", [QUESTION, "don't open the garage door"])
async def test_free_text_is_neither_passed_on_nor_logged(bridge, sentence):
    assert await transcribe(bridge.port, utterance(sentence)) == ""
    assert "reason=no_match" in bridge.log.splitlines()[-1]
    assert not any(word in bridge.log.lower() for word in ("garage", "egg", "kitchen"))


@pytest.mark.parametrize("audio", [b"", bytes(100_000), b"\1"], ids=["empty", "zeros", "a byte"])
async def test_no_speech_is_no_text(bridge, audio):
    assert await transcribe(bridge.port, audio) == ""


async def test_open_vocabulary_passes_free_text_across_a_pause(dictation):
    audio = bytes(utterance("good morning")) + bytes(utterance("what time is it"))
    text = await transcribe(dictation.port, audio)
    recognizer = Recognizer(Model.load())
    recognizer.start(None, live=False)
    recognizer.feed(audio)
    assert text == recognizer.finish().text
    assert text.startswith("good morning ")
    assert f"text={text!r}" in dictation.log


async def test_a_text_frame_passes_only_as_a_command_of_the_current_grammar(bridge, home_file):
    current = grammar_from_files(home_file, [], Model.load().units).hash
    result = Result(Kind.COMMAND, "open the Garage Door", Reason.ACCEPTED, grammar_hash=current)
    assert await transcribe(bridge.port, Frame(result).to_audio()) == result.text
    for frame in (
        Frame(replace(result, grammar_hash=current ^ 1)),
        Frame(replace(result, kind=Kind.FREE)),
        Frame(result, handled=True),
    ):
        assert await transcribe(bridge.port, frame.to_audio()) == ""
    assert "damaged" in await transcribe(bridge.port, Frame(result).to_audio()[:400])


async def test_no_grammar_is_current_while_the_home_cannot_be_compiled(model):
    good = Sources(None, {}, ("water the garden",))
    grammars = Grammars(good)
    current = await grammars.get(model.hearing)
    with pytest.raises(GrammarError):
        await grammars.update(Sources(None, {}))
    assert not grammars.by_hash
    await grammars.update(good)
    assert list(grammars.by_hash) == [current.hash]


async def test_a_client_that_leaves_in_the_middle_leaves_nothing_behind(bridge):
    async with Client(bridge.port) as client:
        await client.begin(say("open the garage door"))
        await client.until("transcript-chunk")
    async with Client(bridge.port) as client:
        await client.begin(quiet(1))
        await client.send(AudioStop())
        assert await client.answer() == ""


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "there is no grammar"),
        (["--home", "absent.yaml"], "absent.yaml"),
        (["--hass", "http://127.0.0.1:8123"], "go together"),
        (["--open-vocabulary", "--uri", "udp://127.0.0.1:1"], "tcp://HOST:PORT"),
        (["--open-vocabulary", "--uri", "tcp://127.0.0.1:0", "--zeroconf"], "--zeroconf needs"),
    ],
)
def test_a_wrong_start_is_one_line(network, options, cause):
    status, _, errors = run_oido(network, "serve", *options)
    assert status == 1 and cause in errors and errors.count("\n") == 1, errors


def test_zeroconf_announces_the_bridge_until_it_is_interrupted(network):
    assert network.start(["ip", "address", "add", "192.0.2.1/32", "dev", "lo"]).wait() == 0
    options = ("--open-vocabulary", "--zeroconf", "--uri", "tcp://0.0.0.0:10302")
    process = network.start([*OIDO, "serve", *options], stderr=subprocess.PIPE, text=True)
    assert "Listening" in process.stderr.readline()
    browser = network.start([sys.executable, "-c", BROWSE], stdout=subprocess.PIPE, text=True)
    assert browser.stdout.readline() == "192.0.2.1 10302\n"
    process.send_signal(signal.SIGINT)
    assert browser.stdout.readline() == "gone\n"
    assert (process.wait(), process.stderr.read()) == (0, "")
