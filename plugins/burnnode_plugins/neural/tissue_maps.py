"""The segmentation loss for maps of background, skin and burn."""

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
    predicted, truth = log_scores[:, bn.Tissue.BURN].exp(), target[:, bn.Tissue.BURN]
    smoothing = 0.002
    dice = (2 * (predicted * truth).mean((1, 2)) + smoothing) / ((predicted + truth).mean((1, 2)) + smoothing)
    return cross_entropy + 1 - dice.mean()
