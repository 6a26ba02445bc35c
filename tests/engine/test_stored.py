"""Models and grammars that must be refused, and the memory that an engine runs in."""

import ctypes
import struct
import zlib
from dataclasses import replace
from pathlib import Path

import pytest

from oido.binding import library
from oido.core.errors import OidoError
from oido.core.grammar.phrases import compile_phrases
from oido.engine import Grammar, Recognizer
from oido.model import Model
from oido.records import RecordKind, pack, unpack
from tests.speech import say

DAMAGE = {
    "not in Oído's format": lambda data: b"\xff" * len(data),
    "later release": lambda data: data[:4] + struct.pack("<I", 4) + data[8:],
    "cut off": lambda data: data[:-1],
    "wrong checksum": lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:],
}


@pytest.mark.parametrize("message", DAMAGE)
def test_a_bad_model_is_refused_with_its_name_and_the_cause(model, message):
    with pytest.raises(OidoError, match=f"^my.oido: .*{message}"):
        Model(DAMAGE[message](bytes(model.data)), Path("my.oido"))


@pytest.mark.parametrize("message", DAMAGE)
def test_a_bad_grammar_is_refused(model, example_grammar, message):
    with pytest.raises(OidoError, match=message):
        Grammar(model, DAMAGE[message](example_grammar.data))


@pytest.mark.parametrize("length", [0, 3, 4, 15, 16, 47])
def test_the_first_bytes_of_a_model_are_refused(model, length):
    with pytest.raises(OidoError, match=r"format|cut off"):
        Model(bytes(model.data[:length]), Path("my.oido"))


@pytest.mark.parametrize(
    "kind", [RecordKind.CURVES, RecordKind.STEM, RecordKind.POOL, RecordKind.PROJECT]
)
def test_a_model_that_lacks_a_part_is_refused(model, kind):
    with pytest.raises(OidoError, match="impossible"):
        Model(pack(r for r in unpack(model.data) if r.kind != kind), Path("my.oido"))


def test_a_model_may_be_followed_by_blank_flash(model):
    assert Model(bytes(model.data) + b"\xff" * 4096, Path("partition")).data == model.data


def test_a_grammar_is_tied_to_the_units_and_not_the_weights(model):
    records = list(unpack(model.data))
    records[-1] = replace(records[-1], payload=bytes(len(records[-1].payload)))
    retrained = Model(pack(records), Path("retrained"))
    compiled, _ = compile_phrases(model.units, [["hello"]])
    assert Grammar(retrained, compiled.data).hash == zlib.crc32(compiled.data[16:])
    other, _ = compile_phrases(("", *reversed(model.units[1:])), [["hello"]])
    with pytest.raises(OidoError, match="another model"):
        Grammar(model, other.data)


def create(model, fast_bytes, large_bytes):
    """An engine's handle or None, and what must be kept alive. Both arenas are misaligned."""
    arenas = [ctypes.create_string_buffer(size + 3) for size in (fast_bytes, large_bytes)]
    fast, large = (ctypes.addressof(arena) + 3 for arena in arenas)
    handle = ctypes.c_void_p()
    status = library.oido_engine_create(
        ctypes.byref(handle), ctypes.byref(model.handle), fast, fast_bytes, large, large_bytes
    )
    return None if status else handle, arenas


@pytest.mark.parametrize(("fast_share", "cache_share"), [(0, 0), (0.5, 0), (1, 0.4), (1, 1)])
def test_the_result_does_not_depend_on_where_memory_is(model, fast_share, cache_share):
    memory = model.memory
    large = memory.large + memory.fast * (fast_share < 1) + int(memory.cache * cache_share)
    handle, _arenas = create(model, int(memory.fast * fast_share), large)
    usual, samples = Recognizer(model), say("what time is it").tobytes()
    for engine in (handle, usual.handle):
        library.oido_feed(engine, samples, len(samples) // 2)
        library.oido_finish(engine)
    assert library.oido_encoder_digest(handle) == library.oido_encoder_digest(usual.handle) != 0


def test_too_little_memory_is_refused(model):
    assert create(model, 0, model.memory.large)[0] is None
    assert create(model, model.memory.fast, model.memory.large - 32)[0] is None
    assert create(model, 0, 0)[0] is None


def test_the_self_test_passes_and_repeats(recognizer):
    reports = [(ctypes.c_uint32 * 6)() for _ in range(2)]
    for report in reports:
        library.oido_self_test(recognizer.handle, report)
    sums_right, digest, samples, *_ = reports[0]
    assert (sums_right, samples) == (1, 15_360)
    assert digest == reports[1][1] != 0
