"""What the network is asked to do with a batch, in which each row is heard twice."""

import torch
from torch import Tensor
from torch.nn import functional

from .rows import Plan

# CTC alone cares no more for the sound that tells on from off than for any other.
NEAR_MISS_WEIGHT = 3
NEAR_MISS_MARGIN = 1

# This gives lessons a gradient about as large as CTC's.
LESSON_WEIGHT = 0.06

# Consistency-regularised CTC: Yao et al., 2025.
AGREEMENT_WEIGHT = 0.2


def spelling(scores: Tensor, plan: Plan) -> tuple[Tensor, Tensor]:
    """CTC's loss, and that for failing to lead the near miss."""
    units = plan.units.to(scores.device, non_blocking=True).repeat(1, 2, 1)
    lengths = plan.lengths.repeat(1, 2).flatten()
    costs = functional.ctc_loss(
        scores.repeat(2, 1, 1).transpose(0, 1),
        units.flatten(0, 1),
        torch.full_like(lengths, scores.shape[1]),
        lengths,
        reduction="none",
        zero_infinity=True,
    )
    said, rival = costs.chunk(2)
    short = functional.softplus(NEAR_MISS_MARGIN + said - rival) * (units[1, :, 0] > 0)
    known = plan.known.to(scores.device, non_blocking=True).repeat(2)
    return (said * known).sum(), NEAR_MISS_WEIGHT * short.sum()


def disagreement(scores: Tensor) -> Tensor:
    other = scores.detach().roll(len(scores) // 2, 0)
    return AGREEMENT_WEIGHT * functional.kl_div(scores, other, reduction="sum", log_target=True)


def unlearned(answers: Tensor, lessons: Tensor, taught: Tensor) -> Tensor:
    errors = (torch.unflatten(answers, 0, (2, -1)) - lessons).square().sum(3)
    return LESSON_WEIGHT * (errors * taught).sum()
