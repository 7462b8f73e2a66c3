"""The default variant: the paper's stages at one working size, then blocks classified and edges refined."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

import burnnode as bn
from burnnode_plugins import edges
from burnnode_plugins.tensor import merging
from burnnode_plugins.tensor.cielab import Plane
from burnnode_plugins.tensor.improved import appearance, context, outline
from burnnode_plugins.tensor.improved.appearance import Appearance, Planes
from burnnode_plugins.tensor.improved.forest import Forest
from burnnode_plugins.tensor.options import TensorOptions

Forests = Mapping[str, Forest]


@dataclass(frozen=True, eq=False)
class Belief:
    """Each block's probabilities, supposing that the photo shows a burn, and the features behind them."""

    features: Planes
    body: Plane
    burn: Plane


class Improved:
    def __init__(self, model: bn.Model, options: TensorOptions) -> None:
        self.options = options
        self.forests = {name: Forest.from_arrays(model.arrays, name) for name in model.settings["forests"]}
        self.least_presence = model.settings["least_presence"]
        self.tables = appearance.estimated_tensors(options.rank or model.settings["rank"])

    def segment(self, pixels: bn.Pixels) -> merging.Segmentation:
        look = appearance.describe(pixels, self.tables)
        belief = second_round(first_round(look, self.forests), self.forests)
        if self.forests["presence"].predict(presence_features(look, belief)) < self.least_presence:
            burn, mask = np.zeros_like(belief.burn), np.zeros(pixels.shape[:2], np.bool_)
        else:
            merits = self.forests["level"].predict(outline.level_features(look, belief.body, belief.burn))
            burn = outline.cut(belief.burn, merits, fill_holes=self.options.fill_holes)
            mask = edges.refine(burn, pixels, reach=0.015)
        shares = np.stack([(1 - burn) * (1 - belief.body), (1 - burn) * belief.body, burn])
        tissues = merging.cluster_means(look.clusters, shares).argmax(axis=0).astype(np.uint8)
        return merging.Segmentation(mask, look.clusters, tissues)


def first_round(look: Appearance, forests: Forests, fold: int | None = None) -> Planes:
    """Guess from each block's own look, and describe the blocks anew in the light of those guesses."""
    own = context.own_features(look)
    return context.features_in_context(
        look, forests["body_guess"].predict(own, fold), forests["burn_guess"].predict(own, fold)
    )


def second_round(features: Planes, forests: Forests, fold: int | None = None) -> Belief:
    body, burn = (expit(forests[name].predict(features, fold)) for name in ("body", "burn"))
    return Belief(features, body, appearance.blur(burn, 0.5))


def presence_features(look: Appearance, belief: Belief) -> NDArray[np.float32]:
    """Whether there is a burn at all is judged from the whole picture, and from its most burn-like part."""
    own = np.concatenate([look.ratios, look.colour, look.contrast, look.texture])
    suspect = (belief.burn / belief.burn.max()) ** 6
    whole = own.mean(axis=(1, 2)), own.std(axis=(1, 2)), context.mean(own, belief.body)
    part = context.mean(own, suspect), context.mean(belief.features, suspect)
    certainty = np.percentile([belief.body, belief.burn], [10, 50, 90, 99, 100], axis=(1, 2))
    return np.concatenate([*whole, *part, certainty], axis=None, dtype=np.float32)
