"""A language model that we build, as the engine reads it."""

from pathlib import Path

import numpy as np
import pytest

from oido import tables
from oido.engine import Recognizer
from oido.model import Model
from oido.records import RecordKind, unpack
from oido.transcription import transcribe_whole
from tests.speech import say
from training.language import chances_after, language_model
from training.ngrams import WORD_BITS, Text
from training.vocabulary import vocabulary

# Only the word before "will" tells how the last one is spelled.
SENTENCES = ["the captain will write", "the teacher will right"]


def heard(model, language, version):
    words = vocabulary(language, np.zeros((0, 0)))
    info, *rest = [words if r.kind == RecordKind.VOCABULARY else r for r in unpack(model.data)]
    recognizer = Recognizer(Model(tables.packed(info, rest, version=version), Path("made")))
    return [transcribe_whole(recognizer, None, [say(text)]).text for text in SENTENCES]


@pytest.fixture(scope="module")
def trigram():
    return language_model([Text(SENTENCES * 20, 0.5)], 2000, 5000, 100)


def test_the_two_words_before_choose_between_words_that_sound_alike(model, trigram):
    assert heard(model, trigram, 3) == SENTENCES


def test_a_file_of_version_2_goes_by_the_last_word(model):
    bigram = language_model([Text(SENTENCES * 20 + SENTENCES[:1] * 20, 0.5)], 2000, 5000, 0)
    assert heard(model, bigram, 2) == ["the captain will write", "the teacher will write"]


@pytest.mark.parametrize("word", ["the", "will", "of"])
def test_the_chances_after_a_word_add_up_to_one(trigram, word):
    keys = trigram.words.index(word) << WORD_BITS | np.arange(len(trigram.words))
    assert chances_after(trigram.pairs, trigram.alone, keys).sum() == pytest.approx(1, abs=0.15)
