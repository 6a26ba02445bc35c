"""The bridge and the commands that take --device, against real ESPHome satellites."""

import asyncio
import signal
from itertools import count
from subprocess import PIPE

import pytest
from wyoming.audio import AudioStop

from oido.core.device import TooLargeError
from oido.core.link import LinkError, Operation, StatusError, Target
from oido.links import connect
from oido.links.address import parse_address
from oido.model import Model
from tests.bridge.client import OIDO, Client, Serve, hears, run_oido, transcribe, utterance
from tests.convert.tiny import tiny_model
from tests.esphome import assistant
from tests.esphome.trial import renamed
from tests.rig.hass import eventually
from tests.rig.satellite import Satellite
from tests.speech import quiet, say

COMMAND = "turn on the kitchen light"


@pytest.fixture
def first(network, tmp_path):
    with Satellite(network, tmp_path, "first", 6053) as satellite:
        yield satellite


@pytest.fixture
def second(network, tmp_path):
    with Satellite(network, tmp_path, "second", 6054) as satellite:
        yield satellite


def uri(satellite, scheme="esphome"):
    if scheme == "serial":
        return f"serial://{satellite.serial_path}"
    return f"esphome://127.0.0.1:{satellite.port}"


@pytest.mark.parametrize("scheme", ["esphome", "serial"])
async def test_a_device_is_an_engine_and_recovers_from_a_power_cut(
    network, tmp_path, home_file, first, scheme
):
    with Serve(network, tmp_path, "--home", home_file, "--device", uri(first, scheme)) as bridge:
        assert await hears(bridge, COMMAND)
        assert f"engine={uri(first, scheme)}" in bridge.log
        assert await transcribe(bridge.port, utterance("don't open the garage door")) == ""

        async with Client(bridge.port) as client:
            await client.begin(say("open the garage door"))
            await client.until("transcript-chunk")
            first.kill()
            assert (await client.answer()).startswith(f"error: {uri(first, scheme)}: ")
        first.start()
        await asyncio.to_thread(eventually, lambda: bridge.log.count("first is ready") == 2)

        # Two at once are served in turn, and neither gets the command from before the cut.
        sentences = (COMMAND, "turn off the bedside lamp")
        assert await asyncio.gather(*(hears(bridge, each) for each in sentences)) == [True, True]
    assert first.texts("command") == []


async def test_a_turn_moves_to_the_next_device(network, tmp_path, home_file, first, second):
    async def mute_second(muted):
        second.mute(muted)
        async with connect(parse_address(f"esphome://127.0.0.1:{watch_port}")) as link:
            while (await link.device.refresh()).muted != muted:
                pass

    watch_port = network.forward(second.port)
    devices = ("--device", uri(first), "--device", uri(second, "serial"))
    with Serve(network, tmp_path, "--home", home_file, *devices) as bridge:
        await mute_second(True)
        assert await hears(bridge, COMMAND)
        assert f"engine={uri(first)}" in bridge.log.splitlines()[-1]
        async with Client(bridge.port) as client:
            await client.begin(say(COMMAND))
            await client.until("transcript-chunk")
            await mute_second(False)
            await asyncio.to_thread(first.kill)
            await client.send_audio(quiet(0.5))
            await client.send(AudioStop())
            assert (await client.answer()).lower() == COMMAND
        assert f"engine={uri(second, 'serial')}" in bridge.log.splitlines()[-1]


async def test_a_devices_own_phrase_is_no_command_for_home_assistant(
    network, tmp_path, home_file, first
):
    with Serve(network, tmp_path, "--home", home_file, "--device", uri(first)) as bridge:
        assert await transcribe(bridge.port, utterance("ring the dinner bell")) == ""
        assert "verdict=local_phrase" in bridge.log
    assert first.texts("phrase") == []


def cut_an_install(network, satellite, path, scheme="esphome"):
    """`oido model install`, waiting for a satellite whose power has failed during the write."""
    path.write_bytes(renamed(Model.load().data, "new"))
    # A shell's background jobs, and so their children, ignore Ctrl+C.
    oido = ["env", "--default-signal=INT", *OIDO]
    command = [*oido, "model", "install", path, "--device", uri(satellite, scheme)]
    install = network.start(command, stdout=PIPE, stderr=PIPE, text=True)
    start = path.read_bytes()[:200_000]
    eventually(lambda: satellite.model_partition.read_bytes().startswith(start))
    satellite.kill()
    assert "the install goes on when the device is back" in install.stderr.readline()
    return install


@pytest.mark.parametrize("scheme", ["esphome", "serial"])
def test_an_install_goes_on_after_a_power_cut(network, tmp_path, scheme):
    # Over the bundled model, whose end is the new one's, some cuts would leave a whole file.
    old, new = tmp_path / "old.oido", tmp_path / "new.oido"
    old.write_bytes(tiny_model().data)
    with Satellite(network, tmp_path, "first", model=old) as first:
        install = cut_an_install(network, first, new, scheme)
        first.start()

        name = Model.load(new).name
        assert install.communicate(timeout=120) == (f"first now has {name}\n", "")
        assert first.log.count("No usable model: damaged") == 1
        again = run_oido(network, "model", "install", new, "--device", uri(first, scheme))
        assert again == (0, f"first already has {name}\n", "")


def test_an_install_spares_a_device_that_takes_the_address(network, tmp_path, first, model):
    install = cut_an_install(network, first, tmp_path / "new.oido")
    with Satellite(network, tmp_path, "stranger", first.port) as stranger:
        assert "another device, stranger" in install.communicate(timeout=60)[1]
    assert install.returncode == 1
    assert stranger.model_partition.read_bytes().startswith(model.data)


def test_an_install_that_is_stopped_says_that_the_model_is_gone(network, tmp_path, first):
    install = cut_an_install(network, first, tmp_path / "new.oido")
    install.send_signal(signal.SIGINT)
    assert "it has no model until this is run again" in install.communicate(timeout=30)[1]
    assert install.returncode == 130


async def test_the_bridge_replaces_a_lost_model_though_its_write_is_broken_off(
    network, tmp_path, home_file, model
):
    blank = tmp_path / "blank"
    blank.write_bytes(b"\xff" * 4096)
    with Satellite(network, tmp_path, "first", model=blank) as first:
        relay, passed = network.relay(first.port), count()

        def on_request(_):
            if next(passed) == 50:
                asyncio.run(displace_the_write())

        async def displace_the_write():
            """It ends the write but not the connection, as a restart does on a serial line."""
            async with assistant.connect(first) as other:
                await other.ask(Operation.BEGIN, Target.MODEL, 1, 1)

        relay.on_request = on_request
        device = f"esphome://127.0.0.1:{relay.port}"
        with Serve(network, tmp_path, "--home", home_file, "--device", device) as bridge:
            await asyncio.to_thread(eventually, lambda: "first is ready" in bridge.log, 120)
            assert bridge.log.count(f"it has lost its model; installing {model.name}") == 2
            assert await hears(bridge, COMMAND)


async def test_a_bad_or_oversized_grammar_is_refused_with_its_cause(network, first):
    class Junk:
        hash = 1
        data = bytes(64)

    async with connect(parse_address(uri(first, "serial"))) as link:
        device = link.device
        before = device.info.grammar_hash
        device.grammar = Junk
        with pytest.raises(StatusError):
            await device.sync_grammar()
        Junk.data = bytes(device.info.max_grammar + 1)
        with pytest.raises(TooLargeError, match="has room for"):
            await device.sync_grammar()
        assert (await device.refresh()).grammar_hash == before


def test_listen_shows_what_a_devices_microphone_hears(network, first):
    first.play(utterance("good morning"))
    status, output, _ = run_oido(network, "listen", "--once", "--device", uri(first))
    assert (status, output) == (0, "free: good morning\n")


async def test_a_key_for_a_device_without_encryption_is_explained(network, first, monkeypatch):
    monkeypatch.setenv("OIDO_API_KEY", "A" * 43 + "=")
    with pytest.raises(LinkError, match="uses no encryption"):
        async with connect(parse_address(f"esphome://127.0.0.1:{network.forward(first.port)}")):
            pass


@pytest.mark.parametrize(
    ("device", "cause"),
    [
        ("esphome://127.0.0.1:6060", "connect"),
        ("serial://{folder}/absent", "No such file"),
        ("serial://{folder}/file", "not a serial port"),
    ],
)
def test_a_device_that_is_not_there_is_one_line(network, tmp_path, device, cause):
    (tmp_path / "file").touch()
    device = device.format(folder=tmp_path)
    status, _, errors = run_oido(network, "listen", "--device", device)
    assert status == 1 and device in errors and cause in errors and errors.count("\n") == 1, errors
