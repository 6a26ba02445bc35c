"""From `.cact` to `.oido`: depths, languages, and files that must be refused."""

import ctypes
import struct
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from oido.binding import CModel, check
from oido.convert.cact import convert
from oido.core.errors import OidoError
from oido.model import Model
from oido.records import RecordKind, pack, unpack
from oido.whistle import reader
from oido.whistle.network import Sizes, tensors
from oido.whistle.shape import random_network
from oido.whistle.writer import _wide_norms
from tests.speech import ROOT

from . import cact
from .models import TINY, random_cact

DEEP = replace(TINY, layers=8, sites=(3, 7))
LAYER = 4


def opened(data):
    return Model(data, Path("whistle.oido"))


def sites(data):
    """Whether each of the decoder's layers is one."""
    ours = [record for record in unpack(memoryview(data)) if record.kind == RecordKind.WHISTLE]
    return [record.values[1] for record in ours if record.values[0] == LAYER]


@pytest.fixture(scope="module")
def deep():
    return random_cact(DEEP)


def test_the_published_sizes_give_the_published_number_of_tensors():
    assert len(list(tensors(Sizes()))) == 681


@pytest.mark.parametrize(
    ("depth", "expected"),
    [(2, [1]), (3, [1, 2]), (4, [1, 3]), (5, [2, 4]), (6, [3, 5]), (7, [3, 6]), (8, [3, 7])],
)
def test_a_depth_keeps_the_layers_that_were_trained_for_it(deep, depth, expected):
    assert sites(convert(deep, name="x", depth=depth)) == [i in expected for i in range(depth)]


def test_a_file_that_was_cut_before_is_cut_in_the_same_order():
    for first in range(2, 9):
        kept = Sizes().kept_layers(first)
        for second in range(2, first + 1):
            again = [kept[index] for index in Sizes(layers=first).kept_layers(second)]
            assert again == Sizes().kept_layers(second)


def test_the_deepest_that_fits_is_kept(deep):
    five = convert(deep, name="x", depth=5)
    assert convert(deep, name="x", fit=len(five)) == five
    assert len(sites(convert(deep, name="x", fit=len(five) - 1))) == 4
    with pytest.raises(OidoError, match="bytes with 2 layers, and only 1,000 are free"):
        convert(deep, name="x", fit=1000)


@pytest.mark.parametrize("depth", [0, 1, 9])
def test_an_impossible_depth_is_refused(deep, depth):
    with pytest.raises(OidoError, match=f"can have 2 to 8 layers, not {depth}"):
        convert(deep, name="x", depth=depth)


def test_the_full_depth_changes_no_weight(deep):
    whole = convert(deep, name="x")
    assert convert(deep, name="x", depth=8) == convert(deep, name="x", fit=1 << 30) == whole
    pieces = {whole[at : at + 16] for at in range(0, len(whole), 16)}
    for matrix in reader.read(deep).matrices.values():
        assert set(map(bytes, matrix.indices.reshape(-1, 16))) <= pieces
    every_norm = np.arange(1, 0x7C00, dtype=np.uint16).view(np.float16)
    stored = (_wide_norms(every_norm).astype(np.uint32) << 13) + (80 << 23)
    assert (stored.view(np.float32) == every_norm).all()


def test_languages_are_all_kept_unless_some_are_named():
    data = random_cact()
    model = opened(convert(data, name="x"))
    assert model.languages == ("en", "de", "fr", "es", "it", "nl", "pl")
    assert (model.streams, model.takes_grammar) == (False, False)
    assert opened(convert(data, name="x", language="pl, de")).languages == ("pl", "de")
    with pytest.raises(OidoError, match="no language 'sv', only en, de, fr"):
        convert(data, name="x", language="sv")


def with_header(data, **values):
    header = np.frombuffer(data, reader.HEADER, 1).copy()
    for name, value in values.items():
        header[name] = value
    return header.tobytes() + data[header.nbytes :]


def with_array(name, value):
    network = random_network(TINY, 2)
    network.arrays[name].flat[0] = value
    return cact.pack(network)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:100], "cut off"),
        (lambda data: data[:-1], "cut off"),
        (lambda data: with_header(data, tensors=2**32 - 1), "cut off"),
        (lambda data: with_header(data, tensors=20), "takes no audio"),
        (lambda data: with_header(data, layers=3), "tensors, where such a Whistle has"),
        (lambda data: with_header(data, width=768), "a width of 768"),
        (lambda data: with_header(data, heads=0), "such heads"),
        (lambda data: with_header(data, window=64), "a sliding window"),
        (lambda data: with_header(data, sites=5), "such n-gram sites"),
        (lambda data: with_header(data, key_width=32), "is not Whistle's layer0.self.queries"),
        (lambda data: with_header(data, codebooks=np.nan), "codebooks"),
        (lambda _: with_array("block0.kernel", np.inf), "block0.kernel holds what is not a number"),
        (lambda _: with_array("1.permutation", 999), "1.permutation"),
        (lambda _: random_cact(bits=3), "other than 2 or 4 bits"),
    ],
)
def test_a_bad_cact_is_refused_with_its_cause(damage, message):
    with pytest.raises(OidoError, match=message):
        convert(damage(random_cact()), name="x")


def test_the_engine_refuses_records_that_are_missing_repeated_or_of_the_wrong_size():
    records = list(unpack(memoryview(convert(random_cact(), name="x"))))
    assert opened(pack(records, 2))
    for index, record in list(enumerate(records))[3:]:
        shorter, longer = record.payload[:-16], record.payload + bytes(16)
        resized = ([replace(record, payload=payload)] for payload in (shorter, longer))
        for instead in ([], [record, record], *resized):
            with pytest.raises(OidoError, match="impossible contents"):
                opened(pack([*records[:index], *instead, *records[index + 1 :]], 2))


def test_the_engine_refuses_every_size_and_index_that_is_out_of_range():
    records = list(unpack(memoryview(convert(random_cact(), name="x"))))
    sizes, permutations, language_tokens, text_offsets = range(0, 96, 4), 160, 1280, 1312
    for offset in (*sizes, permutations, language_tokens, text_offsets):
        payload = bytearray(records[3].payload)
        struct.pack_into("<I", payload, offset, 0xFFFF_FFF0)
        damaged = replace(records[3], payload=bytes(payload))
        with pytest.raises(OidoError, match="impossible contents"):
            opened(pack([*records[:3], damaged, *records[4:]], 2))


def test_an_engine_built_without_whistle_links_and_says_so(tmp_path):
    engine = ROOT / "firmware" / "engine"
    sources = [path for path in engine.glob("src/*.c") if not path.name.startswith("whistle")]
    flags = ["-DOIDO_WITHOUT_WHISTLE", "-shared", "-fPIC", "-Wl,--no-undefined", "-Wall", "-Werror"]
    built = tmp_path / "engine.so"
    subprocess.run(["cc", *flags, f"-I{engine / 'include'}", *sources, "-o", built], check=True)
    model = opened(convert(random_cact(), name="x"))
    data, size = ctypes.c_void_p(model.handle.data), ctypes.c_size_t(model.handle.size)
    status = ctypes.CDLL(built).oido_model_open(ctypes.byref(CModel()), data, size)
    with pytest.raises(OidoError, match="Whistle"):
        check(status, "the model")
