"""What each of the improved variant's forests learns from one training picture.

A forest that builds on others sees only what they say of pictures from folds that they never saw.
"""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

import burnnode as bn
from burnnode_plugins.tensor import improved
from burnnode_plugins.tensor.improved import Forests, context, outline, views
from burnnode_plugins.tensor.improved.appearance import GRID, Appearance, Planes
from burnnode_plugins.tensor.improved.forest import Samples
from burnnode_plugins.tensor.merging import Tissues

BODY_BLOCKS = 50
BURN_BLOCKS = 140
OTHER_SUBJECT_COPIES = 2  # not a weight, which would make scikit-learn's binning many times slower


@dataclass(frozen=True, eq=False)
class Picture:
    look: Appearance
    blocks: Tissues
    fold: int
    kind: views.Kind

    @property
    def burn(self) -> bn.Mask:
        return self.blocks == bn.Tissue.BURN

    @property
    def teaches_outline(self) -> bool:
        return self.kind in ("original", "reframed") and bool(self.burn.any())

    def samples(self, features: NDArray[np.float32], target: NDArray[Any]) -> Samples:
        copies = OTHER_SUBJECT_COPIES if self.kind == "other subject" else 1
        folds = np.full(copies * len(target), self.fold)
        return Samples(features.repeat(copies, axis=-1), target.repeat(copies), folds)

    def draw(
        self, features: Planes, target: bn.Mask, odds: NDArray[Any], count: int, rng: np.random.Generator
    ) -> Samples:
        chosen = rng.choice(odds.size, count, p=odds.ravel() / odds.sum())
        return self.samples(features.reshape(len(features), -1)[:, chosen], target.ravel()[chosen])


def block_tissues(tissues: Tissues) -> Tissues:
    """The tissue that covers most of each block."""
    covers = [(tissues == tissue).astype(np.float32) for tissue in bn.Tissue]
    shares = [cv2.resize(cover, (GRID, GRID), interpolation=cv2.INTER_AREA) for cover in covers]
    return np.argmax(shares, axis=0).astype(np.uint8)


def guesses(picture: Picture, forests: Forests, rng: np.random.Generator) -> dict[str, Samples]:
    if not picture.teaches_outline:
        return {}
    burn, body = picture.burn, picture.blocks != bn.Tissue.BACKGROUND
    features = context.own_features(picture.look)
    rarity = np.sqrt(((body & ~burn).sum() + 20) / (burn.sum() + 20))
    return {
        "body_guess": _body(picture, features, rng),
        "burn_guess": picture.draw(features, burn, np.where(burn, rarity, body), BURN_BLOCKS, rng),
    }


def blocks(picture: Picture, forests: Forests, rng: np.random.Generator) -> dict[str, Samples]:
    if not picture.teaches_outline:
        return {}
    burn = picture.burn
    features = improved.first_round(picture.look, forests, picture.fold)
    # A block counts for more of a small burn's Dice than of a large one's.
    count = round(BURN_BLOCKS * (burn.mean() + 0.02) ** -0.4)
    return {
        "body": _body(picture, features, rng),
        "burn": picture.draw(features, burn, 1.0 + burn, count, rng),
    }


def verdicts(picture: Picture, forests: Forests, rng: np.random.Generator) -> dict[str, Samples]:
    look, burn = picture.look, picture.burn
    present = burn.any() or picture.kind == "unmasked burn"
    belief = improved.second_round(improved.first_round(look, forests, picture.fold), forests, picture.fold)
    lesson = {
        "presence": picture.samples(improved.presence_features(look, belief)[:, None], np.array([present]))
    }
    if picture.teaches_outline:
        dice = np.array(
            [2 * (cut & burn).sum() / (cut.sum() + burn.sum()) for cut in outline.candidates(belief.burn)]
        )
        lesson["level"] = picture.samples(
            outline.level_features(look, belief.body, belief.burn), dice - dice.mean()
        )
    return lesson


def _body(picture: Picture, features: Planes, rng: np.random.Generator) -> Samples:
    known = picture.blocks != bn.Tissue.NOT_BURN
    return picture.draw(features, picture.blocks != bn.Tissue.BACKGROUND, known, BODY_BLOCKS, rng)
