"""The engine's Conformer encoder against a float reading, stage by stage, on random weights."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from oido.bench.decoders import random_linear
from oido.bench.shapes import Shape, babble, random_encoder
from oido.binding import library
from oido.conformer.description import Streaming
from oido.conformer.stages import Stages, turn_output
from oido.conformer.writer import model_file
from oido.convert.floats import block_stages, features, stem_stages
from oido.core.errors import OidoError
from oido.engine import Recognizer
from oido.matrices import Linear, matrix
from oido.model import Model
from oido.records import RecordKind, pack, unpack
from oido.subwords import Ctc
from tests.arguments import pointer, structure
from tests.speech import say

SMALL = Shape(width=48, heads=2, blocks=2, channels=16, hidden=96, taps=9)
PUBLISHED = Shape(blocks=1, channels=32)
SHAPES = {
    "whole": SMALL,
    "whole, stacked": replace(SMALL, stacking=True, bits=4),
    "published, whole": replace(PUBLISHED, channels=176),
    "published, 32 x 40 ms": replace(PUBLISHED, streaming=Streaming(32, 128)),
    "published, 8 x 80 ms": replace(PUBLISHED, bits=4, stacking=True, streaming=Streaming(8, 64)),
    "context that isn't whole chunks": replace(SMALL, streaming=Streaming(12, 17)),
}


def on_its_grid(value):
    """With every matrix rounded, so that only the engine's own arithmetic is measured."""
    if isinstance(value, Linear):
        codes, scales = value.rounded()
        return replace(value, weight=codes * scales[:, None], scales=scales)
    if isinstance(value, list):
        return [on_its_grid(item) for item in value]
    if hasattr(value, "__dataclass_fields__"):
        return replace(value, **{name: on_its_grid(item) for name, item in vars(value).items()})
    return value


def written(encoder):
    head = random_linear(np.random.default_rng(0), 3, len(encoder.stem.projection.weight))
    return Model(model_file(encoder, Ctc([" a", "b"], head), name="test"), Path("test"))


@cache
def described(name):
    encoder = on_its_grid(random_encoder(np.random.default_rng(0), SHAPES[name]))
    return encoder, written(encoder)


def error(found, expected):
    assert found.shape == expected.shape
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def worst_frame(found, expected):
    return np.linalg.norm(found - expected, axis=1).max() / np.linalg.norm(expected, axis=1).mean()


def read(encoder, inputs):
    stages = list(stem_stages(encoder.stem, inputs))
    for block in encoder.blocks:
        stages += block_stages(block, stages[-1], encoder.streaming)
    return stages


@pytest.mark.parametrize("name", ["whole", "published, 8 x 80 ms"])
@pytest.mark.parametrize("gain", [0.01, 1])
@pytest.mark.parametrize("cut", [0, 20, 100])
def test_features(name, gain, cut):
    encoder, model = described(name)
    samples = (say("turn on the kitchen light")[: 16_000 + cut] * gain).astype(np.int16)
    found = Stages(model, samples).features
    # In faint audio the lowest bands lie at the floor, and their own deviation is a few steps.
    bands = slice(5 if gain < 1 and not model.streams else 0, None)
    assert np.abs(found - features(encoder.front_end, samples))[:, bands].max() < 0.01


# Each remainder of the hops by 8, an utterance of two hops, and one of several tiles.
HOPS = (2, 7, 96, 127, 128, 129, 130, 131, 132, 133, 134, 1403)


@pytest.mark.parametrize(
    ("name", "hops"),
    [(name, hops) for name in SHAPES for hops in ((2, 701) if "published" in name else HOPS)]
    + [("whole", 2800)],
)
def test_each_stage_follows_the_float_reading(name, hops):
    encoder, model = described(name)
    stages = Stages(model, babble(hops / 100 + 1)[: 160 * hops])
    expected = read(encoder, stages.features)
    assert len(expected) == stages.count
    for modules, floats in enumerate(expected, 1):
        found = stages.after(modules)
        assert error(found, floats) < 0.03, modules
        assert worst_frame(found, floats) < 0.07, modules


def loud_attention(encoder, **changes):
    """Attention and convolution drown the rest, so that what they can see shows plainly."""
    block = encoder.blocks[0]
    attention = replace(block.attention, out=block.attention.out.times(300), **changes)
    convolution = replace(block.convolution, out=block.convolution.out.times(3000))
    return replace(encoder, blocks=[replace(block, attention=attention, convolution=convolution)])


@pytest.mark.parametrize("other", [Streaming(12, 12), Streaming(12, 36), Streaming(13, 26), None])
def test_a_stream_sees_its_own_chunk_and_whole_chunks_before_it(other):
    encoder = loud_attention(described("context that isn't whole chunks")[0])
    stages = Stages(written(encoder), babble(5))
    right, wrong = (read(e, stages.features) for e in (encoder, replace(encoder, streaming=other)))
    for modules in (3, 4):
        found = stages.after(modules)
        assert 4 * error(found, right[modules - 1]) < error(found, wrong[modules - 1])


@pytest.mark.parametrize("name", ["whole", "context that isn't whole chunks"])
def test_keys_are_scored_by_their_exact_distance(name):
    """Without queries, only the positions choose among the keys, over several tiles."""
    encoder = described(name)[0]
    attention = encoder.blocks[0].attention
    encoder = loud_attention(
        encoder, query=attention.query.times(0), position_bias=attention.position_bias * 40
    )
    stages = Stages(written(encoder), babble(14))
    assert error(stages.after(3), read(encoder, stages.features)[2]) < 0.05


@pytest.mark.parametrize("name", ["whole", "whole, stacked", "published, 8 x 80 ms"])
@pytest.mark.parametrize("length", [20_520, 20_650, 20_700, 21_000])
def test_a_recording_is_encoded_as_published_however_it_is_fed(name, length):
    _, model = described(name)
    samples = babble(2)[:length]
    stages = Stages(model, samples)
    expected = stages.after(stages.count)
    found = turn_output(model, samples)
    assert np.array_equal(found, expected)
    digests = set()
    recognizer = Recognizer(model)
    for piece in (length, 157, 4001):
        recognizer.start(None, live=False)
        for start in range(0, length, piece):
            recognizer.feed(samples[start : start + piece])
        recognizer.finish()
        digests.add(library.oido_encoder_digest(recognizer.handle))
    assert len(digests) == 1


def test_gain_control_makes_faint_speech_look_alike():
    _, model = described("published, 8 x 80 ms")
    loud = babble(2)
    faint, fainter = (turn_output(model, (loud * gain).astype(np.int16)) for gain in (0.3, 0.06))
    untouched = Stages(model, (loud * 0.06).astype(np.int16))
    assert 3 * error(fainter, faint) < error(untouched.after(untouched.count), faint)


@pytest.mark.parametrize("bits", [4, 8])
def test_a_quantised_matrix_keeps_every_code(bits):
    rng = np.random.default_rng(bits)
    reach = 7 if bits == 4 else 127
    # No row reaches the largest code, so new scales would change them.
    codes, scales = rng.integers(-reach + 1, reach, (20, 44)), rng.uniform(0.001, 0.1, 20)
    linear = Linear((codes * scales[:, None]).astype(np.float32), np.zeros(20), bits, scales)
    order = rng.permutation(20)
    stored = np.frombuffer(matrix(linear.times(0.37).rows(order)), np.uint8).copy()
    ones, identity = np.ones(48, np.float32), np.eye(49, 48, dtype=np.int8)
    out = np.zeros((48, 32), np.float32)
    library.oido_matrix_product(
        structure(stored, 32, 48, bits),
        structure(identity, ones, 48, 48),
        *(pointer(out), 32, False, None, None),
    )
    assert np.allclose(out[:44, :20].T / (0.37 * scales[order, None]), codes[order], atol=1e-4)
    assert not out[44:].any()
    assert not out[:, 20:].any()


def test_the_file_is_version_2_and_says_what_it_needs():
    _, model = described("whole")
    assert bytes(model.data[4:8]) == b"\2\0\0\0"
    assert next(unpack(model.data)).values[3:] == (1, model.memory.fast, model.memory.large)
    assert (model.streams, model.takes_grammar, model.languages) == (False, True, ("en",))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"streaming": Streaming(4, 8)}, "streams 160 ms at a time"),
        ({"streaming": Streaming(16, 600)}, "600 frames before"),
        ({"width": 40}, "multiple"),
        ({"channels": 24}, "24 channels"),
        ({"hidden": 100}, "100 hidden units"),
    ],
)
def test_an_encoder_that_the_engine_cannot_run_is_refused(change, message):
    with pytest.raises(OidoError, match=message):
        written(random_encoder(np.random.default_rng(0), replace(SMALL, **change)))


def test_a_stream_needs_fixed_normalisation():
    with pytest.raises(OidoError, match="can't stream"):
        written(replace(described("whole")[0], streaming=Streaming(16, 16)))


@pytest.mark.parametrize("name", ["whole, stacked", "context that isn't whole chunks"])
def test_records_out_of_place_or_in_the_other_mode_are_refused(name):
    records = list(unpack(described(name)[1].data))
    stem = next(i for i, record in enumerate(records) if record.kind == RecordKind.SUBSAMPLING)
    info = records[0]
    other_mode = replace(info, values=(*info.values[:3], 1 - info.values[3], 0, 0))
    assert Model(pack(records, 2), Path("whole")).name == "test"
    for changed in (
        [other_mode, *records[1:]],
        records[:stem],
        records[:stem] + records[stem + 1 :],
        [*records, records[stem]],
        [*records, replace(records[-1], kind=RecordKind.POOL, payload=b"")],
        [records[0], *records[2:]],
    ):
        with pytest.raises(OidoError, match="impossible contents"):
            Model(pack(changed, 2), Path("changed"))
