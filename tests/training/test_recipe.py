"""The recipe from end to end, on a few seconds of speech."""

import shutil

import numpy as np
import pytest
import soundfile
import torch

from oido.core.hearing import Card
from oido.engine import Recognizer
from oido.model import BUNDLED, Model
from oido.transcription import transcribe_whole
from tests.speech import say, spoken_file
from training import export, teacher, train
from training.corpus import LESSON_LAG, LESSON_WIDTH, Clip, Target, batches
from training.network import HIDDEN, WHISPER_HIDDEN, FeedForward, Network
from training.optimizer import Soap
from training.phonemes import UNITS
from training.prune import prune

SENTENCES = ["turn on the kitchen light", "what time is it", "the old man walked slowly"]


@pytest.fixture
def manifest(tmp_path):
    """These voices only show that the recipe runs: what it makes here is thrown away."""
    rows = "".join(f"{shutil.copy(spoken_file(text), tmp_path)}\t{text}\n" for text in SENTENCES)
    (tmp_path / "speech.tsv").write_text(f"file\ttext\n{rows}")
    return str(tmp_path / "speech.tsv")


def test_a_run_starts_from_a_model_resumes_and_exports(manifest, tmp_path, monkeypatch):
    # The teacher keeps its random weights, to save a download.
    monkeypatch.setattr(teacher, "load_encoder", lambda *_: None)
    teacher.main([manifest])
    checkpoint, options = tmp_path / "checkpoint.pt", ["--speech", manifest, "--batch-seconds", "4"]
    train.main([str(tmp_path), "--start", str(BUNDLED), "--hours", "0.003", *options])
    first = torch.load(checkpoint)
    train.main([str(tmp_path), "--hours", "0.009", "--aware", "1", *options])
    second = torch.load(checkpoint)
    assert 0.003 <= first["hours"] < 0.009 <= second["hours"]
    steps = {int(state["step"]) for state in second["optimizer"]["state"].values()}
    assert steps == {second["step"]}
    head = f"stages.{len(Network(len(UNITS)).stages) - 1}.out.weight"
    assert not torch.equal(first["network"][head], second["network"][head])
    assert second["readers"]["0.weight"].any()

    export.main([str(checkpoint), str(tmp_path / "new.oido"), "--prose", manifest])
    recognizer = Recognizer(Model.load(tmp_path / "new.oido"))
    assert transcribe_whole(recognizer, None, [say(SENTENCES[2])]).text == SENTENCES[2]


def test_a_lesson_moves_with_its_clip(tmp_path):
    clip, rng = Clip(tmp_path / "clip.wav", 4, Target([1], [])), np.random.default_rng(0)
    samples, lesson = np.zeros((100, 640)), np.zeros((100, LESSON_WIDTH), np.float16)
    samples[20:90] = rng.normal(0, 0.02, (70, 640))
    samples[80] *= 10
    lesson[80] = 1
    soundfile.write(clip.path, samples.flatten(), 16_000)
    np.save(clip.lesson, lesson)
    batch = next(batches([clip] * 12, lambda speech, *quiet: np.pad(speech, quiet), rng, 60))
    loudest = np.exp(4 * batch.features).sum(2).argmax(1) / 4
    taught = np.nanargmax(batch.lessons[:, :, 0], 1)
    assert np.ptp(loudest) > 8
    assert np.median(np.abs(taught - LESSON_LAG - loudest)) < 1


def test_the_optimiser_learns_along_directions_of_little_variance():
    def error_left(make):
        torch.manual_seed(0)
        mixing = torch.logspace(0, -2, 16)[:, None] * torch.linalg.qr(torch.randn(16, 16))[0]
        weight, wanted = torch.zeros(16, 16, requires_grad=True), torch.randn(16, 16) / 4
        optimizer = make([{"params": [weight]}])
        for step in range(200):
            optimizer.param_groups[0]["lr"] = 0.02 * (1 - step / 200)
            optimizer.zero_grad()
            (torch.randn(64, 16) @ mixing @ (weight - wanted)).square().mean().backward()
            optimizer.step()
        return (weight - wanted).norm()

    assert error_left(lambda groups: Soap(groups, torch.float32)) < error_left(torch.optim.Adam) / 2


@torch.no_grad()
def test_pruning_loses_nothing_when_units_repeat_each_other():
    torch.manual_seed(0)
    network = Network(len(UNITS), WHISPER_HIDDEN)
    stages = [stage for stage in network.stages if isinstance(stage, FeedForward)][:4]
    for stage in stages:
        for parameter in stage.up.parameters():
            parameter[768:] = parameter[:768]
    features, chunks = torch.randn(4, 960, 80), [12] * 20
    before = network(features, chunks)
    prune(network, lambda: network(features, chunks))
    assert tuple(stage.up.out_features for stage in stages) == HIDDEN
    assert np.linalg.norm(network(features, chunks) - before) < 0.03 * np.linalg.norm(before)


def test_the_bundled_model_states_the_memory_that_it_needs(model):
    assert Card.read(model.data).memory == model.memory.fast + model.memory.large
