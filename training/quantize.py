"""Rounding of weights, the same for quantisation-aware training and for export."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

from oido.records import GROUP

from .layout import SLICE
from .network import Linear, Network


def round_int8(weight: Tensor) -> tuple[Tensor, Tensor]:
    """Codes [row, column] and a scale for each row."""
    scales = weight.abs().amax(1).clamp_min(1e-12) / 127
    return (weight / scales[:, None]).round(), scales


def round_int4(weight: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Codes [row, group, 32] in -8..7, a multiplier in -15..15 for each group, and row scales.

    A multiplier's sign puts the group's largest weight on -8, so that all 16 codes are used.
    Code times multiplier fits a byte, and so the engine runs these on its int8 kernel.
    """
    groups = weight.view(len(weight), -1, GROUP)
    high, low = groups.amax(2), groups.amin(2)
    peaks = torch.where(high > -low, high, low)
    scales = peaks.abs().amax(1).clamp_min(1e-12) / (8 * 15)
    multipliers = (peaks.abs() / (8 * scales[:, None])).round().clamp_min(1)
    multipliers = torch.where(peaks > 0, -multipliers, multipliers)
    codes = (groups / (multipliers * scales[:, None])[..., None]).round_().clamp_(-8, 7)
    return codes, multipliers, scales


@contextmanager
def rounded(network: Network) -> Iterator[None]:
    """Within this the four-bit matrices have the engine's values, and gradients are at those."""
    layers = [layer for layer in network.modules() if isinstance(layer, Linear) and layer.bits == 4]
    exact = [layer.weight.data for layer in layers]
    for layer, weight in zip(layers, exact, strict=True):
        codes, multipliers, scales = round_int4(weight.view(-1, min(layer.in_features, SLICE)))
        layer.weight.data = codes.mul_((multipliers * scales[:, None])[..., None]).view_as(weight)
    try:
        yield
    finally:
        for layer, weight in zip(layers, exact, strict=True):
            layer.weight.data = weight
