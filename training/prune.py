"""Removes the feed-forward units that the others can best stand in for."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from .linear import Linear
from .network import HIDDEN, FeedForward, Network

UNITS_PER_ROUND = 64


def _narrow(stage: FeedForward, activations: Tensor, size: int) -> None:
    mean, covariance = activations.mean(0), activations.T.cov().double()
    covariance.diagonal().add_(covariance.diagonal().mean() * 1e-3)
    target = stage.down.weight.double() @ covariance
    kept = torch.arange(len(mean), device=mean.device)
    while True:
        # The least-squares fit of the whole layer's output from the units that are left.
        inverse = covariance[kept][:, kept].inverse()
        weight = target[:, kept] @ inverse
        if len(kept) == size:
            break
        worth = weight.square().sum(0) / inverse.diagonal()
        kept = kept[worth.topk(max(size, len(kept) - UNITS_PER_ROUND)).indices]
    width, bits = stage.up.in_features, stage.up.bits
    up, down = Linear(width, size, bits).to(mean), Linear(size, width, bits).to(mean)
    up.load_state_dict({name: value[kept] for name, value in stage.up.state_dict().items()})
    bias = stage.down.bias + stage.down.weight @ mean - weight.float() @ mean[kept]
    down.load_state_dict({"weight": weight, "bias": bias})
    stage.up, stage.down = up, down


@torch.no_grad()
def prune(network: Network, run_examples: Callable[[], object]) -> None:
    """Narrows Whisper's feed-forward layers to `HIDDEN`, by what they do on the examples."""

    def note(seen: list[Tensor], _: nn.Module, inputs: tuple[Tensor]) -> None:
        seen.append(inputs[0].flatten(0, 1))

    stages = [stage for stage in network.stages if isinstance(stage, FeedForward)]
    activations: dict[FeedForward, list[Tensor]] = {stage: [] for stage in stages[: len(HIDDEN)]}
    for stage, seen in activations.items():
        stage.down.register_forward_pre_hook(partial(note, seen))
    run_examples()
    for (stage, seen), size in zip(activations.items(), HIDDEN, strict=True):
        _narrow(stage, torch.cat(seen), size)
