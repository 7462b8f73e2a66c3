"""What one epoch shows the network. A lesson makes a new random view each time that it is called."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

import burnnode as bn
from burnnode_plugins import documents, negatives
from burnnode_plugins.neural.augment import Augmentation

OUTLINING = Augmentation(zoom=(0.85, 1.6), stretch=0.35, degrees=30, cast=0.13, tone=0.22, optics=0.2)
JUDGING = Augmentation(zoom=(0.95, 1.35), degrees=15, cast=0.08, tone=0.15, optics=0.2)


@dataclass(frozen=True, eq=False)
class Photo:
    """`tissues` is a mask of `bn.Tissue` values, and `depth` the index of a class."""

    pixels: bn.Pixels
    tissues: NDArray[np.uint8] | None = None
    depth: int | None = None

    @property
    def burnt(self) -> bool:
        return self.tissues is None or negatives.holds_burn(self.tissues)


Lesson = Callable[[int, np.random.Generator], Photo]


def for_outlining(masked: Sequence[Photo], others: Sequence[bn.Pixels]) -> list[Lesson]:
    """Each masked photo twice; and fewer crops, documents and `others`, which hold no burn."""
    few = 1 + len(masked) // 20
    return [
        *[partial(_whole, photo) for photo in masked] * 2,
        *[partial(_altered, masked)] * (7 * few),
        *[partial(_document)] * few,
        *([partial(_other, others)] * few if others else []),
    ]


def for_depth(labelled: Sequence[Photo], count: int) -> list[Lesson]:
    """Every depth is shown equally often, however rare."""
    depths = sorted({photo.depth for photo in labelled if photo.depth is not None})
    groups = [[photo for photo in labelled if photo.depth == depth] for depth in depths]
    return [partial(_labelled, groups[index % len(groups)]) for index in range(count if groups else 0)]


def _whole(photo: Photo, side: int, rng: np.random.Generator) -> Photo:
    assert photo.tissues is not None
    return Photo(*OUTLINING.with_mask(photo.pixels, photo.tissues, (side, side), rng))


def _labelled(photos: Sequence[Photo], side: int, rng: np.random.Generator) -> Photo:
    photo = photos[int(rng.integers(len(photos)))]
    return replace(photo, pixels=JUDGING(photo.pixels, (side, side), rng), tissues=None)


def _altered(photos: Sequence[Photo], side: int, rng: np.random.Generator) -> Photo:
    """A crop, or a photo with its burn painted out; if a few tries give neither, a photo as it is."""
    choose = [negatives.healthy_skin, negatives.background, negatives.burn_free, _close_up, None][
        rng.choice(5, p=[0.27, 0.18, 0.15, 0.28, 0.12])
    ]
    for index in rng.integers(len(photos), size=5):
        photo = photos[index]
        assert photo.tissues is not None
        if choose is None:
            if healed := negatives.healed(photo.pixels, photo.tissues, rng):
                return _whole(Photo(*healed), side, rng)
        elif window := choose(photo.tissues, rng):
            return _whole(Photo(photo.pixels[window], photo.tissues[window]), side, rng)
    return _whole(photo, side, rng)


def _close_up(tissues: NDArray[np.uint8], rng: np.random.Generator) -> negatives.Window | None:
    """A crop that holds a burn, so that blur does not come to mean healthy."""
    reach = np.ones((1 + int(rng.uniform(0, 0.25) * len(tissues)),) * 2, np.uint8)
    return negatives.window_within(cv2.dilate((tissues == bn.Tissue.BURN).view(np.uint8), reach) > 0, rng)


def _document(side: int, rng: np.random.Generator) -> Photo:
    page = documents.form(rng) if rng.random() < 0.5 else documents.screenshot(rng)
    return _without_burn(page, bn.Tissue.BACKGROUND, side, rng)


def _other(pictures: Sequence[bn.Pixels], side: int, rng: np.random.Generator) -> Photo:
    return _without_burn(pictures[int(rng.integers(len(pictures)))], bn.Tissue.NOT_BURN, side, rng)


def _without_burn(pixels: bn.Pixels, tissue: bn.Tissue, side: int, rng: np.random.Generator) -> Photo:
    return Photo(JUDGING(pixels, (side, side), rng), np.full((side, side), tissue, np.uint8))
