"""Whole turns, with a tiny model that the publisher's code trained and wrote."""

from pathlib import Path

import numpy as np
import pytest

from oido.audio import read_samples
from oido.bench.shapes import babble
from oido.binding import library
from oido.convert.cact import convert
from oido.convert.check import BUILT_IN
from oido.core.grammar.bias import compile_names
from oido.core.result import Kind, Reason
from oido.engine import Grammar, Recognizer
from oido.model import Model
from oido.transcription import transcribe_live, transcribe_whole
from oido.whistle.network import Matrix
from oido.whistle.shape import endless_network, random_network
from oido.whistle.writer import write
from tests.convert.clips import SPANISH
from tests.speech import RATE, joined, quiet, trimmed

from .models import GERMAN, RUNNER_UP, TINY, TRAINED, WRITTEN, spoken, trained_cact, trained_model

COMMAND = "turn on the kitchen light"


@pytest.fixture
def recognizer():
    return Recognizer(trained_model())


def hear(recognizer, samples, grammar=None, **options):
    recognizer.start(grammar, live=False, **options)
    recognizer.feed(samples)
    return recognizer.finish()


@pytest.mark.parametrize("said", WRITTEN)
def test_it_writes_what_was_said_and_detects_the_language(recognizer, said):
    result = hear(recognizer, spoken(said))
    assert (result.kind, result.reason) == (Kind.FREE, Reason.NO_GRAMMAR)
    assert result.text == result.heard == WRITTEN[said]
    assert result.confidence > 80
    assert recognizer.language == ("es" if said in SPANISH else "en")


def test_letters_that_come_as_bytes_are_put_together(recognizer):
    text = hear(recognizer, read_samples(BUILT_IN["es"].audio)).text
    assert text == "Los niños están en el jardín y su madre prepara la comida en casa."


def test_a_chosen_language_is_used_for_that_turn_alone(recognizer):
    assert hear(recognizer, spoken(COMMAND), language="de").text == GERMAN
    assert recognizer.language == "de"
    assert hear(recognizer, spoken(COMMAND)).text == WRITTEN[COMMAND]


def test_a_file_with_one_language_always_uses_it():
    model = Model(convert(trained_cact(), name="x", language="de"), TRAINED)
    assert hear(Recognizer(model), spoken(COMMAND)).text == GERMAN


def test_the_homes_names_settle_a_doubt_and_change_nothing_else(recognizer):
    names = Grammar(trained_model(), compile_names(["Siobhán", "Office", "Lista", "Oats"]).data)
    for said, text in (WRITTEN | RUNNER_UP).items():
        result = hear(recognizer, spoken(said), names)
        assert (result.kind, result.text) == (Kind.FREE, text)


def test_a_name_that_goes_no_further_is_taken_back(recognizer):
    samples, steps = spoken("call Siobhan"), []
    names = Grammar(trained_model(), compile_names(["Siobhra"]).data)
    result = hear(
        recognizer, samples, names, on_progress=lambda _: steps.append(recognizer.partial)
    )
    assert "Call Siobh" in steps
    assert result.text == "Call Shivon."


def test_a_live_turn_ends_by_itself(recognizer):
    speech = joined(quiet(2), spoken(COMMAND))
    result = transcribe_live(recognizer, None, [speech, quiet(5)])
    assert result.text == WRITTEN[COMMAND]
    assert result.speech_end_s == pytest.approx(len(speech) / RATE, abs=0.4)
    assert result.end_s < len(speech) / RATE + 1


def test_the_tail_of_the_wake_word_does_not_decide_the_language(recognizer):
    tail, said = trimmed(spoken(COMMAND))[-3000:], "apaga la luz de la cocina"
    samples = joined(quiet(0.1), tail, quiet(1.5), spoken(said), quiet(2))
    assert transcribe_live(recognizer, None, [samples]).text == WRITTEN[said]
    assert recognizer.language == "es"


def test_a_long_recording_is_cut_at_its_pauses(recognizer):
    speech = joined(*[spoken(COMMAND), quiet(1)] * 12)
    result = transcribe_whole(recognizer, None, [speech])
    assert len(speech) > 25 * RATE
    assert (result.kind, result.reason) == (Kind.FREE, Reason.NO_GRAMMAR)


def test_the_way_it_is_fed_makes_no_difference(recognizer):
    samples, outcomes = spoken(COMMAND), set()
    for size in (len(samples), 1000, 37):
        recognizer.start(None, live=False)
        for start in range(0, len(samples), size):
            recognizer.feed(samples[start : start + size])
        outcomes.add((recognizer.finish(), library.oido_encoder_digest(recognizer.handle)))
    assert len(outcomes) == 1


HISS = np.random.default_rng(0).normal(0, 1000, 4 * RATE)
HUM = 3000 * np.sin(2 * np.pi * 300 * np.arange(4 * RATE) / RATE)
NO_SPEECH = {
    "nothing": [],
    "one sample": [9000],
    "zeros": np.zeros(RATE),
    "an offset": np.full(2 * RATE, 5000),
    "a still room": quiet(3),
    "a fan": HISS,
    "a fan, in a file that is padded with zeros": np.pad(HISS, RATE),
    "a hum": HUM + HISS / 30,
    "a click in a short file": joined(quiet(0.3), [20_000, -20_000], quiet(0.3)),
    "a click": joined(quiet(3), [20_000, -20_000], quiet(3)),
}


@pytest.mark.parametrize("sound", NO_SPEECH)
def test_what_is_not_speech_gives_no_words(recognizer, sound):
    result = hear(recognizer, joined(np.asarray(NO_SPEECH[sound], float)))
    assert (result.kind, result.reason, result.text) == (Kind.NONE, Reason.NO_SPEECH, "")


def test_speech_in_loud_noise_passes_the_gate(recognizer):
    speech = spoken(COMMAND)
    noise = HISS[: len(speech)] * speech.std() / HISS.std()
    assert hear(recognizer, joined(speech + noise)).kind == Kind.FREE


def test_progress_rises_and_the_text_grows_with_it(recognizer):
    seen = []
    result = hear(
        recognizer,
        spoken(COMMAND),
        on_progress=lambda done: seen.append((done, recognizer.partial)),
    )
    shares, texts = zip(*seen, strict=True)
    assert list(shares) == sorted(shares)
    assert shares[0] < 20 and 80 < shares[-1] < 100
    assert all(result.text.startswith(text) for text in texts)
    assert {"", "Turn on", result.text} <= set(texts)


@pytest.mark.parametrize("per_cent", [0, 30, 80])
def test_an_abandoned_turn_gives_nothing_and_the_next_is_whole(recognizer, per_cent):
    result = hear(recognizer, spoken(COMMAND), on_progress=lambda done: done < per_cent)
    assert (result.kind, result.text) == (Kind.NONE, "")
    assert hear(recognizer, spoken(COMMAND)).text == WRITTEN[COMMAND]


def random_recognizer(network, **options):
    return Recognizer(Model(write(network, name="x", **options), Path("x")))


def test_a_loop_ends_the_text_and_is_written_once():
    network = random_network(TINY, 2)
    embedding = network.matrices["embedding"]
    # Every language's token is then token 4, which drowns all else and so predicts itself.
    indices = embedding.indices.copy()
    indices[TINY.text_tokens :] = indices[4]
    embedding.norms[[4, *range(TINY.text_tokens, TINY.tokens)]] = 100
    network.matrices["embedding"] = Matrix(indices, embedding.norms)
    network.arrays["decoder.norm"][:] = 0
    result = hear(random_recognizer(network), babble(3))
    assert (result.text, result.reason) == ("aaa", Reason.NO_GRAMMAR)


def test_a_text_that_never_ends_is_cut_at_the_models_rate():
    result = hear(random_recognizer(endless_network(TINY), tokens_per_second=4), babble(4))
    assert (len(result.text.split()), result.reason) == (16, Reason.TOO_LONG)


def test_the_longest_utterance_fills_the_text_and_no_more():
    result = hear(random_recognizer(endless_network(TINY)), babble(21))
    assert (len(result.text), result.reason, round(result.end_s)) == (511, Reason.TOO_LONG, 20)
