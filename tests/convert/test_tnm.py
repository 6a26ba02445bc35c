"""Files written from the `.tnm` and `.tlm` layouts: their sizes, and what they compute."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from oido.conformer.description import Streaming
from oido.conformer.stages import Stages
from oido.conformer.writer import model_file
from oido.convert.nemo import read_nemo
from oido.convert.tnm import read_tlm, read_tnm
from oido.core.errors import OidoError
from oido.matrices import Linear
from oido.model import Model
from oido.subwords import Ctc
from tests.convert import layouts, reading
from tests.convert.archives import made_up_tokens, nemo_of, random_streaming, random_weights
from tests.convert.checkpoints import Size, Weights, streaming_extras, warble
from tests.convert.clips import FIXTURES
from tests.convert.tiny import LANGUAGE_MODEL, STREAMING
from tests.decoders import reading as searches
from tests.decoders.rig import Rig

V2 = Size(channels=64)
# The size in bytes, the architecture, whether it is a transducer, its bits, and how it streams.
PUBLISHED = {
    "nemo8": (13_982_621, Size(), False, 8, None),
    "nemo4": (8_283_037, Size(), False, 4, None),
    "transducer": (15_469_965, Size(), True, 8, None),
    "oido_stream": (13_983_264, Size(), False, 8, Streaming(32, 128)),
    "oido_v2a": (7_705_504, V2, False, 4, Streaming(8, 64)),
    "oido_v2b": (5_931_424, replace(V2, blocks=12), False, 4, Streaming(8, 64)),
}


def as_nemo_reads(weights, streaming):
    """The same weights by way of the reader that is matched to NeMo."""
    encoder, decoder = read_nemo(nemo_of(weights))
    if streaming:
        front_end = replace(
            encoder.front_end, means=weights["mean"], deviations=weights["deviation"]
        )
        encoder = replace(encoder, front_end=front_end, streaming=streaming)
    if "stack.bias" in weights:
        stacking = Linear(weights["stack.weight"], weights["stack.bias"])
        encoder = replace(encoder, stem=replace(encoder.stem, stacking=stacking))
    return encoder, decoder


def error_of(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected - expected.mean(0))


@pytest.mark.parametrize("name", PUBLISHED)
def test_a_file_has_the_published_size_and_runs_as_its_floats_do(name):
    length, size, transducer, bits, streaming = PUBLISHED[name]
    weights, samples = random_weights(size, transducer), warble(149)
    if streaming:
        weights |= streaming_extras(size, stacked=size.channels == 64)
    chunk, left = (streaming.chunk, streaming.left) if streaming else (0, 0)
    file = layouts.tnm(weights, size, made_up_tokens(), bits, chunk, left)
    assert len(file.data) == length

    encoder, decoder = read_tnm(bytes(file.data))
    other_encoder, other_decoder = as_nemo_reads(file.rounded, streaming)
    found, expected = (reading.stages(each, samples)[-1] for each in (encoder, other_encoder))
    np.testing.assert_allclose(found, expected, atol=1e-4)
    assert decoder.tokens == made_up_tokens()
    assert reading.greedy_tokens(decoder, found) == reading.greedy_tokens(other_decoder, expected)

    model = Model(model_file(encoder, decoder, name=name), Path(name))
    engine = Stages(model, samples)
    assert error_of(engine.after(engine.count), expected) < 0.08
    assert model.streams == bool(streaming)


def test_streaming_and_stacking_match_nemos_layers_under_the_same_masks():
    encoder, ctc = read_tnm(bytes(random_streaming().data))
    found = reading.log_probabilities(ctc, reading.stages(encoder, warble(499))[-1])
    np.testing.assert_allclose(found[::3], np.load(FIXTURES / "stages.npz")["streaming"], atol=2e-4)


def language_model_weights():
    weights = Weights(3)
    weights.draw("embedding.weight", (1025, 192), 1)
    for name, columns in (("ih", 192), ("hh", 384)):
        weights.draw(f"gru.weight_{name}_l0", (3 * 384, columns), columns**-0.5)
        weights.draw(f"gru.bias_{name}_l0", 3 * 384, 0.3)
    weights.linear("output", 1025, 384, gain=3)
    return weights


def test_a_language_model_has_the_published_size_and_predicts_as_pytorch_does():
    file = layouts.tlm(language_model_weights(), 0.5, 1.5)
    assert len(file.data) == 1_288_852
    gru, tokens = read_tlm(bytes(file.data)), [18, 48, 63, 3]
    assert (gru.weight, gru.bonus) == (0.5, 1.5)

    parts = {
        "embedding": torch.nn.Embedding(1025, 192),
        "gru": torch.nn.GRU(192, 384),
        "output": torch.nn.Linear(384, 1025),
    }
    network = torch.nn.ModuleDict(parts).requires_grad_(False)
    network.load_state_dict({name: torch.tensor(value) for name, value in file.rounded.items()})
    _, hidden = network.gru(network.embedding(torch.tensor([1024, *tokens])))
    expected = network.output(hidden[0]).log_softmax(0)
    np.testing.assert_allclose(reading.next_token(gru, tokens), expected, atol=1e-4)


def test_the_engine_searches_with_a_full_size_language_model_as_the_plain_reading_does():
    gru = read_tlm(bytes(layouts.tlm(language_model_weights()).data))
    random = np.random.default_rng(0)
    head = Linear(random.normal(0, 0.3, (1025, 176)), np.zeros(1025))
    ctc, frames = Ctc(made_up_tokens(), head, gru), random.normal(size=(20, 176)).astype("f4")
    assert Rig(ctc).hear(frames).text == searches.prefix_search(ctc, frames)
    assert searches.prefix_search(ctc, frames) != searches.greedy(ctc, frames)


def test_a_language_model_that_sets_no_weight_gets_the_usual_one():
    gru = read_tlm(LANGUAGE_MODEL.read_bytes())
    assert (gru.weight, gru.bonus) == (0.3, 0.5)


@pytest.mark.parametrize(("read", "path"), [(read_tnm, STREAMING), (read_tlm, LANGUAGE_MODEL)])
def test_a_file_must_end_exactly_where_its_header_says(read, path):
    data = path.read_bytes()
    for length in (4, 30, 64, len(data) // 2, len(data) - 1):
        with pytest.raises(OidoError, match="cut off"):
            read(data[:length])
    with pytest.raises(OidoError, match="16 bytes longer"):
        read(data + bytes(16))


@pytest.mark.parametrize("value", [0, 3, 2**31, 2**32 - 1])
@pytest.mark.parametrize("offset", [4, 8, 16, 20, 24, 28, 32, 36, 56])
def test_a_wrong_size_in_the_header_is_refused(offset, value):
    data = STREAMING.read_bytes()
    with pytest.raises(OidoError):
        read_tnm(data[:offset] + value.to_bytes(4, "little") + data[offset + 4 :])


@pytest.mark.parametrize("value", [0, np.nan, -np.inf])
def test_a_deviation_that_cannot_be_divided_by_is_refused(value):
    with pytest.raises(OidoError, match="damaged"):
        read_tnm(STREAMING.read_bytes()[:-4] + np.float32(value).tobytes())
