"""Small, sound inputs for each fuzzer to start from."""

import struct
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from string import ascii_lowercase

import numpy as np

from oido.bench.decoders import random_gru, random_linear
from oido.bench.shapes import Shape, random_encoder
from oido.conformer.description import Streaming
from oido.conformer.writer import model_file
from oido.convert.cact import convert
from oido.core import link
from oido.core.frame import Frame
from oido.core.grammar.bias import compile_names
from oido.core.grammar.compiler import compile_grammar
from oido.core.grammar.phrases import compile_phrases
from oido.core.link import Operation, pack_request
from oido.core.result import Kind, Reason, Result
from oido.matrices import grouped_matrix
from oido.model import Model
from oido.records import RecordKind, pack, record, unpack
from oido.subwords import Ctc, Transducer
from tests.convert.tiny import LANGUAGE_MODEL, STREAMING
from tests.fuzz.parsers import nemo_parts
from tests.whistle.models import TINY, random_cact

WIDTH = 32
TOKENS = ("", " ", "'", *ascii_lowercase, " a", " o", "pen", "ñ")
# The steps of link.cpp.
MESSAGE, LINE, RAW_SERIAL, WAIT, GRAMMAR = range(5)


def _vocabulary():
    """Three words of one or two units, with one pair and one triple."""
    branches = [(1, 0, 2), (2, 1, 4), (0, 0, 2), (3, 1, 5), (0, 1, 3), (0, 1, 4)]
    names = [0, 1 << 8, 2 << 8, 5 << 8, 8 << 8, 1 << 31 | 4, 11 << 8]
    return record(
        RecordKind.VOCABULARY,
        [len(branches), 6, 2, 11],
        np.array([unit | last << 6 | link << 14 for unit, last, link in branches], "<u4"),
        np.array([names, np.array([0, 1, 1, 1, 1, 1, 2]) << 8], "<u4").T.copy(),
        np.array([5, 2], "<u2"),
        b"\1\1",
        b"\0\0ah\0oh\0eh\0",
    )


@cache
def phoneme_model(bits=8, relative=1, left=8, taps=3):
    """The bundled model's front end and units, before one random module of each kind."""
    rng = np.random.default_rng(bits)
    info, front_end, curves, _, thresholds, *_ = unpack(Model.load().data)
    units, chunk = info.values[1:3]

    def floats(count, mean=0.0):
        return rng.normal(mean, 0.1, count).astype("<f4")

    def matrix(rows, columns=WIDTH, bits=bits, gain=1):
        rows, columns = rows + -rows % 16, columns + -columns % 32
        codes = rng.integers(-7, 8, (rows, columns), np.int8)
        multipliers = np.ones((rows, columns // 32), np.int8) if bits == 4 else None
        return grouped_matrix(codes, multipliers, np.full(rows, gain / 30), floats(rows))

    norm, square = (floats(WIDTH, 1), floats(WIDTH)), matrix(WIDTH)
    positions = [matrix(left + 4 * chunk - 1, bits=8)] * relative
    modules = [
        (RecordKind.STEM, [WIDTH, bits], matrix(WIDTH, 240), square * 3, bytes(2 * WIDTH)),
        (RecordKind.FEED_FORWARD, [2, WIDTH, bits, 1], *norm, square * 4),
        (RecordKind.ATTENTION, [1, left, bits, relative], *norm, square * 3, *positions, square),
        (RecordKind.POOL, []),
        (RecordKind.CONVOLUTION, [taps, bits], *norm, square * 2, floats(32 * taps + 32), square),
        (RecordKind.NORM, [], *norm),
        (RecordKind.PROJECT, [units, bits], matrix(units, gain=3)),
    ]
    # No margin and all the slack, so that some commands are accepted.
    lenient = replace(thresholds, payload=np.array([0, 9999, 99, 9999, 0, 0] * 2, "<u2").tobytes())
    lenient = record(lenient.kind, [], lenient.payload.ljust(len(thresholds.payload), b"\0"))
    parts = [info, front_end, curves, _vocabulary(), lenient]
    return pack([*parts, *(record(*module) for module in modules)])


@cache
def subword_model(decoder, **shape):
    """A Conformer of one narrow block. Its head is sharp, so that it says something."""
    rng = np.random.default_rng(0)
    narrow = Shape(width=16, heads=1, blocks=1, channels=16, hidden=16, taps=3)
    encoder = random_encoder(rng, replace(narrow, **shape))
    width, outputs = len(encoder.stem.projection.bias), len(TOKENS) + 1
    linear = partial(random_linear, rng)
    if decoder == "transducer":
        embedding = rng.standard_normal((outputs, 16), np.float32)
        layers = (*(linear(64, 16) for _ in "ih"), linear(16, width), linear(16, 16))
        head = Transducer(TOKENS, embedding, *layers, linear(outputs, 16, 8))
    else:
        gru = random_gru(rng, len(TOKENS), 16, 16) if decoder == "language_model" else None
        head = Ctc(TOKENS, linear(outputs, width, 8), gru)
    return model_file(encoder, head, name="seed", languages=("en", "es"))


def phoneme_models():
    return [phoneme_model(), phoneme_model(4, 0, 0, 1), phoneme_model(4, 1, 60, 15)]


def subword_models():
    return [
        subword_model("greedy"),
        subword_model("language_model", bits=4, stacking=True, streaming=Streaming(8, 16)),
        subword_model("transducer", streaming=Streaming(11, 0), width=48, heads=2, taps=1),
        subword_model("transducer", stacking=True),
    ]


def cact():
    narrow = replace(TINY, width=64, key_width=16, kernel=3, positions=12, table_rows=4)
    return [random_cact(narrow, bits) for bits in (2, 4)]


@cache
def whistle_models():
    return [convert(data, name="seed") for data in cact()]


def companion_models():
    """One for each kind of grammar."""
    return [phoneme_model(), subword_models()[1], whistle_models()[0]]


@cache
def grammars():
    lists = {"n": {"range": {"from": 1, "to": 3}}, "any": {"wildcard": True}}
    blocks = [{"sentences": ["[ah] open {n} [oh]", "a {any} [now]"]}]
    sentences = {"seed": {"intents": {"Do": {"data": blocks}}, "lists": lists}}
    phonemes, subwords, _ = (Model(data, Path("seed")).units for data in companion_models())
    return [
        *(compile_grammar(units, None, sentences).data for units in (phonemes, subwords)),
        compile_names(["Oh Lamp", "Añil"]).data,
        compile_phrases(phonemes, [["oh", "a"], ["unlock it"], ["e"]])[0].data,
    ]


def nemo():
    """As parsers.nemo takes them."""
    return [bytes([number]) + part for number, part in enumerate(nemo_parts().values())]


def tnm():
    return [STREAMING.read_bytes()]


def tlm():
    return [LANGUAGE_MODEL.read_bytes()]


def _steps(*steps):
    return b"".join(struct.pack("<BH", kind, len(data)) + data for kind, data in steps)


def _upload(target, data):
    (file_hash,) = struct.unpack_from("<I", data, 12)
    starts = range(0, len(data), 4096)
    return [
        pack_request(Operation.BEGIN, 1, target, len(data), file_hash),
        *(pack_request(Operation.WRITE, 2, file_hash, n, data=data[n : n + 4096]) for n in starts),
        *[pack_request(Operation.COMMIT, 3, file_hash)] * 2,
    ]


def _conversations():
    grammar = grammars()[-1]
    turn = [
        pack_request(Operation.INFO, 1),
        pack_request(Operation.START, 2, 7, 0, 0),
        pack_request(Operation.AUDIO, 3, 7, 0, 0, data=bytes(range(256))),
        *[pack_request(Operation.AUDIO, 4, 7, 256, 1)] * 2,
        pack_request(Operation.CANCEL, 5, 7),
    ]
    # The device has this model already, so its first bytes are enough.
    start = _upload(link.Target.MODEL, phoneme_model()[:64])
    return [turn, _upload(link.Target.GRAMMAR, grammar) + turn, start + turn]


def messages():
    with_grammar = _steps((GRAMMAR, grammars()[-1][16:]), (WAIT, bytes(4)))
    talks = [_steps(*((MESSAGE, each) for each in talk)) for talk in _conversations()]
    return [*talks, with_grammar + talks[0]]


def serial():
    return [
        _steps(*((kind, wrap(each)) for each in talk))
        for talk in _conversations()
        for kind, wrap in ((LINE, bytes), (RAW_SERIAL, link.pack_line))
    ]


def frames():
    audio = Frame(Result(Kind.COMMAND, "go", Reason.ACCEPTED, 99, 1)).to_audio()
    body = np.packbits(np.frombuffer(audio, "<i2")[:-512] > 0, bitorder="little")[7:-4]
    return [bytes(10) + audio, body.tobytes()]


def replies():
    info = bytes(27) + b"hall\0\0Model\0en\0\nAA\nB\0ring it\0"
    result = struct.pack("<BI", 2, 0) + frames()[1][10:]
    return [b"\1\0\0\0" + info, b"\1\0\0\0" + result, b"\1\4\0\0muted\0", b"AQAAAA=="]


def lines():
    return [b"boot\r\n[I] log " + link.pack_line(each, link.REPLY_MARKER) for each in replies()]
