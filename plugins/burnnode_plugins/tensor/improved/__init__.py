"""The default variant: the paper's stages at one working size, then blocks classified and edges refined."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

import burnnode as bn
from burnnode_plugins import edges
from burnnode_plugins.doubt import outline_doubt
from burnnode_plugins.tensor import merging
from burnnode_plugins.tensor.cielab import Plane
from burnnode_plugins.tensor.improved import appearance, context, outline
from burnnode_plugins.tensor.improved.appearance import Appearance, Planes
from burnnode_plugins.tensor.improved.boosting import BoostedTrees
from burnnode_plugins.tensor.options import TensorOptions

WOUND_SHARE = 0.5  # of the map that is outlined

Boosters = Mapping[str, BoostedTrees]


@dataclass(frozen=True, eq=False)
class Belief:
    """Each block's probabilities, and the features that go with them.

    `burn` supposes that the photo shows one. `wound` does not: it holds log odds against all else that a
    camera sees, such as lips and food. A model from 0.2.0 has no trees for it.
    """

    features: Planes
    body: Plane
    burn: Plane
    wound: Plane | None = None


class Improved:
    def __init__(self, model: bn.Model, options: TensorOptions) -> None:
        self.options = options
        self.boosters = {
            name: BoostedTrees.from_arrays(model.arrays, name) for name in model.settings["forests"]
        }
        self.least_presence = model.settings["least_presence"]
        self.tables = appearance.estimated_tensors(options.rank or model.settings["rank"])

    def segment(self, pixels: bn.Pixels) -> merging.Segmentation:
        look = appearance.describe(pixels, self.tables)
        belief = second_round(look, self.boosters)
        if self.boosters["presence"].predict(presence_features(look, belief)) < self.least_presence:
            burn, mask = np.zeros_like(belief.burn), np.zeros(pixels.shape[:2], np.bool_)
        else:
            merits = self.boosters["level"].predict(outline.level_features(look, belief.body, belief.burn))
            burn = outline.cut(belief.burn, merits, fill_holes=self.options.fill_holes)
            mask = edges.refine(burn, pixels, reach=0.015)
        shares = np.stack([(1 - burn) * (1 - belief.body), (1 - burn) * belief.body, burn])
        tissues = merging.cluster_means(look.clusters, shares).argmax(axis=0).astype(np.uint8)
        return merging.Segmentation(mask, look.clusters, tissues, outline_doubt(belief.burn, mask))


def first_round(look: Appearance, boosters: Boosters, fold: int | None = None) -> Belief:
    """Guess from each block's own look, and describe the blocks anew in the light of those guesses."""
    own = context.own_features(look)
    body, burn = (boosters[name].predict(own, fold) for name in ("body_guess", "burn_guess"))
    return Belief(context.features_in_context(look, body, burn), expit(body), expit(body) * expit(burn))


def second_round(look: Appearance, boosters: Boosters, fold: int | None = None) -> Belief:
    features = first_round(look, boosters, fold).features
    body, burn = (expit(boosters[name].predict(features, fold)) for name in ("body", "burn"))
    wound = None
    if "wound" in boosters:
        wound = boosters["wound"].predict(context.wound_features(look, features), fold)
        burn += WOUND_SHARE * (expit(wound) - burn)
    return Belief(features, body, appearance.blur(burn, 0.5), wound)


def presence_features(look: Appearance, belief: Belief) -> NDArray[np.float32]:
    """Whether there is a burn at all is judged from the whole picture, and from its most burn-like part."""
    own = np.concatenate([look.ratios, look.colour, look.contrast, look.texture])
    suspect = (belief.burn / belief.burn.max()) ** 6
    whole = own.mean(axis=(1, 2)), own.std(axis=(1, 2)), context.mean(own, belief.body)
    part = context.mean(own, suspect), context.mean(belief.features, suspect)
    certainty = np.percentile([belief.body, belief.burn], [10, 50, 90, 99, 100], axis=(1, 2))
    evidence = [] if belief.wound is None else _wound_evidence(belief, belief.wound, suspect)
    return np.concatenate([*whole, *part, certainty, evidence], axis=None, dtype=np.float32)


def _wound_evidence(belief: Belief, odds: Plane, suspect: Plane) -> list[Any]:
    """How sure the trees are of a wound, over patches of several sizes."""
    wound = expit(odds)
    peaks = [appearance.blur(wound, sigma).max() for sigma in (0.5, 1.2, 2.5, 5)]
    agreed = [appearance.blur(wound * belief.burn, sigma).max() for sigma in (1, 2.5)]
    pairs = (odds, suspect), (wound, belief.burn), (wound, belief.body)
    means = [np.average(plane, weights=weight) for plane, weight in pairs]
    return [*peaks, *agreed, *means, *np.percentile(odds, [50, 90, 97, 99.5]), (odds > 0).mean()]
