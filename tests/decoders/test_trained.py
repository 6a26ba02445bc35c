"""Speech through the whole engine, with the tiny trained models and a home's grammar."""

import numpy as np
import pytest

from oido.core.errors import OidoError
from oido.core.grammar.compiler import compile_grammar
from oido.core.result import Kind
from oido.engine import Grammar, Recognizer
from oido.home import grammar_from_files
from tests.convert.clips import clip
from tests.convert.tiny import CTC, STREAMING, TRANSDUCER, tiny_model
from tests.speech import RATE

HOME = """
areas: [{name: Kitchen}, {name: Study}, {name: Loft}]
entities:
  - {name: Kitchen Light, domain: light, area: Kitchen}
  - {name: Loft Light, domain: light, area: Loft}
  - {name: Study Fan, domain: fan, area: Study}
  - {name: Side Door, domain: lock}
  - {name: Shopping List, domain: todo}
"""


@pytest.fixture(scope="module", params=[CTC, STREAMING], ids=["whole", "streaming"])
def hear(request, tmp_path_factory):
    model = tiny_model(request.param, language_model=True)
    home = tmp_path_factory.mktemp("home") / "home.yaml"
    home.write_text(HOME)
    grammar = Grammar(model, grammar_from_files(home, [], model.units).data)
    recognizer = Recognizer(model)

    def hear(samples, live=False):
        recognizer.start(grammar, live)
        recognizer.feed(samples)
        recognizer.feed(np.zeros(3 * RATE * live, np.int16))
        return recognizer.finish()

    return hear


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize(
    "text",
    [
        "turn on the Study Fan",
        "turn off the Study Fan",
        "turn off the lights in the Loft",
        "lock the Side Door",
        "unlock the Side Door",
        "add oat milk to my Shopping List",
        "set a timer for 13 minutes",
        "set a timer for 30 minutes",
    ],
)
def test_a_command_is_obeyed(hear, text, live):
    result = hear(clip(text.lower().replace("13", "thirteen").replace("30", "thirty")), live)
    assert (result.kind, result.text) == (Kind.COMMAND, text)


@pytest.mark.parametrize(
    "words",
    [
        "don't turn on the kitchen light",
        "don't unlock the side door",
        "unlock the shed door",
        "unlock the front door",
        "turn on the floor lamp",
        "how long do i boil a duck egg",
        "abre la puerta del garaje",
    ],
)
def test_a_near_miss_is_free_text(hear, words):
    result = hear(clip(words))
    assert (result.kind, result.text) == (Kind.FREE, words)


@pytest.mark.parametrize("cut_ms", [50, 100, 150, 200])
def test_a_clipped_unlock_never_locks(hear, cut_ms):
    samples = clip("unlock the side door")
    onset = np.argmax(np.abs(samples) > 1000)
    result = hear(samples[onset + cut_ms * RATE // 1000 :])
    assert result.kind is not Kind.COMMAND or result.text == "unlock the Side Door"


def test_a_transducer_gives_free_text_and_takes_no_grammar():
    words, model = "unlock the side door", tiny_model(TRANSDUCER)
    with pytest.raises(OidoError, match="another model"):
        Grammar(model, compile_grammar(tiny_model(CTC).units, None, phrases=[words]).data)
    recognizer = Recognizer(model)
    recognizer.start(None, live=False)
    recognizer.feed(clip(words))
    result = recognizer.finish()
    assert (result.kind, result.text) == (Kind.FREE, words)
