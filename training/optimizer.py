"""Adam in the eigenvectors of each matrix's gradients (SOAP: Vyas et al., 2024).

Plain Adam must keep its rate low enough for the directions in which a layer's inputs vary most,
and then learns slowly along the rest.
"""

from typing import Any

import torch
from torch import Tensor

from .linear import product

MOMENTUM = 0.9
SQUARES_DECAY = 0.98
COVARIANCE_DECAY = 0.97

# In steps. Each costs about as much as a step of the optimiser itself, or several.
MEASURE_EVERY = 4
TURN_EVERY = 48
FIRST_STEPS = 12


def _into(bases: list[Tensor], x: Tensor) -> Tensor:
    return product(product(bases[0].T, x.to(bases[0])), bases[1]).float() if bases else x


def _out_of(bases: list[Tensor], x: Tensor) -> Tensor:
    return _into([basis.T for basis in bases], x)


def _follow(state: dict[str, Any], gradient: Tensor, dtype: torch.dtype) -> None:
    """Keeps the bases near the eigenvectors of the rows' and the columns' covariances."""
    step = state["step"]
    if step <= FIRST_STEPS or step % MEASURE_EVERY == 0:
        for covariance, side in zip(state["covariances"], (gradient, gradient.T), strict=True):
            covariance.mul_(COVARIANCE_DECAY).add_(product(side, side.T))
    if step in (1, FIRST_STEPS) or step % TURN_EVERY == 0:
        mean = _out_of(state["bases"], state["mean"])
        # The vectors come sorted by variance, so the squares still fit them.
        state["bases"] = [torch.linalg.eigh(c / c.trace())[1] for c in state["covariances"]]
        state["mean"] = _into(state["bases"], mean)
    state["bases"] = [basis.to(dtype) for basis in state["bases"]]


class Soap(torch.optim.Optimizer):
    """Parameters that aren't matrices get plain Adam."""

    def __init__(self, groups: list[dict[str, Any]], dtype: torch.dtype) -> None:
        super().__init__(groups, {"lr": 0})
        self._dtype = dtype

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for parameter in group["params"]:
                if parameter.grad is not None:
                    parameter.sub_(self._direction(parameter, parameter.grad), alpha=group["lr"])

    def _direction(self, parameter: Tensor, gradient: Tensor) -> Tensor:
        state = self.state[parameter]
        if not state:
            state.update(step=0, bases=[], mean=0 * gradient, squares=0 * gradient)
            if gradient.ndim == 2:
                state["covariances"] = [1e-20 * torch.eye(n).to(gradient) for n in gradient.shape]
        state["step"] += 1
        if gradient.ndim == 2:
            _follow(state, gradient, self._dtype)
        turned = _into(state["bases"], gradient)
        state["mean"].lerp_(turned, 1 - MOMENTUM)
        state["squares"].mul_(SQUARES_DECAY).addcmul_(turned, turned, value=1 - SQUARES_DECAY)
        spread = (state["squares"] / (1 - SQUARES_DECAY ** state["step"])).sqrt_().add_(1e-8)
        return _out_of(state["bases"], state["mean"] / spread)
