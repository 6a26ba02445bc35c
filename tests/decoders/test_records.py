"""Decoders that can't be written, and records that must be refused."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from oido import subwords
from oido.bench.decoders import random_linear
from oido.core.errors import OidoError
from oido.core.grammar.compiler import compile_grammar
from oido.core.result import Kind
from oido.engine import Grammar
from oido.model import Model
from oido.records import RecordKind, pack, unpack
from tests.decoders.models import TOKENS, WIDTH, random_ctc, random_transducer
from tests.decoders.rig import Rig, model_around, reading_logits, scores

RNG = np.random.default_rng(0)
CTC, TRANSDUCER = random_ctc(RNG), random_transducer(RNG)
GRU = CTC.language_model


def test_only_a_ctc_model_reports_units():
    assert model_around(CTC).units == ("", *TOKENS)
    assert model_around(TRANSDUCER).units == ("",)


@pytest.mark.parametrize(
    ("decoder", "message"),
    [
        (replace(CTC, tokens=TOKENS[1:]), "don't fit"),
        (replace(CTC, tokens=[]), "from 1 to 2,048 tokens"),
        (replace(CTC, tokens=list(map(str, range(2049)))), "from 1 to 2,048 tokens"),
        (replace(CTC, head=random_linear(RNG, len(TOKENS) + 1, WIDTH + 1)), "49 wide"),
        (replace(CTC, language_model=replace(GRU, embedding=GRU.embedding[1:])), "embeddings"),
        (replace(CTC, language_model=replace(GRU, weight=-1)), "out of range"),
        (replace(CTC, language_model=replace(GRU, beams=9)), "out of range"),
        (replace(TRANSDUCER, recurrent=TRANSDUCER.input), "don't fit"),
    ],
)
def test_a_decoder_that_the_engine_could_not_run_is_not_written(decoder, message):
    with pytest.raises(OidoError, match=message):
        subwords.records(decoder)


def test_odd_tokens_are_written_as_text_and_the_rest_still_spell():
    long = " " + "a" * 30
    tokens = [long, "\n", " b\0c", " ", "a", "b", "c", "a"]
    rig = Rig(reading_logits(tokens))
    assert rig.hear(scores(tokens, [long, "\n", " b\0c"])).text == f"{long[1:]} bc"
    letters = [" ", *"abcdefghijklmnopqrstuvwxyz", long]
    rig = Rig(reading_logits(letters))
    grammar = Grammar(rig.model, compile_grammar(rig.model.units, None, phrases=["cab"]).data)
    assert rig.hear(scores(letters, " cab"), grammar).kind is Kind.COMMAND


def reopened(decoder, kind, change):
    records = unpack(model_around(decoder).data)
    return Model(pack(change(r) if r.kind == kind else r for r in records), Path("my.oido"))


@pytest.mark.parametrize(
    ("decoder", "kind", "values"),
    [
        (CTC, RecordKind.PIECES, 3),
        (CTC, RecordKind.CTC, 1),
        (CTC, RecordKind.LANGUAGE_MODEL, 4),
        (TRANSDUCER, RecordKind.TRANSDUCER, 5),
    ],
)
def test_a_record_with_an_impossible_size_is_refused(decoder, kind, values):
    assert reopened(decoder, kind, lambda record: record).name == "test"
    for index in range(values):
        for value in (0, 4097, 2**32 - 16):

            def change(record, index=index, value=value):
                old = record.values
                return replace(record, values=(*old[:index], value, *old[index + 1 :]))

            with pytest.raises(OidoError, match="impossible"):
                reopened(decoder, kind, change)


NODES = 64  # where they begin, after the entries


@pytest.mark.parametrize(
    ("offset", "value"),
    [(4, 9999), (6, 9999), (NODES + 2, 0), (NODES + 4, 9999), (NODES + 6, 99), (NODES + 12, 1)],
    ids=["text", "node", "its own child", "the root's parent", "piece", "its own parent"],
)
def test_pieces_that_point_astray_are_refused(offset, value):
    def change(record):
        payload = bytearray(record.payload)
        payload[offset : offset + 2] = value.to_bytes(2, "little")
        return replace(record, payload=bytes(payload))

    with pytest.raises(OidoError, match="impossible"):
        reopened(CTC, RecordKind.PIECES, change)
