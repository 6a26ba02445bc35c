"""Imported models through the bridge and the command line, here and on real ESPHome builds."""

import asyncio
import struct

import numpy as np
import pytest
from wyoming.asr import Transcribe
from wyoming.audio import AudioStart, AudioStop
from wyoming.info import Describe, Info

from oido.cli import main
from oido.core import device as device_module
from oido.core.device import Device
from oido.core.link import LinkError, Operation
from oido.core.pool import Pool, UnavailableError
from oido.homes import home_yaml
from oido.records import pack, unpack
from tests.bridge.client import NATIVE, Client, Serve, run_oido
from tests.convert.clips import clip, clip_file
from tests.convert.tiny import CTC, TRANSDUCER, tiny_model
from tests.esphome.trial import altered
from tests.grammar.homes import CASA
from tests.rig.satellite import Satellite
from tests.speech import quiet
from tests.whistle.models import GERMAN, spoken, trained_model

KITCHEN = "enciende la luz de la cocina"
DENIAL = "no abras la puerta del garaje"
SIOBHAN = "entities: [{name: Siobhán, domain: person}]"
APPENDED = b"en\0" + struct.pack("<I", 6_000_000)


@pytest.fixture
def saved(tmp_path):
    def save(name, contents):
        (tmp_path / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return str(tmp_path / name)

    return save


@pytest.fixture
def spanish(saved):
    return saved("spanish.oido", tiny_model(CTC, "es").data)


@pytest.fixture
def whistle(saved):
    return saved("whistle.oido", trained_model().data)


async def hear(bridge, samples, language):
    async with Client(bridge.port) as client:
        await client.send(Transcribe(language=language), AudioStart(*NATIVE))
        await client.send_audio(samples)
        await client.send(AudioStop())
        return await client.answer()


async def languages(bridge):
    async with Client(bridge.port) as client:
        await client.send(Describe())
        (program,) = Info.from_event(await client.read_event()).asr
    return {language for model in program.models for language in model.languages}


def test_transcribe_takes_the_language_from_the_model(spanish, saved, capsys):
    options = [
        "transcribe",
        "--json",
        "--model",
        spanish,
        "--home",
        saved("c.yaml", home_yaml(CASA)),
    ]
    assert main([*options, str(clip_file(KITCHEN)), str(clip_file(DENIAL))]) == 0
    command, denial = capsys.readouterr().out.splitlines()
    assert '"command"' in command and "enciende la Luz de la cocina" in command
    assert '"free"' in denial


@pytest.mark.parametrize(
    ("arguments", "cure"),
    [
        (["transcribe", "a.wav", "--home", "{home}"], "leave out --home"),
        (["listen", "--sentences", "{home}"], "leave out --sentences"),
        (["serve", "--home", "{home}"], "serve it with --open-vocabulary"),
    ],
)
def test_asking_a_transducer_for_commands_is_refused(saved, home_file, capsys, arguments, cure):
    path = saved("transducer.oido", tiny_model(TRANSDUCER).data)
    assert main([*(each.format(home=home_file) for each in arguments), "--model", path]) != 0
    (line,) = capsys.readouterr().err.splitlines()
    assert f"{path} offers open vocabulary only" in line and cure in line


async def test_devices_of_each_language_get_their_grammar_and_their_turns(
    network, tmp_path, saved, spanish, whistle
):
    options = ["--home", saved("casa.yaml", home_yaml(CASA))]
    with (
        Satellite(network, tmp_path, "salon", 6053, spanish),
        Satellite(network, tmp_path, "hall", 6054),
        Satellite(network, tmp_path, "dongle", 6055, whistle),
    ):
        options += [f"--device=esphome://127.0.0.1:{port}" for port in (6053, 6054, 6055)]
        with Serve(network, tmp_path, *options) as bridge:
            assert await languages(bridge) == {"en", "es"}
            assert await hear(bridge, clip(KITCHEN), "es-ES") == "enciende la Luz de la cocina"
            assert await hear(bridge, clip(DENIAL), "es") == ""
            assert await hear(bridge, clip("what time is it"), "en") == "what time is it"
            assert "its model hears es, not 'de'" in await hear(bridge, clip(KITCHEN), "de")
            assert "tiny whistle offers open vocabulary only" in bridge.log


@pytest.mark.parametrize("place", ["embedded", "dongle"])
async def test_whistle_is_an_engine_for_seven_languages(network, tmp_path, saved, whistle, place):
    with Satellite(network, tmp_path, "dongle") as dongle:
        options = ["--model", whistle]
        if place == "dongle":
            options = ["--device", f"serial://{dongle.serial_path}"]
            assert run_oido(network, "model", "install", whistle, *options)[0] == 0
        options += ["--open-vocabulary", "--home", saved("home.yaml", SIOBHAN)]
        with Serve(network, tmp_path, *options) as bridge:
            assert await languages(bridge) == {"en", "de", "fr", "es", "it", "nl", "pl"}
            assert await hear(bridge, spoken(KITCHEN), "de") == GERMAN
            assert await hear(bridge, spoken(KITCHEN), None) == "Enciende la luz de la cocina."
            assert await hear(bridge, spoken("call Siobhan"), "en") == "Call Siobhán."


def scripted(answer, appended=APPENDED):
    """A device with 8 MB for a model. `answer` gives the fields of all but its info."""
    info = struct.pack("<6sB5I", bytes(6), 0, 1, 0, 4096, 750_000, 8_000_000)
    info += b"old\0\0english\0en\0\0\0" + appended

    async def exchange(request):
        fields = info if request[1] == Operation.INFO else answer(Operation(request[1]))
        return b"\1\0" + request[2:4] + fields

    return Device("scripted", exchange)


@pytest.mark.parametrize(
    ("changes", "cure"),
    [
        ({"size": 9_000_000}, "this `model:`, and install that over USB"),
        ({"size": 14_000_000}, "this `model:` and `ota_slots: false`"),
        ({"size": 17_000_000}, "no board has room for it"),
        ({"memory": 7_000_000}, r"needs 7\.0 MB of PSRAM, and the device has 6\.0"),
    ],
)
async def test_a_model_that_does_not_fit_is_refused_before_anything_is_erased(changes, cure):
    with pytest.raises(LinkError, match=cure):
        await scripted(pytest.fail).install_model(altered(tiny_model().data, **changes), 2)


async def test_a_model_that_needs_other_firmware_is_refused_before_anything_is_erased():
    with pytest.raises(LinkError, match="firmware is too old"):
        await scripted(pytest.fail, b"").install_model(tiny_model().data, 2)
    with pytest.raises(LinkError, match="firmware is too old"):
        await scripted(pytest.fail).install_model(pack(unpack(tiny_model().data), 3), 2)
    with pytest.raises(LinkError, match="set `whistle: true`"):
        await scripted(pytest.fail).install_model(trained_model().data, 2)


async def test_a_slow_device_is_waited_for_while_it_makes_progress(monkeypatch):
    monkeypatch.setattr(device_module, "PROGRESS_S", 1.0)
    steps = iter(range(1, 61))

    def answer(operation):
        work = next(steps, 60) if operation is Operation.AUDIO else 0
        return struct.pack("<BIxB", 1, 0, work)

    async def unfinished():
        yield np.ones(160, np.int16).tobytes()
        await asyncio.Event().wait()

    pool, device, told = Pool(), scripted(answer), []
    await device.refresh()
    pool.add(device)
    with pytest.raises(UnavailableError, match="no progress"):
        await pool.hear(unfinished(), on_work=told.append)
    assert told == list(range(1, 61))


async def test_dictation_goes_on_past_the_longest_turn(network, tmp_path):
    speech = np.concatenate([*[clip("what time is it"), quiet(12)] * 6])
    with Serve(network, tmp_path, "--open-vocabulary", "--wait-for-stop") as bridge:
        assert (await hear(bridge, speech, "en")).count("what") == 6
