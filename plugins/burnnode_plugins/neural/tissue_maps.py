"""Maps of background, skin and burn, and how far one is from a tracing."""

import torch
from torch.nn import functional

import burnnode as bn

TISSUES = 3  # background, skin and burn, in `bn.Tissue`'s order


def loss(logits: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    """Cross-entropy plus each picture's Dice loss. `target` holds the share of every `bn.Tissue`."""
    log_scores = (
        functional.interpolate(logits.float(), target.shape[2:], mode="bilinear").contiguous().log_softmax(1)
    )
    not_burn = log_scores[:, : bn.Tissue.BURN].logsumexp(1, keepdim=True)
    cross_entropy = -(torch.cat([log_scores, not_burn], 1) * target).sum(1).mean()
    found, traced = log_scores[:, bn.Tissue.BURN].exp(), target[:, bn.Tissue.BURN]
    slack = 0.002
    dice = (2 * (found * traced).mean((1, 2)) + slack) / ((found + traced).mean((1, 2)) + slack)
    return cross_entropy + 1 - dice.mean()
