"""Our recipe: one loss for masks, depths and the presence of a burn."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch.nn import functional

import burnnode as bn
from burnnode_plugins.bam.lessons import Lesson
from burnnode_plugins.bam.network import Network
from burnnode_plugins.neural import loop, tissue_maps

BACKBONE_RATE = 6e-4
HEAD_RATE = 3e-3
VIEW_SHARE = 7 / 8  # of the input's side: views are zoomed, so a smaller one shows things at the same scale
TARGET_STRIDE = 4
FIRST_GUESS_WEIGHT = 0.4
CLASSIFIER_WEIGHT = 0.3


def fit_together(
    network: Network, plan: Sequence[Lesson], side: int, epochs: int, training: bn.Training, stage: str
) -> None:
    """Fit every part of the network that is not frozen."""
    heads = [weight for name, weight in network.named_parameters() if not name.startswith("backbone.")]
    groups = [{"params": network.backbone.parameters(), "lr": BACKBONE_RATE}, {"params": heads}]
    recipe = loop.Recipe(epochs, learning_rate=HEAD_RATE, weight_decay=0.05)
    loss_of = partial(_joint_loss, network, round(VIEW_SHARE * side))
    loop.fit(network, plan, loss_of, recipe, training, stage, parameters=groups)


def _joint_loss(network: Network, side: int, batch: list[Lesson], rng: np.random.Generator) -> torch.Tensor:
    views = [lesson(side, rng) for lesson in batch]
    pictures = network.as_input([view.pixels for view in views])
    last, scales = network(pictures)
    burnt = pictures.new_tensor([[view.burnt] for view in views])
    loss = CLASSIFIER_WEIGHT * functional.binary_cross_entropy_with_logits(
        network.presence(last).float(), burnt
    )

    if masks := {index: view.tissues for index, view in enumerate(views) if view.tissues is not None}:
        rows = list(masks)
        tissues = torch.from_numpy(np.stack(list(masks.values()))).to(pictures.device)
        shares = torch.stack([tissues == tissue for tissue in bn.Tissue], 1).float()
        target = functional.avg_pool2d(shares, TARGET_STRIDE, ceil_mode=True)
        first, second = network.attention([scale[rows] for scale in scales], pictures[rows])
        loss = loss + FIRST_GUESS_WEIGHT * tissue_maps.loss(first, target) + tissue_maps.loss(second, target)
    if depths := {index: view.depth for index, view in enumerate(views) if view.depth is not None}:
        assert network.depth
        labels = torch.tensor(list(depths.values()), device=pictures.device)
        logits = network.depth(last[list(depths)]).float()
        loss = loss + CLASSIFIER_WEIGHT * functional.cross_entropy(logits, labels, label_smoothing=0.1)
    return loss
