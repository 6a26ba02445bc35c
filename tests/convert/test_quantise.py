"""Quantisation to four bits."""

from dataclasses import replace

import numpy as np
import pytest

from oido.conformer.writer import model_file
from oido.convert.floats import product
from oido.convert.nemo import read_nemo
from oido.convert.quantise import most_saved, shrunk, to_four_bits, usual_saving
from oido.engine import Recognizer
from oido.matrices import Linear
from oido.model import Model
from oido.transcription import transcribe_whole
from tests.convert.archives import random_nemo
from tests.convert.clips import SENTENCES, clip
from tests.convert.tiny import CTC, TRANSDUCER, description


def test_making_up_for_errors_beats_rounding_on_inputs_it_has_not_seen():
    random = np.random.default_rng(0)
    linear = Linear(random.laplace(size=(64, 96)), np.zeros(64))
    inputs = random.normal(size=(2000, 24)) @ random.normal(size=(24, 96)) + 3
    inputs += random.normal(size=inputs.shape)

    def error_of(narrow):
        codes, scales = narrow.rounded()
        assert codes.min() >= -8 and codes.max() <= 7
        stored = replace(narrow, weight=codes * scales[:, None])
        return np.mean((product(stored, inputs[1000:]) - product(linear, inputs[1000:])) ** 2)

    assert error_of(to_four_bits(linear, inputs[:1000])) < error_of(replace(linear, bits=4)) / 4


@pytest.mark.parametrize("path", [CTC, TRANSDUCER])
def test_a_trained_model_gives_every_sentence_in_four_bits(path):
    encoder, decoder = description(path)
    narrow = shrunk(encoder, most_saved(encoder))
    assert most_saved(narrow) == 0
    recognizer = Recognizer(Model(model_file(narrow, decoder, name=""), path))
    heard = [transcribe_whole(recognizer, None, [clip(text)]).text for text in SENTENCES]
    assert heard == list(SENTENCES)


def test_nvidias_model_comes_to_at_most_eight_and_a_half_megabytes():
    encoder, ctc = read_nemo(random_nemo())
    mixed = shrunk(encoder, usual_saving(encoder))
    assert most_saved(mixed) > 0, "some of it keeps eight bits"
    assert 8_400_000 < len(model_file(mixed, ctc, name="nvidia-ctc")) <= 8_500_000
