"""Each stage of the engine against the network that it was trained as."""

from pathlib import Path

import numpy as np
import pytest
import torch

from oido.binding import library
from oido.engine import Recognizer
from oido.model import BUNDLED, Model
from oido.records import RecordKind, unpack
from oido.tables import BANDS, WINDOW
from tests.arguments import pointer
from tests.speech import quiet, say
from training.export import model_file
from training.features import FEATURE_STEP, HOP, log_mel
from training.network import CHUNK_FRAMES, Network
from training.phonemes import UNITS
from training.weights import load_model

# Uneven, and long enough for every ring of keys to wrap.
CHUNKS = [12, 12, 5, 12, 2, 12, 1, 12, 7, 12, 12, 9]
STAGES = range(len(Network(len(UNITS)).stages))


def engine_features(recognizer, samples):
    padded = np.pad(samples, (WINDOW - HOP, 0))
    codes = np.zeros((len(samples) // HOP, BANDS), np.int8)
    for hop, row in enumerate(codes):
        library.oido_inspect_features(recognizer.handle, pointer(padded[hop * HOP :]), pointer(row))
    return codes


def engine_output(recognizer, codes, chunks, stages):
    """[frame, width] after the first `stages` modules."""
    padded = np.pad(codes, ((2, 0), (0, 0)))
    out, parts, position = np.zeros(2 * CHUNK_FRAMES * 1024, np.float32), [], 0
    for frames in chunks:
        features = pointer(padded[4 * position :])
        count = library.oido_inspect_network(
            recognizer.handle, features, position, frames, stages, pointer(out)
        )
        parts.append(out[:count].copy())
        position += frames
    return np.concatenate(parts)


@torch.no_grad()
def float_outputs(network, codes, chunks):
    x, outputs = torch.from_numpy(codes * np.float32(FEATURE_STEP))[None], []
    for stage in network.stages:
        x = stage(x, chunks)
        outputs.append(x[0].numpy())
    return outputs


def error(found, expected):
    found = found.reshape(len(expected), -1)[:, : expected.shape[1]]
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


@pytest.fixture(scope="module")
def samples():
    speech = say("Set the brightness of the kitchen light to thirty seven percent, and then stop.")
    return np.concatenate([quiet(0.3), speech, quiet(3)])[: sum(CHUNKS) * 4 * HOP]


@pytest.fixture(scope="module")
def codes(model, samples):
    return engine_features(Recognizer(model), samples)


@pytest.fixture(scope="module")
def network():
    network = Network(len(UNITS))
    load_model(network, BUNDLED)
    return network


@pytest.fixture(scope="module")
def expected(network, codes):
    return float_outputs(network, codes, CHUNKS)


@pytest.mark.parametrize("gain", [0.01, 1, 3])
def test_features_are_those_of_training_to_within_their_rounding(recognizer, samples, gain):
    scaled = (samples * gain).astype(np.int16)
    exact = log_mel(scaled / np.float32(32768)) / FEATURE_STEP
    assert np.abs(engine_features(recognizer, scaled) - exact).max() < 0.56


@pytest.mark.parametrize("stage", STAGES)
def test_stage_follows_the_float_network(recognizer, codes, expected, stage):
    assert error(engine_output(recognizer, codes, CHUNKS, stage + 1), expected[stage]) < 0.06


def test_both_hear_the_same_units(recognizer, codes, expected):
    found = engine_output(recognizer, codes, CHUNKS, len(STAGES)).reshape(sum(CHUNKS), -1)
    assert (found[:, : len(UNITS)].argmax(1) == expected[-1].argmax(1)).mean() > 0.96


def test_attention_sees_exactly_the_frames_that_training_lets_it(model, codes):
    """With flat scores a head averages its values, so one frame more or less shows plainly."""
    torch.manual_seed(0)
    network = Network(len(UNITS))
    # Loud input, so that frames differ by more than their positions.
    network.stem.first.weight.data.mul_(100)
    attention = network.stages[1]
    attention.left = 8
    with torch.no_grad():
        attention.query.weight.zero_()
        attention.query.bias.zero_()
        attention.out.weight.mul_(100)
    words = next(r for r in unpack(model.data) if r.kind == RecordKind.VOCABULARY)
    flat = Model(model_file(network, "flat", words), Path("flat"))
    network.set_quantization_aware(True)
    noise = np.random.default_rng(0).integers(-127, 128, codes.shape, np.int8)
    found = engine_output(Recognizer(flat), noise, CHUNKS, 2)

    errors = {}
    for change in (-1, 0, 1):
        attention.left += change
        errors[change] = error(found, float_outputs(network, noise, CHUNKS)[1])
        attention.left -= change
    assert errors[0] < 0.6 * min(errors[-1], errors[1])


def test_other_chunks_give_another_result(network, recognizer, codes, expected):
    found = engine_output(recognizer, codes, CHUNKS, len(STAGES))
    other = float_outputs(network, codes, CHUNKS[::-1])[-1]
    assert error(found, other) > 3 * error(found, expected[-1])


def test_a_model_read_back_and_written_again_computes_the_same(model, network, recognizer, codes):
    words = next(r for r in unpack(model.data) if r.kind == RecordKind.VOCABULARY)
    again = Recognizer(Model(model_file(network, model.name, words), Path("again")))
    first, second = (engine_output(r, codes, CHUNKS, len(STAGES)) for r in (recognizer, again))
    assert error(second, first.reshape(sum(CHUNKS), -1)) < 0.05
