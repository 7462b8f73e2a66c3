"""Training the segmentation network, on composites that are drawn afresh for every step."""

import copy
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
import torch
from torch.nn import functional

import burnnode as bn
from burnnode_plugins import edges
from burnnode_plugins.composites import Composer, Kind, Traced, framing
from burnnode_plugins.dense.encoder import PATCH, working_size
from burnnode_plugins.dense.network import Network
from burnnode_plugins.neural import hardware, loop, tissue_maps
from burnnode_plugins.neural.augment import Augmentation

Sampler = Kind | Callable[[int, np.random.Generator], Traced]  # or what draws a view of a given side

SHARES: Mapping[Kind, float] = {
    "close_up": 0.33,
    "wide_shot": 0.15,
    "grafted_limb": 0.03,
    "healthy_skin": 0.07,
    "burnt_face": 0.06,
    "healthy_face": 0.045,
    "other_wound": 0.09,
    "scene": 0.06,
    "endoscopy": 0.02,
    "document": 0.007,
}
PSEUDO_LABEL_SHARE = 0.14
FIRST_STAGE_SHARE = 0.15  # of the epochs
MIN_AGREEMENT = 0.65  # Dice between the outlines of its flips, for a pseudo-label to be used
MAX_VIEWS_EACH = 12  # of a mask, in an epoch
LIGHT = Augmentation(cast=0.14, tone=0.22, optics=0.2)
BATCH_SIZE = 8
DECODER_RATE, ADAPTER_RATE = 2e-3, 4e-4
FINE_TUNING_RATE, FINE_TUNING_SHARE = 3e-4, 0.33  # of the epochs
PRIOR_PHOTOS = 50  # in masked photos
AUXILIARY_WEIGHT = 0.3
TARGET_CELLS = 4  # along a patch's side


def from_scratch(
    training: bn.Training, network: Network, composer: Composer, unmasked: Sequence[bn.Pixels], key: str
) -> None:
    """Train on close-ups, pseudo-label the photos that have no mask, then train on everything.

    The pseudo-labels are made before the network has seen negatives, while it still outlines faint burns.
    """
    assert network.adapters
    epochs, count = training.options.epochs, _views_per_epoch(training, composer)
    first_epochs = max(1, round(FIRST_STAGE_SHARE * epochs))
    _standardize(network, composer, loop.seeded(training, "Standardizing"))
    rates = [(network.decoder, DECODER_RATE), (network.adapters, ADAPTER_RATE)]
    fit = partial(_fit, training, network, composer, rates)
    with network.adapters.attached():
        fit(["close_up"] * count, first_epochs, f"Learning close-ups {key}")
        traced = _pseudo_labelled(training, network, unmasked, f"Tracing the photos without a mask {key}")
        own = [partial(_view_of_any, composer, traced)] * round(PSEUDO_LABEL_SHARE * count) if traced else []
        samples = [*composer.plan(SHARES, count - len(own)), *own]
        fit(samples, max(1, epochs - first_epochs), f"Learning to outline {key}")


def fine_tune(training: bn.Training, network: Network, composer: Composer, key: str) -> None:
    """Only the decoder learns, so the heads' inputs do not change.

    Its weights are then interpolated with the starting ones (Wortsman et al., 2022), which count for more
    the fewer photos there are. That keeps what these photos do not show, such as healthy faces.
    """
    start = copy.deepcopy(network.decoder)
    samples = composer.plan(SHARES, _views_per_epoch(training, composer))
    epochs = max(1, round(FINE_TUNING_SHARE * training.options.epochs))
    rates = [(network.decoder, FINE_TUNING_RATE)]
    _fit(training, network, composer, rates, samples, epochs, f"Adjusting the outlines {key}")
    weight_of_new = len(composer.burns) / (len(composer.burns) + PRIOR_PHOTOS)
    for new, old in zip(network.decoder.parameters(), start.parameters(), strict=True):
        new.data.lerp_(old.data, 1 - weight_of_new)


def _views_per_epoch(training: bn.Training, composer: Composer) -> int:
    return min(training.options.mask_views, MAX_VIEWS_EACH * len(composer.burns))


def _view_of_any(composer: Composer, photos: Sequence[Traced], side: int, rng: np.random.Generator) -> Traced:
    return framing.turned(composer.view_of(photos[int(rng.integers(len(photos)))], side, rng), rng)


@torch.no_grad()
def _standardize(network: Network, composer: Composer, rng: np.random.Generator) -> None:
    views = [composer(kind, PATCH * network.encoder.grid, rng) for kind in composer.plan(SHARES, 24)]
    features = network.encoder([view.pixels for view in views]).patches.flatten(0, 2)
    network.decoder.deviation, network.decoder.mean = torch.std_mean(features, dim=0)


def _fit(
    training: bn.Training,
    network: Network,
    composer: Composer,
    rates: Sequence[tuple[torch.nn.Module, float]],
    samples: Sequence[Sampler],
    epochs: int,
    stage: str,
) -> None:
    def loss_of(batch: list[Sampler], rng: np.random.Generator) -> torch.Tensor:
        grid = network.encoder.grid + int(rng.choice([-2, -1, 0, 0, 1]))
        views = [(partial(composer, it) if isinstance(it, str) else it)(PATCH * grid, rng) for it in batch]
        target = _target(views, grid)
        logits = network([LIGHT.relight(view.pixels, rng) for view in views])
        *earlier, last = (tissue_maps.loss(each, target) for each in logits)
        return last + AUXILIARY_WEIGHT * sum(earlier)

    groups = [{"params": part.parameters(), "lr": rate} for part, rate in rates]
    recipe = loop.Recipe(epochs, BATCH_SIZE, weight_decay=0.05)
    loop.fit(network, samples, loss_of, recipe, training, stage, parameters=groups)


def _target(views: Sequence[Traced], grid: int) -> torch.Tensor:
    """Each `bn.Tissue`'s share of each cell."""
    tissues = torch.from_numpy(np.stack([view.tissues for view in views])).to(hardware.device())
    shares = functional.one_hot(tissues.long(), len(bn.Tissue)).permute(0, 3, 1, 2).float()
    return functional.adaptive_avg_pool2d(shares, grid * TARGET_CELLS)


def _pseudo_labelled(
    training: bn.Training, network: Network, photos: Sequence[bn.Pixels], stage: str
) -> list[Traced]:
    masks = loop.checkpointed(
        training, stage, lambda: [_pseudo_label(network, it) for it in training.progress.track(photos, stage)]
    )
    return [Traced(it, mask.numpy()) for it, mask in zip(photos, masks, strict=True) if mask is not None]


@torch.no_grad()
def _pseudo_label(network: Network, pixels: bn.Pixels) -> torch.Tensor | None:
    """The mean of four views' tissues, or None if they disagree on the burn."""
    picture = edges.resize(pixels, *working_size(pixels, network.encoder.grid))
    flips = [(), (0,), (1,), (0, 1)]
    logits = network([np.flip(picture, axes).copy() for axes in flips])[-1].cpu()
    logits = torch.stack(
        [it.flip([1 + axis for axis in axes]) for it, axes in zip(logits, flips, strict=True)]
    )
    scores = functional.interpolate(logits, pixels.shape[:2], mode="bilinear").softmax(1)
    tissues = scores.mean(0).argmax(0)
    burn, burns = tissues == bn.Tissue.BURN, scores.argmax(1) == bn.Tissue.BURN
    dices = 2 * (burns & burn).sum((1, 2)) / (burns.sum((1, 2)) + burn.sum() + 1)
    return tissues.byte() if dices.mean() >= MIN_AGREEMENT else None
