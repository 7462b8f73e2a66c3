"""The default recipe: one joint loss for masks, depths and the presence of a burn."""

import math
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import torch
from torch.nn import functional

import burnnode as bn
from burnnode_plugins.bam.network import Network
from burnnode_plugins.bam.samples import Sampler
from burnnode_plugins.neural import loop, tissue_maps

STAGE = "Learning"
LEARNING_RATES = {"backbone": 6e-4, "attention": 3e-3, "presence": 3e-3, "depth": 3e-3}
VIEW_SHARE = 7 / 8  # of the input's side: views are zoomed, so a smaller one shows things at the same scale
TARGET_STRIDE = 4
AUXILIARY_WEIGHT = 0.4
CLASSIFIER_WEIGHT = 0.3
MULTIPLE_INSTANCE_WEIGHT = 0.06
MIN_BURN_SHARE = 0.04  # of a photo that has a depth


def fit_jointly(
    network: Network,
    samplers: Sequence[Sampler],
    side: int,
    epochs: int,
    training: bn.Training,
    stage: str = STAGE,
    rates: Mapping[str, float] = LEARNING_RATES,
) -> None:
    """Fit every part of the network that is not frozen, each at its learning rate."""
    parts = dict(network.named_children())
    groups = [{"params": parts[name].parameters(), "lr": rates[name]} for name in rates if name in parts]
    recipe = loop.Recipe(epochs, weight_decay=0.05)
    loss_of = partial(_joint_loss, network, round(VIEW_SHARE * side))
    loop.fit(network, samplers, loss_of, recipe, training, stage, parameters=groups)


def _joint_loss(network: Network, side: int, batch: list[Sampler], rng: np.random.Generator) -> torch.Tensor:
    views = [sampler(side, rng) for sampler in batch]
    pictures = network.as_input([view.pixels for view in views])
    last, scales = network(pictures)
    burnt = pictures.new_tensor([[view.burnt] for view in views])
    loss = CLASSIFIER_WEIGHT * functional.binary_cross_entropy_with_logits(
        network.presence(last).float(), burnt
    )

    first, second = network.attention(scales, pictures)
    if masks := {index: view.tissues for index, view in enumerate(views) if view.tissues is not None}:
        rows = list(masks)
        tissues = torch.from_numpy(np.stack(list(masks.values()))).to(pictures.device)
        shares = torch.stack([tissues == tissue for tissue in bn.Tissue], 1).float()
        target = functional.avg_pool2d(shares, TARGET_STRIDE, ceil_mode=True)
        loss = loss + AUXILIARY_WEIGHT * tissue_maps.loss(first[rows], target)
        loss = loss + tissue_maps.loss(second[rows], target)
    if depths := {index: view.depth for index, view in enumerate(views) if view.depth is not None}:
        assert network.depth
        labels = torch.tensor(list(depths.values()), device=pictures.device)
        logits = network.depth(last[list(depths)]).float()
        loss = loss + CLASSIFIER_WEIGHT * functional.cross_entropy(logits, labels, label_smoothing=0.1)
        loss = loss + MULTIPLE_INSTANCE_WEIGHT * _multiple_instance_loss(second[list(depths)])
    return loss


def _multiple_instance_loss(logits: torch.Tensor) -> torch.Tensor:
    """A photo with a depth label but no mask holds a burn somewhere.

    Without this term, attention takes unfamiliar burns for skin.
    """
    burn = logits.float().log_softmax(1)[:, bn.Tissue.BURN].flatten(1)
    return -burn.topk(math.ceil(MIN_BURN_SHARE * burn.shape[1])).values.mean()
