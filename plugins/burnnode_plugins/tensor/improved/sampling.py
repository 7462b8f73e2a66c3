"""The samples that each booster of the improved variant draws from one training picture.

The boosters are stacked: a later stage trains on the out-of-fold predictions of the earlier ones.
"""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

import burnnode as bn
from burnnode_plugins.tensor import improved
from burnnode_plugins.tensor.improved import Boosters, context, outline, views
from burnnode_plugins.tensor.improved.appearance import GRID, Appearance, Planes
from burnnode_plugins.tensor.improved.boosting import Samples
from burnnode_plugins.tensor.merging import Tissues

BODY_BLOCKS = 50
BURN_BLOCKS = 140
WOUND_BLOCKS = 56
OUTLINE_WEIGHTS: dict[views.Kind, float] = {"original": 1, "reframed": 1, "close_up": 1, "burnt_face": 0.25}


@dataclass(frozen=True, eq=False)
class Picture:
    appearance: Appearance
    blocks: Tissues
    fold: int
    kind: views.Kind

    @property
    def burn(self) -> bn.Mask:
        return self.blocks == bn.Tissue.BURN

    @property
    def has_outline(self) -> bool:
        return self.kind in OUTLINE_WEIGHTS and bool(self.burn.any())

    @property
    def burn_blocks(self) -> int:
        """How many to draw for the trees that outline."""
        return round(BURN_BLOCKS * OUTLINE_WEIGHTS[self.kind])

    def samples(self, features: NDArray[np.float32], target: NDArray[Any]) -> Samples:
        return Samples(features, target, np.full(len(target), self.fold))

    def draw(
        self, features: Planes, target: bn.Mask, weights: NDArray[Any], count: int, rng: np.random.Generator
    ) -> Samples:
        chosen = rng.choice(weights.size, count, p=weights.ravel() / weights.sum())
        return self.samples(features.reshape(len(features), -1)[:, chosen], target.ravel()[chosen])


def block_tissues(tissues: Tissues) -> Tissues:
    """The tissue that covers most of each block."""
    covers = [(tissues == tissue).astype(np.float32) for tissue in bn.Tissue]
    shares = [cv2.resize(cover, (GRID, GRID), interpolation=cv2.INTER_AREA) for cover in covers]
    return np.argmax(shares, axis=0).astype(np.uint8)


def first_stage_samples(picture: Picture, boosters: Boosters, rng: np.random.Generator) -> dict[str, Samples]:
    if not picture.has_outline:
        return {}
    burn, body = picture.burn, picture.blocks != bn.Tissue.BACKGROUND
    features = context.local_features(picture.appearance)
    rarity = np.sqrt(((body & ~burn).sum() + 20) / (burn.sum() + 20))
    return {
        "body_guess": _body(picture, features, rng),
        "burn_guess": picture.draw(features, burn, np.where(burn, rarity, body), picture.burn_blocks, rng),
    }


def second_stage_samples(
    picture: Picture, boosters: Boosters, rng: np.random.Generator
) -> dict[str, Samples]:
    if picture.kind == "unmasked burn":
        return {}
    burn = picture.burn
    first = improved.first_stage(picture.appearance, boosters, picture.fold)
    # Hard negative mining: draw most from the healthy blocks that the first stage took for a burn.
    false_positive = ((first.burn / first.burn.max()) ** 2 + 0.03) * ~burn
    weights = false_positive / false_positive.sum().clip(1e-6) + 0.7 * burn / burn.sum().clip(1)
    features = context.wound_features(picture.appearance, first.features)
    drawn = {"wound": picture.draw(features, burn, weights, WOUND_BLOCKS, rng)}
    if picture.has_outline:
        # A block counts for more of a small burn's Dice than of a large one's.
        count = round(picture.burn_blocks * (burn.mean() + 0.02) ** -0.4)
        drawn["body"] = _body(picture, first.features, rng)
        drawn["burn"] = picture.draw(first.features, burn, 1.0 + burn, count, rng)
    return drawn


def picture_samples(picture: Picture, boosters: Boosters, rng: np.random.Generator) -> dict[str, Samples]:
    appearance, burn = picture.appearance, picture.burn
    present = burn.any() or picture.kind == "unmasked burn"
    prediction = improved.second_stage(appearance, boosters, picture.fold)
    drawn = {
        "presence": picture.samples(
            improved.presence_features(appearance, prediction)[:, None], np.array([present])
        )
    }
    if picture.has_outline:
        dice = np.array([bn.dice(mask, burn) for mask in outline.candidates(prediction.burn)])
        drawn["level"] = picture.samples(
            outline.level_features(appearance, prediction.body, prediction.burn), dice - dice.mean()
        )
    return drawn


def _body(picture: Picture, features: Planes, rng: np.random.Generator) -> Samples:
    known = picture.blocks != bn.Tissue.NOT_BURN
    return picture.draw(features, picture.blocks != bn.Tissue.BACKGROUND, known, BODY_BLOCKS, rng)
