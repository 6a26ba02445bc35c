"""The recipe from end to end, on a few seconds of speech."""

import json
import shutil

import numpy as np
import pytest
import soundfile
import torch

from oido.core.hearing import Card
from oido.engine import Recognizer
from oido.model import BUNDLED, Model
from oido.records import RecordKind, unpack
from oido.transcription import transcribe_whole
from tests.speech import quiet, say, spoken_file
from training import export, pack, teacher, train
from training.alignment import LONGEST_PHRASE
from training.features import FRAME_SAMPLES, RATE
from training.network import HIDDEN, WHISPER_HIDDEN, FeedForward, Network, even_bounds
from training.optimizer import STEP_RMS, Muon
from training.phonemes import UNITS, sounds
from training.prune import prune
from training.quantize import rounded
from training.tapes import Phrase
from training.weights import stored_network

SENTENCES = ["turn on the kitchen light", "what time is it", "the old man walked slowly"]


@pytest.fixture
def manifest(tmp_path):
    """These voices only show that the recipe runs: what it makes here is thrown away."""
    rows = "".join(f"{shutil.copy(spoken_file(text), tmp_path)}\t{text}\n" for text in SENTENCES)
    (tmp_path / "speech.tsv").write_text(f"file\ttext\n{rows}")
    return str(tmp_path / "speech.tsv")


def test_a_run_starts_from_a_model_resumes_and_exports(manifest, tmp_path, monkeypatch):
    tapes = str(tmp_path / "tapes")
    pack.main([manifest, tapes])
    # The teacher is small and keeps its random weights, to save a download.
    monkeypatch.setattr(teacher, "load_encoder", lambda *_: None)
    monkeypatch.setattr(teacher, "WIDTH", 64)
    teacher.main([tapes])
    checkpoint, options = tmp_path / "checkpoint.pt", ["--speech", tapes, "--rows", "1"]
    train.main([str(tmp_path), "--start", str(BUNDLED), "--hours", "0.003", *options])
    first = torch.load(checkpoint)
    train.main([str(tmp_path), "--hours", "0.009", "--aware", "1", *options])
    second = torch.load(checkpoint)
    assert 0.003 <= first["hours"] < 0.009 <= second["hours"]
    steps = {int(state["step"]) for state in second["optimizers"][1]["state"].values()}
    assert steps == {second["step"]}
    head = f"stages.{len(Network(len(UNITS)).stages) - 1}.out.weight"
    assert not torch.equal(first["network"][head], second["network"][head])
    assert second["readers"]["0.weight"].any()

    export.main([str(checkpoint), str(tmp_path / "new.oido"), "--prose", manifest])
    recognizer = Recognizer(Model.load(tmp_path / "new.oido"))
    assert transcribe_whole(recognizer, None, [say(SENTENCES[2])]).text == SENTENCES[2]


def packed(folder, samples, text):
    soundfile.write(folder / "clip.wav", samples, RATE)
    (folder / "clip.tsv").write_text(f"file\ttext\nclip.wav\t{text}\n")
    pack.main([str(folder / "clip.tsv"), str(folder)])
    return [
        Phrase(*row) for index in folder.glob("*.json") for row in json.loads(index.read_text())
    ]


def spelled(text):
    return [unit for word in text.split() for unit in sounds(word)[0]]


def test_a_clip_is_cut_at_its_pause_and_trimmed(tmp_path):
    first, second = say(SENTENCES[0]), say(SENTENCES[1])
    samples = np.concatenate([quiet(2), first, quiet(0.6), second, quiet(2)])
    phrases = packed(tmp_path, samples, " ".join(SENTENCES[:2]))
    assert [(phrase.units, phrase.rival, phrase.follows) for phrase in phrases] == [
        (spelled(SENTENCES[0]), spelled("turn off the kitchen light"), False),
        (spelled(SENTENCES[1]), [], True),
    ]
    length = soundfile.info(tmp_path / "000000.flac").frames
    assert length == FRAME_SAMPLES * sum(phrase.frames for phrase in phrases)
    assert length < len(first) + len(second) + RATE


def test_a_long_sentence_is_cut_to_fit_a_row_and_loses_no_word(tmp_path):
    text = " and ".join([SENTENCES[2]] * 6)
    phrases = packed(tmp_path, say(text), text)
    assert sum(phrase.frames for phrase in phrases) > LONGEST_PHRASE
    assert max(phrase.frames for phrase in phrases) <= LONGEST_PHRASE
    assert [unit for phrase in phrases for unit in phrase.units] == spelled(text)


@pytest.mark.parametrize("text", [SENTENCES[2], "what time is it " * 20])
def test_a_clip_with_the_wrong_text_is_left_out(tmp_path, text):
    assert not packed(tmp_path, say(SENTENCES[1]), text)


@pytest.mark.parametrize("text", ["", "what time is 1t"])
def test_a_clip_without_usable_text_is_kept_for_its_lesson(tmp_path, text):
    assert [phrase.units for phrase in packed(tmp_path, say(SENTENCES[1]), text)] == [[]]


def test_a_silent_clip_is_left_out(tmp_path):
    assert not packed(tmp_path, np.zeros(RATE, np.int16), "yes")


@torch.no_grad()
def test_training_rounds_weights_as_the_file_does_and_keeps_the_exact_ones(tmp_path):
    torch.manual_seed(0)
    network = Network(len(UNITS))
    layer = next(stage for stage in network.stages if isinstance(stage, FeedForward)).down
    layer.weight[:, :384] *= 3
    exact = layer.weight.clone()
    words = next(r for r in unpack(Model.load().data) if r.kind == RecordKind.VOCABULARY)
    (tmp_path / "new.oido").write_bytes(export.model_file(network, "new", words))
    with rounded(network):
        stored = stored_network(tmp_path / "new.oido").stages[2].down.weight
        assert torch.allclose(layer.weight, stored, atol=1e-6)
    assert torch.equal(layer.weight, exact)


@pytest.mark.parametrize("shape", [(16, 48), (48, 16)])
def test_the_optimiser_steps_as_far_along_weak_directions_as_along_strong_ones(shape):
    torch.manual_seed(0)
    weights = [torch.zeros(shape, requires_grad=True) for _ in range(2)]
    for weight, scale in zip(weights, (1e-3, 1e3), strict=True):
        left, _, right = torch.linalg.svd(torch.randn(shape), False)
        weight.grad = scale * left * torch.logspace(0, -2, 16) @ right
    Muon([{"params": weights, "lr": 1}], torch.float32).step()
    for weight in weights:
        sizes = torch.linalg.svdvals(weight)
        assert sizes.min() > sizes.max() / 2
        assert weight.square().mean().sqrt().item() == pytest.approx(STEP_RMS, rel=0.2)
        assert (weight * weight.grad).sum() < 0


@torch.no_grad()
def test_pruning_loses_nothing_when_units_repeat_each_other():
    torch.manual_seed(0)
    network = Network(len(UNITS), WHISPER_HIDDEN)
    stages = [stage for stage in network.stages if isinstance(stage, FeedForward)][:4]
    for stage in stages:
        for parameter in stage.up.parameters():
            parameter[768:] = parameter[:768]
    features, bounds = torch.randn(4, 960, 80), even_bounds(240)
    before = network(features, bounds)
    prune(network, lambda: network(features, bounds))
    assert tuple(stage.up.out_features for stage in stages) == HIDDEN
    assert np.linalg.norm(network(features, bounds) - before) < 0.03 * np.linalg.norm(before)


def test_the_bundled_model_states_the_memory_that_it_needs(model):
    assert Card.read(model.data).memory == model.memory.fast + model.memory.large
