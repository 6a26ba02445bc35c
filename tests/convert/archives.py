"""Model files with random weights, and the means to change the members of a real `.nemo`."""

import io
import tarfile
from functools import cache

import torch
import yaml

from tests.convert import layouts
from tests.convert.checkpoints import (
    CHUNK,
    LEFT,
    TINY,
    Size,
    configuration,
    random_encoder,
    random_head,
    streaming_extras,
)
from tests.convert.clips import FIXTURES


def members(path=FIXTURES / "ctc.nemo"):
    with tarfile.open(path) as archive:
        return {m.name: archive.extractfile(m).read() for m in archive if m.isfile()}


def archive(members, *extras):
    with io.BytesIO() as data:
        with tarfile.open(fileobj=data, mode="w") as tar:
            for extra in extras:
                tar.addfile(extra)
            for name, contents in members.items():
                info = tarfile.TarInfo(name)
                info.size = len(contents)
                tar.addfile(info, io.BytesIO(contents))
        return data.getvalue()


def checkpoint(state, **options):
    with io.BytesIO() as data:
        torch.save(state, data, **options)
        return data.getvalue()


def trained_state(path=FIXTURES / "ctc.nemo"):
    return torch.load(io.BytesIO(members(path)["./model_weights.ckpt"]))


@cache
def _encoder(size):
    front_end = {k: v.numpy() for k, v in trained_state().items() if k.startswith("preprocessor")}
    return front_end | random_encoder(size)


def random_weights(size, transducer=False):
    return _encoder(size) | random_head(size, transducer)


def made_up_tokens(count=1024):
    """They take 6,029 bytes in a `.tnm` file, as NVIDIA's English ones do."""
    return ["", *(f" {n:03x}" + "x" * (n < 913) for n in range(count - 1))]


def _field(number, contents):
    return bytes([number << 3 | 2, len(contents)]) + contents


def nemo_of(weights):
    pieces = (token.replace(" ", "▁").encode() for token in made_up_tokens())
    config = configuration(Size(), transducer="joint.enc.bias" in weights)
    contents = {
        "./model_config.yaml": yaml.dump(config).encode(),
        "./model_weights.ckpt": checkpoint({k: torch.from_numpy(v) for k, v in weights.items()}),
        "./tokenizer.model": b"".join(_field(1, _field(1, piece)) for piece in pieces),
    }
    return archive(contents)


def random_nemo(transducer=False):
    """NVIDIA's architecture at full size, with the weights that fixtures/stages.npz came from."""
    return nemo_of(random_weights(Size(), transducer))


def random_streaming():
    weights = random_weights(TINY) | streaming_extras(TINY, stacked=True)
    return layouts.tnm(weights, TINY, made_up_tokens(TINY.tokens), 4, CHUNK, LEFT)
