"""Pictures without a burn, for training: crops of masked photos.

A crop is blurrier than its photo once both are at a model's input size. Train on crops that hold a burn
as well, or the model learns that blur means healthy.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

import burnnode as bn

Window = tuple[slice, slice]

MIN_WINDOW = 0.16  # of the photo's shorter side
BURN_MARGIN = 0.02  # tracings are not exact, so the skin beside one may be burnt
MIN_BURN_SHARE = 0.003


def holds_burn(tissues: NDArray[np.uint8]) -> bool:
    """A sliver at the edge of a crop does not count."""
    return bool((tissues == bn.Tissue.BURN).mean() > MIN_BURN_SHARE)


def healthy_skin(tissues: NDArray[np.uint8], rng: np.random.Generator) -> Window | None:
    """A window of skin alone, to index both the photo and its `bn.Tissue` mask; None if there is no room."""
    return window_within((tissues == bn.Tissue.SKIN) & _clear_of_burn(tissues), rng)


def background(tissues: NDArray[np.uint8], rng: np.random.Generator) -> Window | None:
    """A window that shows no body."""
    return window_within(tissues == bn.Tissue.BACKGROUND, rng)


def burn_free(tissues: NDArray[np.uint8], rng: np.random.Generator) -> Window | None:
    """A window of anything but burn. This kind can be had from a binary mask too."""
    return window_within(_clear_of_burn(tissues), rng)


def window_within(region: bn.Mask, rng: np.random.Generator) -> Window | None:
    """A random square inside the region, most often a large one."""
    distance = cv2.distanceTransform(np.pad(region, 1).view(np.uint8), cv2.DIST_C, 3)[1:-1, 1:-1]
    smallest = max(2, MIN_WINDOW * min(region.shape) / 2, 0.6 * distance.max())
    centres = np.argwhere(distance >= smallest)
    if not len(centres):
        return None
    row, column = rng.choice(centres)
    reach = int(distance[row, column])
    return slice(row - reach + 1, row + reach), slice(column - reach + 1, column + reach)


def healed(
    pixels: bn.Pixels, tissues: NDArray[np.uint8], rng: np.random.Generator
) -> tuple[bn.Pixels, NDArray[np.uint8]] | None:
    """The photo and mask with the burn painted over in the skin's colour; None if there is little skin.

    Unlike a crop, this shows a whole healthy limb, sharp and in its surroundings. Shrink a large photo first.
    """
    side = min(tissues.shape)
    painted = ~_clear_of_burn(tissues, 2 * BURN_MARGIN) & (tissues != bn.Tissue.BACKGROUND)
    skin = (tissues == bn.Tissue.SKIN) & ~painted
    if skin.sum() <= painted.sum():
        return None

    def blur(values: NDArray, share: float) -> NDArray:
        return cv2.GaussianBlur(values.astype(np.float32), (0, 0), share * side)

    paint = pixels[skin].mean(axis=0)
    for share in (0.12, 0.05, 0.02):  # nearer skin overrides farther skin, where there is any
        paint = (blur(pixels * skin[..., None], share) + 0.02 * paint) / (blur(skin, share)[..., None] + 0.02)
    grain = np.median(np.abs(pixels - blur(pixels, 0.005))[skin])
    paint += rng.normal(0, 1.5 * grain, (*tissues.shape, 1))
    cover = np.maximum(blur(painted, 0.01) * (tissues != bn.Tissue.BACKGROUND), tissues == bn.Tissue.BURN)
    photo = pixels + cover[..., None] * (paint - pixels)
    return photo.clip(0, 255).astype(np.uint8), np.minimum(tissues, np.uint8(bn.Tissue.SKIN))


def _clear_of_burn(tissues: NDArray[np.uint8], margin: float = BURN_MARGIN) -> bn.Mask:
    distance = cv2.distanceTransform((tissues != bn.Tissue.BURN).view(np.uint8), cv2.DIST_C, 3)
    return distance > margin * min(tissues.shape)
