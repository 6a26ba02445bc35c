"""What the device keeps in flash, and how it starts when that is not as it should be."""

import asyncio
import re
import struct

import pytest

from oido.core.frame import Fault
from oido.core.link import Operation, Status, StatusError, Target
from tests.esphome.assistant import connect, event, status_of, until
from tests.rig.satellite import Satellite
from tests.speech import say


def saved(satellite, grammar):
    return asyncio.to_thread(satellite.wait_for_log, f"Saved grammar {grammar.hash:08x}")


def begin(assistant, target, file_hash=1):
    return status_of(assistant.ask(Operation.BEGIN, target, 100_000, file_hash))


async def hash_after_a_power_cut(satellite):
    satellite.kill()
    satellite.start()
    async with connect(satellite) as assistant:
        return assistant.device.info.grammar_hash


async def test_the_grammar_survives_a_power_cut(satellite, assistant, home_grammar):
    await saved(satellite, home_grammar)

    assert await hash_after_a_power_cut(satellite) == home_grammar.hash


async def test_only_a_grammar_that_stays_is_written(satellite, assistant, home_grammar, grammar_of):
    answers, fleeting, final = grammar_of("yes", "no"), grammar_of("one"), grammar_of("two")
    await saved(satellite, home_grammar)
    await assistant.use(answers, passing=True)
    await asyncio.sleep(1.2)
    await assistant.use(None, passing=True)
    await asyncio.sleep(1.2)
    await assistant.use(fleeting)
    await assistant.use(final)
    await assistant.use(answers, passing=True)
    await saved(satellite, final)

    written = re.findall(r"Saved grammar (\w{8})", satellite.log)
    assert written == [f"{grammar.hash:08x}" for grammar in (home_grammar, final)]
    assert await hash_after_a_power_cut(satellite) == final.hash


async def test_a_half_saved_grammar_is_not_used(satellite, assistant, home_grammar):
    await saved(satellite, home_grammar)
    with satellite.grammar_partition.open("r+b") as flash:
        flash.seek(len(home_grammar.data) // 2)
        flash.write(b"\xff" * 4096)

    assert await hash_after_a_power_cut(satellite) == 0


async def test_a_new_grammar_waits_for_the_turn(satellite, assistant, home_grammar, grammar_of):
    satellite.send("press")
    satellite.play(say("turn on the kitchen light"))
    await event(satellite, "sound_over")
    swap = asyncio.create_task(assistant.use(grammar_of("yes")))
    assert not (await asyncio.wait([swap], timeout=0.3))[0]

    satellite.send("release")
    assert (await assistant.take()).result.grammar_hash == home_grammar.hash
    await swap
    assert assistant.device.info.grammar_hash == grammar_of("yes").hash


@pytest.mark.parametrize(
    ("spoil", "problem", "spare"),
    [
        (lambda data: b"\xff" * 4096, "no model is installed", Status.OK),
        (lambda data: data[: len(data) // 2], "damaged", Status.OK),
        (lambda data: data[:4] + struct.pack("<I", 99) + data[8:], "later release", Status.REFUSED),
    ],
    ids=["blank", "half-written", "newer"],
)
async def test_it_boots_without_a_usable_model_and_says_so(
    network, tmp_path, model, home_grammar, spoil, problem, spare
):
    (tmp_path / "model").write_bytes(spoil(bytes(model.data)))
    with Satellite(network, tmp_path, model=tmp_path / "model") as satellite:
        async with connect(satellite) as assistant:
            assert problem in assistant.device.info.problem
            assert problem in satellite.log
            satellite.send("assist")
            assert (await assistant.take()).fault is Fault.NO_MODEL
            assert satellite.texts("error") == ["no_model"]
            with pytest.raises(StatusError, match=problem):
                await assistant.use(home_grammar)
            assert await begin(assistant, Target.SPARE_MODEL) is spare
            assert await begin(assistant, Target.MODEL) is Status.OK


async def test_a_power_cut_during_an_install_is_found_and_mended(satellite, model, home_grammar):
    async with connect(satellite) as assistant:
        await assistant.use(home_grammar)
        await saved(satellite, home_grammar)
        await assistant.ask(Operation.BEGIN, Target.MODEL, len(model.data), 1)
        await assistant.ask(Operation.WRITE, 1, 0, data=bytes(model.data[:16]) + bytes(1000))
        with pytest.raises(StatusError, match="cut off"):
            await assistant.ask(Operation.COMMIT, 1)
        # The device answers before its flash has the bytes.
        await until(lambda: satellite.model_partition.read_bytes()[16:1016] == bytes(1000))
    satellite.kill()
    satellite.start()

    async with connect(satellite) as assistant:
        assert "damaged" in assistant.device.info.problem
        await assistant.device.install_model(bytes(model.data), model.hash)
        info = assistant.device.info
        assert (info.model_hash, info.grammar_hash) == (model.hash, home_grammar.hash)
        satellite.ask(say("turn on the kitchen light"))
        assert (await assistant.take()).result.text.lower() == "turn on the kitchen light"


async def test_a_write_goes_on_after_a_lost_connection_and_others_wait(satellite):
    async with connect(satellite) as assistant:
        assert await begin(assistant, Target.SPARE_MODEL) is Status.REFUSED
        await begin(assistant, Target.MODEL)
        await assistant.ask(Operation.WRITE, 1, 0, data=bytes(1000))

    async with connect(satellite) as assistant:
        assert {await begin(assistant, target, 2) for target in Target} == {Status.BUSY}
        assert await begin(assistant, Target.MODEL) is Status.OK
        assert (await assistant.ask(Operation.WRITE, 1, 0, data=bytes(10))).fields("I") == (1000,)


async def test_wrong_sums_stop_recognition(network, tmp_path, monkeypatch):
    monkeypatch.setenv("RIG_WEAK_SUPPLY", "1")
    with Satellite(network, tmp_path) as satellite:
        async with connect(satellite) as assistant:
            assert assistant.device.info.model_hash == 0
            assert "power supply" in assistant.device.info.problem
            assert await begin(assistant, Target.SPARE_MODEL) is Status.REFUSED
            satellite.wake()
            assert await event(satellite, "error") == "no_model"
            assert assistant.wake_words == []


def test_the_self_test_is_logged(satellite):
    satellite.wait_for_log("Self-test: sums right")
