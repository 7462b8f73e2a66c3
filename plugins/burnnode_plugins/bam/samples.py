"""The training samples of one epoch. Each call of a sampler gives a new random augmentation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

import burnnode as bn
from burnnode_plugins import negatives
from burnnode_plugins.composites import Composer, Kind
from burnnode_plugins.composites.framing import Traced
from burnnode_plugins.extra_data import Extras
from burnnode_plugins.neural.augment import Augmentation

MASK_AUGMENTATION = Augmentation(cast=0.13, tone=0.22, optics=0.2)
DEPTH_AUGMENTATION = Augmentation(zoom=(0.95, 1.35), degrees=15, cast=0.08, tone=0.15, optics=0.2)

VIEWS: dict[Kind, float] = {  # in one epoch, for each masked photo
    "close_up": 1.6,
    "wide_shot": 0.35,
    "grafted_limb": 0.1,
    "healthy_skin": 0.4,
    "burnt_face": 0.55,
    "healthy_face": 0.35,
    "other_wound": 0.2,
    "scene": 0.4,
    "endoscopy": 0.12,
    "document": 0.05,
}
MIN_DEPTH_VIEWS = 32


@dataclass(frozen=True, eq=False)
class Photo:
    """`tissues` is a mask of `bn.Tissue` values, and `depth` the index of a class."""

    pixels: bn.Pixels
    tissues: NDArray[np.uint8] | None = None
    depth: int | None = None

    @property
    def burnt(self) -> bool:
        return self.tissues is None or negatives.holds_burn(self.tissues)


Sampler = Callable[[int, np.random.Generator], Photo]


def for_outlining(masked: Sequence[Photo], extras: Extras) -> list[Sampler]:
    composer = Composer([Traced(it.pixels, it.tissues) for it in masked if it.tissues is not None], extras)
    return [partial(_composed, composer, kind) for kind in composer.repeated(VIEWS)]


def for_depth(photos: Sequence[Photo]) -> list[Sampler]:
    """Every depth is shown equally often, however rare."""
    depths = sorted({photo.depth for photo in photos if photo.depth is not None})
    groups = [[photo for photo in photos if photo.depth == depth] for depth in depths]
    count = max(MIN_DEPTH_VIEWS, sum(map(len, groups)) // 2)
    return [partial(_labelled, groups[index % len(groups)]) for index in range(count if groups else 0)]


def _composed(composer: Composer, kind: Kind, side: int, rng: np.random.Generator) -> Photo:
    pixels, tissues = composer(kind, side, rng)
    return Photo(MASK_AUGMENTATION.relight(pixels, rng), tissues)


def _labelled(photos: Sequence[Photo], side: int, rng: np.random.Generator) -> Photo:
    photo = photos[int(rng.integers(len(photos)))]
    return replace(photo, pixels=DEPTH_AUGMENTATION(photo.pixels, (side, side), rng), tissues=None)
