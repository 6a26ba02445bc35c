"""Loads Whisper's encoders (OpenAI, MIT licence) into our modules."""

from collections.abc import Iterable

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file

from .network import Attention, FeedForward, Norm, Stem

_ATTENTION = {
    "norm": "self_attn_layer_norm",
    "query": "self_attn.q_proj",
    "key": "self_attn.k_proj",
    "value": "self_attn.v_proj",
    "out": "self_attn.out_proj",
}
_FEED_FORWARD = {"norm": "final_layer_norm", "up": "fc1", "down": "fc2"}


def load_encoder(stages: Iterable[torch.nn.Module], repository: str) -> None:
    tensors = load_file(hf_hub_download(repository, "model.safetensors"))
    sources: dict[torch.nn.Module, str] = {}
    layer = 0
    for stage in stages:
        if isinstance(stage, Stem):
            sources |= {stage.first: "conv1", stage.second: "conv2"}
        elif isinstance(stage, Norm):
            sources[stage.norm] = "layer_norm"
        elif isinstance(stage, Attention | FeedForward):
            names = _ATTENTION if isinstance(stage, Attention) else _FEED_FORWARD
            for ours, theirs in names.items():
                sources[stage.get_submodule(ours)] = f"layers.{layer}.{theirs}"
            layer += isinstance(stage, FeedForward)
    for module, name in sources.items():
        weight = tensors[f"model.encoder.{name}.weight"]
        if weight.dim() == 3:
            weight = weight.transpose(1, 2).flatten(1)
        # Whisper's keys have no bias.
        bias = tensors.get(f"model.encoder.{name}.bias", torch.zeros(len(weight)))
        module.load_state_dict({"weight": weight, "bias": bias})
