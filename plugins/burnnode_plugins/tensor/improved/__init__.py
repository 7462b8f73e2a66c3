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
from burnnode_plugins.tensor.improved import context, outline
from burnnode_plugins.tensor.improved.appearance import Appearance, Planes, blur, describe, estimated_tensors
from burnnode_plugins.tensor.improved.boosting import BoostedTrees
from burnnode_plugins.tensor.options import TensorOptions

WOUND_SHARE = 0.5  # of the map that is outlined

Boosters = Mapping[str, BoostedTrees]


@dataclass(frozen=True, eq=False)
class Prediction:
    """Each block's probabilities, and the features that they came from.

    `burn` assumes that the photo shows a burn. `wound` does not: it is the log odds of a wound against
    anything else, such as lips or food. A model from 0.2.0 has no trees for it.
    """

    features: Planes
    body: Plane
    burn: Plane
    wound: Plane | None = None


class Improved:
    def __init__(self, model: bn.Model, options: TensorOptions) -> None:
        self.options = options
        # "forests" is the stored name of the gradient-boosted ensembles.
        self.boosters = {
            name: BoostedTrees.from_arrays(model.arrays, name) for name in model.settings["forests"]
        }
        self.min_presence = model.settings["least_presence"]
        self.tables = estimated_tensors(options.rank or model.settings["rank"])

    def segment(self, pixels: bn.Pixels) -> merging.Segmentation:
        appearance = describe(pixels, self.tables)
        prediction = second_stage(appearance, self.boosters)
        if self.boosters["presence"].predict(presence_features(appearance, prediction)) < self.min_presence:
            burn, mask = np.zeros_like(prediction.burn), np.zeros(pixels.shape[:2], np.bool_)
        else:
            level_scores = self.boosters["level"].predict(
                outline.level_features(appearance, prediction.body, prediction.burn)
            )
            burn = outline.cut(prediction.burn, level_scores, fill_holes=self.options.fill_holes)
            mask = edges.refine(burn, pixels, reach=0.015)
        shares = np.stack([(1 - burn) * (1 - prediction.body), (1 - burn) * prediction.body, burn])
        tissues = merging.cluster_means(appearance.clusters, shares).argmax(axis=0).astype(np.uint8)
        return merging.Segmentation(mask, appearance.clusters, tissues, outline_doubt(prediction.burn, mask))


def first_stage(appearance: Appearance, boosters: Boosters, fold: int | None = None) -> Prediction:
    """Classify each block from its own features, then compute context features from that prediction."""
    local = context.local_features(appearance)
    body, burn = (boosters[name].predict(local, fold) for name in ("body_guess", "burn_guess"))
    return Prediction(
        context.context_features(appearance, body, burn), expit(body), expit(body) * expit(burn)
    )


def second_stage(appearance: Appearance, boosters: Boosters, fold: int | None = None) -> Prediction:
    features = first_stage(appearance, boosters, fold).features
    body, burn = (expit(boosters[name].predict(features, fold)) for name in ("body", "burn"))
    wound = None
    if "wound" in boosters:
        wound = boosters["wound"].predict(context.wound_features(appearance, features), fold)
        burn += WOUND_SHARE * (expit(wound) - burn)
    return Prediction(features, body, blur(burn, 0.5), wound)


def presence_features(appearance: Appearance, prediction: Prediction) -> NDArray[np.float32]:
    """Whether there is a burn at all is judged from the whole picture, and from its most burn-like part."""
    local = np.concatenate([appearance.ratios, appearance.colour, appearance.contrast, appearance.texture])
    burn_weight = (prediction.burn / prediction.burn.max()) ** 6
    whole = local.mean(axis=(1, 2)), local.std(axis=(1, 2)), context.mean(local, prediction.body)
    part = context.mean(local, burn_weight), context.mean(prediction.features, burn_weight)
    certainty = np.percentile([prediction.body, prediction.burn], [10, 50, 90, 99, 100], axis=(1, 2))
    evidence = [] if prediction.wound is None else _wound_evidence(prediction, prediction.wound, burn_weight)
    return np.concatenate([*whole, *part, certainty, evidence], axis=None, dtype=np.float32)


def _wound_evidence(prediction: Prediction, odds: Plane, burn_weight: Plane) -> list[Any]:
    """The probability of a wound, pooled over patches of several sizes."""
    wound = expit(odds)
    peaks = [blur(wound, sigma).max() for sigma in (0.5, 1.2, 2.5, 5)]
    agreed = [blur(wound * prediction.burn, sigma).max() for sigma in (1, 2.5)]
    pairs = (odds, burn_weight), (wound, prediction.burn), (wound, prediction.body)
    means = [np.average(plane, weights=weight) for plane, weight in pairs]
    return [*peaks, *agreed, *means, *np.percentile(odds, [50, 90, 97, 99.5]), (odds > 0).mean()]
