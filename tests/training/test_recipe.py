"""The recipe from end to end, on a few seconds of speech."""

import numpy as np
import pytest
import torch

from oido.core.hearing import Card
from oido.engine import Recognizer
from oido.model import BUNDLED, Model
from oido.transcription import transcribe_whole
from tests.speech import say, spoken_file
from training import export, train
from training.network import HIDDEN, WHISPER_HIDDEN, FeedForward, Network
from training.phonemes import UNITS
from training.prune import prune

SENTENCES = ["turn on the kitchen light", "what time is it", "the old man walked slowly"]


@pytest.fixture
def manifest(tmp_path):
    """These voices only show that the recipe runs: what it makes here is thrown away."""
    rows = "".join(f"{spoken_file(text)}\t{text}\n" for text in SENTENCES)
    (tmp_path / "speech.tsv").write_text(f"file\ttext\n{rows}")
    return str(tmp_path / "speech.tsv")


def test_a_run_starts_from_a_model_resumes_and_exports(manifest, tmp_path):
    checkpoint, options = tmp_path / "checkpoint.pt", ["--speech", manifest, "--batch-seconds", "4"]
    train.main([str(tmp_path), "--start", str(BUNDLED), "--hours", "0.002", *options])
    first = torch.load(checkpoint)
    train.main([str(tmp_path), "--hours", "0.004", "--aware", "1", *options])
    second = torch.load(checkpoint)
    assert 0.002 <= first["hours"] < 0.004 <= second["hours"]
    steps = {int(state["step"]) for state in second["optimizer"]["state"].values()}
    assert steps == {second["step"]}
    head = f"stages.{len(Network(len(UNITS)).stages) - 1}.out.weight"
    assert not torch.equal(first["network"][head], second["network"][head])

    export.main([str(checkpoint), str(tmp_path / "new.oido"), "--prose", manifest])
    recognizer = Recognizer(Model.load(tmp_path / "new.oido"))
    assert transcribe_whole(recognizer, None, [say(SENTENCES[2])]).text == SENTENCES[2]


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
