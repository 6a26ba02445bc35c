"""Small trained models give their sentences after import, in floats and on the engine."""

import pytest

from oido.bench.chip import Budget, OnChip
from oido.bench.turns import OnComputer, play
from oido.engine import Recognizer
from oido.transcription import transcribe_live, transcribe_whole
from tests.convert import reading
from tests.convert.clips import SENTENCES, clip
from tests.convert.tiny import CTC, STREAMING, TRANSDUCER, description, tiny_model
from tests.speech import joined, quiet

FILES = {"ctc": CTC, "transducer": TRANSDUCER, "streaming": STREAMING}


@pytest.fixture(params=[*FILES, "ctc+lm", "streaming+lm"])
def model(request):
    name, _, language_model = request.param.partition("+")
    return tiny_model(FILES[name], language_model=bool(language_model))


@pytest.mark.parametrize("name", FILES)
def test_the_floats_give_every_sentence(name):
    heard = [reading.greedy_text(*description(FILES[name]), clip(text)) for text in SENTENCES]
    assert heard == list(SENTENCES)


def test_the_engine_gives_every_sentence(model):
    recognizer = Recognizer(model)
    heard = [transcribe_whole(recognizer, None, [clip(text)]).text for text in SENTENCES]
    assert heard == list(SENTENCES)


def test_the_engine_gives_every_sentence_from_a_microphone(model):
    recognizer, turns = Recognizer(model), (joined(quiet(1), clip(text)) for text in SENTENCES)
    assert [transcribe_live(recognizer, None, [turn]).text for turn in turns] == list(SENTENCES)


@pytest.mark.usefixtures("cross_tools")
def test_the_chip_gives_the_same_text_and_bits(model):
    chip = OnChip(model, None, Budget(96 << 10, 8 << 20))
    for text in ("don't unlock the side door", "apaga la luz del salón"):
        turn = play(chip, clip(text))
        assert turn.result.to_result().text == text
        assert turn.matches(play(OnComputer(model, None), clip(text)))
