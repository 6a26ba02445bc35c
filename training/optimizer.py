"""Muon (Jordan et al., 2024): momentum, with its singular values all brought near one.

PyTorch's own always computes in bfloat16, and takes minutes a step on a processor without it.
"""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.95
WEIGHT_DECAY = 0.05

# Each round takes a singular value s to a s + b s³ + c s⁵.
ROUNDS = 5
A, B, C = 3.4445, -4.775, 2.0315

# Of a step's elements, for a rate of one. AdamW's are about this, so both can share a rate.
STEP_RMS = 0.2


def _evened(matrices: Tensor, dtype: torch.dtype) -> Tensor:
    if matrices.shape[1] > matrices.shape[2]:
        return _evened(matrices.mT, dtype).mT
    x = torch.nn.functional.normalize(matrices, dim=(1, 2)).to(dtype)
    for _ in range(ROUNDS):
        square = x @ x.mT
        x = x.baddbmm(square.baddbmm(square, square, beta=B, alpha=C), x, beta=A)
    return torch.mul(x.float(), STEP_RMS * x.shape[2] ** 0.5)


class Muon(torch.optim.Optimizer):
    def __init__(self, groups: list[dict[str, Any]], dtype: torch.dtype) -> None:
        super().__init__(groups, {"lr": 0})
        self._dtype = dtype

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            alike = defaultdict(list)
            for matrix in group["params"]:
                alike[matrix.shape].append(matrix)
            for matrices in alike.values():
                gradients = torch.stack([matrix.grad for matrix in matrices])
                mean = self.state[matrices[0]].setdefault("mean", torch.zeros_like(gradients))
                mean.lerp_(gradients, 1 - MOMENTUM)
                steps = _evened(gradients.lerp_(mean, MOMENTUM), self._dtype)
                for matrix, step in zip(matrices, steps, strict=True):
                    matrix.mul_(1 - group["lr"] * WEIGHT_DECAY).sub_(step, alpha=group["lr"])
