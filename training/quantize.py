"""Rounding of weights, the same for quantisation-aware training and for export."""

import torch
from torch import Tensor

from oido.records import GROUP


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


def as_int4(weight: Tensor) -> Tensor:
    """The values that the engine will use for a matrix stored in four bits."""
    codes, multipliers, scales = round_int4(weight)
    return codes.mul_((multipliers * scales[:, None])[..., None]).view_as(weight)
