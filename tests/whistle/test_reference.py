"""The engine against the publisher's own code, stage by stage. See make_reference.py."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest

from oido.binding import library
from oido.convert.cact import convert
from oido.engine import Recognizer
from oido.model import Model
from oido.tables import FEATURE_STEP
from oido.whistle.network import Sizes
from tests.arguments import pointer

from .models import CHANNEL_STEP, FIXTURES, LOGIT_STEP, PARITY_TOKENS, parity_audio, random_cact

SIZES = Sizes()
REFERENCE = np.load(FIXTURES / "reference.npz")


def error(found, expected):
    """The root mean square of the difference, relative to that of the reference."""
    expected = expected.astype(np.float32)
    return float(np.linalg.norm(found - expected) / np.linalg.norm(expected))


@cache
def published_size(bits):
    return random_cact(SIZES, bits)


def engine(bits, depth):
    return Recognizer(Model(convert(published_size(bits), name="x", depth=depth), Path("x")))


def features(recognizer):
    samples = parity_audio()
    out = np.empty((len(samples) // 160, 80), np.int16)
    library.oido_inspect_levels(recognizer.handle, pointer(samples), len(samples), pointer(out))
    return out


def encoder(recognizer, blocks):
    heard = features(recognizer)
    out = np.empty((-(-len(heard) // 8), SIZES.width), np.float32)
    library.oido_inspect_whistle_encoder(
        recognizer.handle, pointer(heard), len(heard), blocks, pointer(out)
    )
    return out[:, ::CHANNEL_STEP]


def decoder(recognizer, layers, width):
    tokens = np.array(PARITY_TOKENS, np.uint32)
    out = np.empty((len(tokens), width), np.float32)
    library.oido_inspect_whistle_decoder(
        recognizer.handle, pointer(tokens), len(tokens), layers, pointer(out)
    )
    return out


def test_features_match():
    found = features(engine(2, 2)) * FEATURE_STEP
    assert np.abs(found - REFERENCE["features"]).max() < 0.01


@pytest.mark.parametrize("bits", [2, 4])
def test_stem_every_block_and_the_encoders_output_match(bits):
    recognizer = engine(bits, 2)
    stages = REFERENCE[f"{bits} bits encoder"]
    errors = [error(encoder(recognizer, index), stage) for index, stage in enumerate(stages)]
    assert len(errors) == SIZES.blocks + 2
    assert errors[0] < 0.02
    assert max(errors) < 0.04


@pytest.mark.parametrize("depth", [4, 8])
@pytest.mark.parametrize("bits", [2, 4])
def test_every_layer_and_the_logits_match(bits, depth):
    recognizer = engine(bits, depth)
    encoder(recognizer, SIZES.blocks + 1)
    layers = REFERENCE[f"{bits} bits depth {depth} layers"]
    errors = [
        error(decoder(recognizer, index + 1, SIZES.width)[:, ::CHANNEL_STEP], layer)
        for index, layer in enumerate(layers)
    ]
    logits = decoder(recognizer, depth + 1, SIZES.tokens)[:, ::LOGIT_STEP]
    errors.append(error(logits, REFERENCE[f"{bits} bits depth {depth} logits"]))
    assert len(errors) == depth + 1
    assert max(errors) < (0.02 if depth == 4 else 0.023)
