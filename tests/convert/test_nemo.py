"""Reading NeMo's archives: the same numbers as NeMo, and nothing else let in."""

import gzip
import io
import os
import pickle
import tarfile
import zipfile

import numpy as np
import pytest
import torch
import yaml

from oido.convert.checkpoint import read_checkpoint
from oido.convert.nemo import read_nemo
from oido.core.errors import OidoError
from tests.convert import reading
from tests.convert.archives import archive, checkpoint, members, random_nemo, trained_state
from tests.convert.checkpoints import warble
from tests.convert.clips import FIXTURES, clip

CONFIG, WEIGHTS = "./model_config.yaml", "./model_weights.ckpt"
SAID = "turn off the kitchen light"


@pytest.fixture(scope="module")
def from_nemo():
    return np.load(FIXTURES / "stages.npz")


def test_every_stage_of_the_full_size_model_matches_nemo(from_nemo):
    encoder, ctc = read_nemo(random_nemo())
    features, subsampling, *modules = reading.stages(encoder, warble())
    found = {"features": features[:-1], "subsampling": subsampling}
    found |= {f"block_{index}": x for index, x in enumerate(modules[4::5])}
    found["log_probabilities"] = reading.log_probabilities(ctc, modules[-1])
    assert set(found) == set(from_nemo) - {"transducer_tokens", "streaming"}
    for name, values in found.items():
        np.testing.assert_allclose(values[::6], from_nemo[name], atol=2e-4, err_msg=name)


def test_the_full_size_transducer_gives_the_tokens_that_nemo_does(from_nemo):
    encoder, transducer = read_nemo(random_nemo(transducer=True))
    tokens = reading.greedy_tokens(transducer, reading.stages(encoder, warble())[-1])
    assert tokens == from_nemo["transducer_tokens"].tolist()


def heard(data):
    return reading.greedy_text(*read_nemo(data), clip(SAID))


def test_an_archive_need_not_be_compressed():
    assert heard(gzip.decompress((FIXTURES / "ctc.nemo").read_bytes())) == SAID


def test_a_tokenizer_is_found_when_the_configuration_names_a_path_that_is_gone():
    parts = members()
    config = yaml.safe_load(parts[CONFIG])
    config["tokenizer"]["model_path"] = "/data/tokenizers/v1/tokenizer.model"
    assert heard(archive(parts | {CONFIG: yaml.dump(config).encode()})) == SAID


def test_a_transducer_without_dropout_is_read():
    path = FIXTURES / "transducer.nemo"
    state = {k.replace("joint_net.2", "joint_net.1"): v for k, v in trained_state(path).items()}
    assert heard(archive(members(path) | {WEIGHTS: checkpoint(state)})) == SAID


def test_views_of_a_shared_storage_are_read_as_they_were_saved():
    whole = torch.arange(24.0).reshape(4, 6)
    state = {"turned": whole.T, "part": whole[1:3, 2::2], "count": torch.tensor(3)}
    found = read_checkpoint(checkpoint(state))
    assert {k: v.tolist() for k, v in found.items()} == {
        "turned": whole.T.tolist(),
        "part": [[8, 10], [14, 16]],
    }


def test_a_checkpoint_cannot_run_code(tmp_path):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    data = archive(members() | {WEIGHTS: checkpoint(trained_state() | {"x": Payload()})})
    with pytest.raises(OidoError, match=r"asks for 'posix\.mkdir'"):
        read_nemo(data)
    assert not list(tmp_path.iterdir())


def test_an_archive_writes_nothing_and_its_links_are_not_followed(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    strays = {"../stray": b"x", str(tmp_path / "absolute"): b"x"}
    assert heard(archive(members() | strays)) == SAID
    assert [path.name for path in tmp_path.rglob("*")] == ["work"]

    parts, link = members(), tarfile.TarInfo(CONFIG)
    (tmp_path / "config").write_bytes(parts.pop(CONFIG))
    link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "config")
    with pytest.raises(OidoError, match=r"holds no model_config\.yaml"):
        read_nemo(archive(parts, link))


def test_a_huge_member_is_refused_unread():
    huge = tarfile.TarInfo(WEIGHTS)
    huge.size = 10**11
    with pytest.raises(OidoError, match="too large"):
        read_nemo(gzip.compress(huge.tobuf()))


@pytest.mark.parametrize(
    ("offset", "shape", "strides"),
    [(1, (4,), (1,)), (-1, (4,), (1,)), (0, (4,), (-1,)), (0, (2,), (4,)), (0, (10**9,), (0,))],
)
def test_a_tensor_cannot_reach_beyond_its_storage(offset, shape, strides):
    storage = object()

    class Tensor:
        def __reduce__(self):
            return torch._utils._rebuild_tensor_v2, (storage, offset, shape, strides, False, {})

    class Pickler(pickle.Pickler):
        def persistent_id(self, value):
            return ("storage", torch.FloatStorage, "0", "cpu", 4) if value is storage else None

    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as file:
        file.writestr("archive/data/0", bytes(16))
        with file.open("archive/data.pkl", "w") as index:
            Pickler(index, 2).dump({"weight": Tensor()})
    with pytest.raises(OidoError, match="damaged"):
        read_checkpoint(data.getvalue())


@pytest.mark.parametrize(
    ("before", "after", "cause"),
    [
        (b"ConformerEncoder", b"ConvASREncoder", "not a Conformer"),
        (b"striding", b"dw_striding", "encoder.subsampling is 'dw_striding'"),
        (b"xscaling: true", b"xscaling: false", "encoder.xscaling is False"),
        (b"xscaling: true", b"att_context_size: [70, 13]", r"att_context_size is \[70, 13\]"),
        (b"per_feature", b"NA", "preprocessor.normalize is 'NA'"),
        (b"n_fft: 512", b"preemph: much", "preemph"),
        (b"n_fft: 512", b"n_fft: [", "model_config.yaml is damaged"),
        (b"512", b"!!python/object/apply:os.getcwd []", "model_config.yaml is damaged"),
    ],
)
def test_a_setting_that_the_engine_would_get_wrong_is_named(before, after, cause):
    parts = members()
    with pytest.raises(OidoError, match=cause):
        read_nemo(archive(parts | {CONFIG: parts[CONFIG].replace(before, after)}))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda weight: weight[1:], r"linear_k\.weight has the unexpected shape \(47, 48\)"),
        (lambda weight: weight / 0, r"linear_k\.weight holds a value that is not a number"),
        (lambda weight: weight.long(), r"lacks the weights encoder\.layers\.1\.self_attn"),
        (lambda weight: weight.half(), "only 32-bit weights"),
    ],
)
def test_a_bad_tensor_is_named(change, cause):
    state, name = trained_state(), "encoder.layers.1.self_attn.linear_k.weight"
    state[name] = change(state[name])
    with pytest.raises(OidoError, match=cause):
        read_nemo(archive(members() | {WEIGHTS: checkpoint(state)}))


def test_any_member_may_be_missing_or_cut_off():
    parts = members()
    for name in (n for n in parts if n.endswith((".yaml", ".ckpt", ".model"))):
        rest = {other: contents for other, contents in parts.items() if other != name}
        for changed in (rest, rest | {name: parts[name][:301]}):
            with pytest.raises(OidoError):
                read_nemo(archive(changed))
