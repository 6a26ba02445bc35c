"""Queueing and failover, with engines whose text is the audio that they were given."""

import asyncio
from dataclasses import replace

import pytest

from oido.core.audio import StalledError
from oido.core.frame import Frame
from oido.core.hearing import Hearing
from oido.core.link import LinkError, Status, StatusError
from oido.core.pool import Heard, Pool, UnavailableError
from oido.core.result import Kind, Reason, Result
from oido.core.verdict import Verdict, judge

COMMAND = Result(Kind.COMMAND, "open the gate", Reason.ACCEPTED, grammar_hash=7)
FREE = Result(Kind.FREE, "don't open the gate", Reason.NO_MATCH, grammar_hash=7)
# No text frame starts with this sample.
FAINT = b"\1\0"
ENGLISH = Hearing(("en",), ("", "a"))
SPANISH = Hearing(("es",), ("", "a"))
WHISTLE = Hearing(("en", "de", "es"), takes_names=True, streams=False)


class Echo:
    def __init__(self, name="echo", errors=(), hearing=ENGLISH):
        self.hearing = hearing
        self.name = name
        self.errors = list(errors)
        self.turns = []

    async def recognize(self, audio, request):
        text, last = b"", False
        while not last:
            await audio.wait(2 + len(text), 2, 0.01)
            data, last = audio.read(2 + len(text), 4)
            text += data
            if self.errors:
                raise self.errors.pop(0)
            request.on_partial(text.decode())
        self.turns.append(text.decode())
        return replace(COMMAND, text=text.decode())


def pool_of(*engines, **limits):
    pool = Pool(**limits)
    for engine in engines:
        pool.add(engine)
    return pool


async def stream(*steps, first=FAINT):
    for step in (first, *steps):
        if isinstance(step, bytes):
            yield step
        else:
            await step.wait()


async def hold(pool):
    """Starts a turn that lasts until the event is set."""
    release = asyncio.Event()
    turn = asyncio.create_task(pool.hear(stream(b"held", release)))
    await asyncio.sleep(0)
    return turn, release


async def test_a_text_frame_needs_no_engine_and_no_end_of_stream():
    frame = Frame(COMMAND)
    assert await Pool().hear(stream(asyncio.Event(), first=frame.to_audio())) == Heard(
        COMMAND, frame
    )


async def test_real_audio_without_an_engine_fails_at_once():
    with pytest.raises(UnavailableError, match="no Oído device is connected"):
        await Pool().hear(stream(b"audio!"))


async def test_half_a_sample_at_the_end_is_dropped_and_partial_text_is_not_repeated():
    partials = []
    heard = await pool_of(Echo()).hear(stream(b"abc", b"defg"), on_partial=partials.append)
    assert (heard.result.text, partials) == ("abcdef", ["abcd", "abcdef"])


async def test_turns_are_served_in_order_and_the_queue_is_bounded():
    pool = pool_of(engine := Echo(), max_waiting=2)
    held, release = await hold(pool)
    waiting = [asyncio.create_task(pool.hear(stream(text))) for text in (b"1.", b"2.")]
    await asyncio.sleep(0)
    with pytest.raises(UnavailableError, match="2 turns are waiting"):
        await pool.hear(stream(b"3."))
    release.set()
    await asyncio.gather(held, *waiting)
    assert engine.turns == ["held", "1.", "2."]


async def test_the_wait_is_bounded_and_a_cancelled_turn_frees_its_engine():
    pool = pool_of(Echo(), wait_s=0.05)
    held, _ = await hold(pool)
    with pytest.raises(UnavailableError, match="stayed busy"):
        await pool.hear(stream(b"late"))
    held.cancel()
    await asyncio.wait([held])
    assert (await pool.hear(stream(b"next"))).result.text == "next"


async def test_an_engine_that_arrives_takes_a_waiting_turn():
    pool = pool_of(Echo())
    held, release = await hold(pool)
    waiting = asyncio.create_task(pool.hear(stream(b"late")))
    await asyncio.sleep(0)
    pool.add(second := Echo())
    assert (await waiting).engine is second
    release.set()
    await held


async def test_the_next_engine_gets_the_turn_from_its_start_and_is_asked_first_afterwards():
    pool = pool_of(Echo(errors=[LinkError("gone")]), second := Echo())
    for _ in range(2):
        heard = await pool.hear(stream(b"whole ", b"turn"))
        assert (heard.result.text, heard.engine) == ("whole turn", second)


async def test_when_all_fail_each_cause_is_given():
    pool = pool_of(Echo("a", [LinkError("muted")]), Echo("b", [LinkError("gone")]))
    with pytest.raises(UnavailableError, match=r"^a: muted; b: gone$"):
        await pool.hear(stream(b"turn"))


async def test_a_device_busy_with_its_own_turn_is_asked_again_but_not_for_ever():
    busy = StatusError(Status.BUSY, "")
    assert (await pool_of(Echo(errors=[busy] * 2)).hear(stream(b"turn"))).result.text == "turn"
    with pytest.raises(UnavailableError, match="stayed busy"):
        await pool_of(Echo(errors=[busy] * 1000), wait_s=0.25).hear(stream(b"turn"))


async def drip():
    while True:
        yield b"ab"
        await asyncio.sleep(0.005)


@pytest.mark.parametrize(
    "source",
    [
        drip,
        lambda: stream(b"turn off the lights", asyncio.Event()),
        lambda: stream(asyncio.Event(), first=b""),
    ],
)
async def test_audio_that_stalls_gives_no_text(source, monkeypatch):
    monkeypatch.setattr("oido.core.audio.STALL_S", 0.05)
    monkeypatch.setattr("oido.core.pool.FRAME_WAIT_S", 0.05)
    with pytest.raises(StalledError):
        await pool_of(Echo()).hear(source())


@pytest.mark.parametrize(
    ("heard", "commands_only", "open_vocabulary"),
    [
        (Heard(COMMAND), Verdict.PASSED, Verdict.PASSED),
        (Heard(FREE), Verdict.FREE_TEXT, Verdict.PASSED),
        (Heard(replace(COMMAND, grammar_hash=6)), Verdict.STALE_GRAMMAR, Verdict.PASSED),
        (Heard(replace(COMMAND, text="Ring the bell!")), Verdict.LOCAL_PHRASE, Verdict.PASSED),
        (Heard(replace(COMMAND, kind=Kind.NONE)), Verdict.NO_TEXT, Verdict.NO_TEXT),
        (Heard(COMMAND, Frame(COMMAND, handled=True)), *[Verdict.HANDLED_LOCALLY] * 2),
    ],
)
def test_what_is_passed_on(heard, commands_only, open_vocabulary):
    known = {"grammar_hashes": {7}, "local_phrases": ["ring the bell"]}
    assert judge(heard, open_vocabulary=False, **known) is commands_only
    assert judge(heard, open_vocabulary=True, **known) is open_vocabulary


async def test_a_turn_goes_to_an_engine_that_hears_its_language_and_suits_its_purpose():
    models = {"english": ENGLISH, "spanish": SPANISH, "whistle": WHISTLE}
    pool = pool_of(*(Echo(name, hearing=hearing) for name, hearing in models.items()))

    async def engine_for(language, commands):
        return (await pool.hear(stream(b"hi"), language=language, commands=commands)).engine.name

    assert await engine_for("en-GB", True) == "english"
    assert await engine_for("es_MX", True) == "spanish"
    assert await engine_for("es", False) == "whistle"
    with pytest.raises(UnavailableError) as refusal:
        await engine_for("de", True)
    assert "english: its model hears en, not 'de'" in str(refusal.value)
    assert "whistle: its model offers open vocabulary only" in str(refusal.value)


async def test_a_turn_that_waits_for_one_language_does_not_hold_up_another():
    pool = pool_of(Echo("english"), Echo("spanish", hearing=SPANISH))
    first, release = await hold(pool)
    second = asyncio.create_task(pool.hear(stream(b"next"), language="en"))
    await asyncio.sleep(0)

    assert (await pool.hear(stream(b"hola"), language="es")).result.text == "hola"
    assert not second.done()
    release.set()
    await asyncio.gather(first, second)


async def test_a_turn_waits_longer_for_a_model_that_does_not_stream():
    pool = pool_of(Echo(hearing=WHISTLE), wait_s=0.01)
    turn, release = await hold(pool)
    with pytest.raises(UnavailableError, match=r"stayed busy for 0\.06 s"):
        await pool.hear(stream(b"late"))
    release.set()
    await turn
