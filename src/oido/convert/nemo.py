"""Reads NVIDIA's `.nemo` archives of Conformer-CTC and Conformer-Transducer models."""

import io
import reprlib
import tarfile
import zlib
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import yaml
from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet

from ..conformer.description import (
    Attention,
    Block,
    Convolution,
    Encoder,
    FeedForward,
    FrontEnd,
    Norm,
    Stem,
)
from ..core.errors import OidoError
from ..matrices import Floats, Linear
from ..subwords import Ctc, Decoder, Transducer
from .checkpoint import read_checkpoint
from .sources import LARGEST, TOO_LARGE

# The settings that change the sums but no tensor's shape, and the values that the engine runs.
# One that is absent has the first, which is NeMo's default.
_SETTINGS: dict[str, tuple[object, ...]] = {
    "preprocessor.sample_rate": (16000,),
    "preprocessor.window_stride": (0.01,),
    "preprocessor.normalize": ("per_feature",),
    "preprocessor.log": (True,),
    "preprocessor.log_zero_guard_type": ("add",),
    "preprocessor.log_zero_guard_value": (2**-24,),
    "preprocessor.mag_power": (2,),
    "preprocessor.exact_pad": (False,),
    "encoder.subsampling": ("striding",),
    "encoder.subsampling_factor": (4,),
    "encoder.causal_downsampling": (False,),
    "encoder.self_attention_model": ("rel_pos",),
    "encoder.att_context_size": ([-1, -1], None),
    "encoder.xscaling": (True,),
    "encoder.conv_norm_type": ("batch_norm",),
    "encoder.conv_context_size": (None,),
    "encoder.reduction": (None,),
    "decoder.prednet.pred_rnn_layers": (1,),
    "joint.jointnet.activation": ("relu",),
}

# Fields of SentencePiece's messages, and the kinds of piece that are text: normal and user-defined.
_PIECE, _TEXT, _KIND = 1, 1, 3
_WRITTEN = (1, 4)


def is_archive(data: bytes) -> bool:
    return data.startswith(b"\x1f\x8b") or data[257:262] == b"ustar"


def _members(data: bytes) -> dict[str, bytes]:
    """By their last names. Nothing is ever unpacked to disk, and no link is followed."""
    members = {}
    try:
        with tarfile.open(fileobj=io.BytesIO(data)) as archive:
            total = 0
            for member in archive:
                if (total := total + member.size) > LARGEST:
                    raise OidoError(TOO_LARGE)
                if member.isfile() and (file := archive.extractfile(member)):
                    members[PurePosixPath(member.name).name] = file.read()
    except (tarfile.TarError, EOFError, OSError, zlib.error) as error:
        raise OidoError("not a .nemo archive, or damaged or cut off") from error
    return members


def _member(members: dict[str, bytes], *endings: str) -> bytes:
    for ending in endings:
        for name, contents in members.items():
            if ending and name.endswith(ending):
                return contents
    raise OidoError(f"it holds no {endings[-1]}, so it is cut off or no subword model of NeMo's")


def _setting(config: object, path: str, default: Any = None) -> Any:
    for key in path.split("."):
        if not isinstance(config, dict) or key not in config:
            return default
        config = config[key]
    return config


def _configuration(text: bytes) -> object:
    try:
        config = yaml.safe_load(text)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise OidoError("its model_config.yaml is damaged") from error
    target = _setting(config, "encoder._target_")
    if not isinstance(target, str) or not target.endswith(".ConformerEncoder"):
        raise OidoError("its encoder is not a Conformer")
    for path, allowed in _SETTINGS.items():
        if (value := _setting(config, path, allowed[0])) not in allowed:
            found = reprlib.repr(value)
            raise OidoError(f"its {path} is {found}, and the engine runs only {allowed[0]!r}")
    return config


def _tokens(tokenizer: bytes) -> list[str]:
    def fields(message: bytes) -> list[tuple[int, Any]]:
        return [(f.field_number, f.data) for f in UnknownFieldSet(Empty.FromString(message))]

    try:
        pieces = [dict(fields(data)) for number, data in fields(tokenizer) if number == _PIECE]
        return [
            piece[_TEXT].decode().replace("▁", " ") if piece.get(_KIND, 1) in _WRITTEN else ""
            for piece in pieces
        ]
    except (DecodeError, KeyError, TypeError, AttributeError, UnicodeDecodeError) as error:
        raise OidoError("its tokenizer is damaged") from error


@dataclass(frozen=True)
class _Tensors:
    """Those whose names begin with `prefix`."""

    named: dict[str, Any]
    prefix: str = ""

    def under(self, name: str) -> _Tensors:
        return replace(self, prefix=f"{self.prefix}{name}.")

    def __contains__(self, name: str) -> bool:
        return self.prefix + name in self.named

    def get(self, name: str, *shape: int | None) -> Floats:
        """None in `shape` stands for any length."""
        if name not in self:
            raise OidoError(f"it lacks the weights {self.prefix}{name}")
        values: Floats = self.named[self.prefix + name]
        fits = (found and n in (found, None) for found, n in zip(values.shape, shape, strict=True))
        if values.ndim != len(shape) or not all(fits):
            raise OidoError(f"its {self.prefix}{name} has the unexpected shape {values.shape}")
        if not np.isfinite(values).all():
            raise OidoError(f"its {self.prefix}{name} holds a value that is not a number")
        return values

    def linear(self, name: str, *shape: int | None) -> Linear:
        weight = self.get(f"{name}.weight", *shape)
        return Linear(weight.reshape(len(weight), -1), self.get(f"{name}.bias", len(weight)))

    def norm(self, name: str, width: int) -> Norm:
        return Norm(self.get(f"{name}.weight", width), self.get(f"{name}.bias", width))


def _feed_forward(block: _Tensors, name: str, width: int) -> FeedForward:
    up = block.linear(f"{name}.linear1", None, width)
    down = block.linear(f"{name}.linear2", width, len(up.bias))
    return FeedForward(block.norm(f"norm_{name}", width), up, down)


def _attention(block: _Tensors, width: int) -> Attention:
    own = block.under("self_attn")
    query, key, value, out = (own.linear(f"linear_{n}", width, width) for n in (*"qkv", "out"))
    position = Linear(own.get("linear_pos.weight", width, width), np.zeros(width, np.float32))
    heads = len(own.get("pos_bias_u", None, None))
    if width % heads:
        raise OidoError(f"its width of {width} can't be shared between {heads} heads")
    u, v = (own.get(f"pos_bias_{name}", heads, width // heads) for name in "uv")
    return Attention(block.norm("norm_self_att", width), query, key, value, out, position, u, v)


def _convolution(block: _Tensors, width: int) -> Convolution:
    own = block.under("conv")
    depthwise, norm = own.linear("depthwise_conv", width, 1, None), own.norm("batch_norm", width)
    gains = norm.gains / np.sqrt(own.get("batch_norm.running_var", width).clip(0) + 1e-5)
    return Convolution(
        block.norm("norm_conv", width),
        own.linear("pointwise_conv1", 2 * width, width, 1),
        depthwise.weight * gains[:, None],
        (depthwise.bias - own.get("batch_norm.running_mean", width)) * gains + norm.offsets,
        own.linear("pointwise_conv2", width, width, 1),
    )


def _encoder(tensors: _Tensors, config: object) -> Encoder:
    preemphasis = _setting(config, "preprocessor.preemph", 0.97) or 0
    if not isinstance(preemphasis, int | float) or not 0 <= preemphasis <= 1:
        raise OidoError("its preprocessor.preemph is not between 0 and 1")
    features, stem = tensors.under("preprocessor.featurizer"), tensors.under("encoder.pre_encode")
    front_end = FrontEnd(
        features.get("window", 400), features.get("fb", 1, 80, 257)[0], preemphasis
    )
    first = stem.linear("conv.0", None, 1, 3, 3)
    channels = len(first.bias)
    second = stem.linear("conv.2", channels, channels, 3, 3)
    projection = stem.linear("out", None, 20 * channels)
    width = len(projection.bias)
    blocks: list[Block] = []
    while "norm_out.weight" in (block := tensors.under(f"encoder.layers.{len(blocks)}")):
        blocks.append(
            Block(
                _feed_forward(block, "feed_forward1", width),
                _attention(block, width),
                _convolution(block, width),
                _feed_forward(block, "feed_forward2", width),
                block.norm("norm_out", width),
            )
        )
    return Encoder(front_end, Stem(first, second, projection), blocks)


def _transducer(tensors: _Tensors, tokens: list[str], width: int) -> Transducer:
    outputs, joint = len(tokens) + 1, tensors.under("joint")
    embedding = tensors.get("decoder.prediction.embed.weight", outputs, None)
    lstm, hidden = tensors.under("decoder.prediction.dec_rnn.lstm"), embedding.shape[1]
    inputs, recurrent = (
        Linear(lstm.get(f"weight_{n}_l0", 4 * hidden, hidden), lstm.get(f"bias_{n}_l0", 4 * hidden))
        for n in ("ih", "hh")
    )
    from_encoder = joint.linear("enc", None, width)
    joined = len(from_encoder.bias)
    # Dropout, where the model had any, takes a place in the list of layers.
    last = "joint_net.2" if "joint_net.2.weight" in joint else "joint_net.1"
    from_predictor = joint.linear("pred", joined, hidden)
    output = joint.linear(last, outputs, joined)
    return Transducer(tokens, embedding, inputs, recurrent, from_encoder, from_predictor, output)


def read_nemo(data: bytes) -> tuple[Encoder, Decoder]:
    members = _members(data)
    config = _configuration(_member(members, "model_config.yaml"))
    named = _setting(config, "tokenizer.model_path")
    named = named.removeprefix("nemo:") if isinstance(named, str) else ""
    tokens = _tokens(_member(members, named, "tokenizer.model"))
    tensors = _Tensors(read_checkpoint(_member(members, "model_weights.ckpt")))
    encoder = _encoder(tensors, config)
    width = len(encoder.stem.projection.bias)
    if "joint.enc.weight" in tensors:
        return encoder, _transducer(tensors, tokens, width)
    head = tensors.linear("decoder.decoder_layers.0", len(tokens) + 1, width, 1)
    return encoder, Ctc(tokens, head)
