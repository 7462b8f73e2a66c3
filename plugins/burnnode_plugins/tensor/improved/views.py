"""The pictures that the improved variant learns from: photos reframed and relit, and some with no burn."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import cv2
import numpy as np

import burnnode as bn
from burnnode_plugins import composites, edges, negatives
from burnnode_plugins.tensor.improved.appearance import SIDE
from burnnode_plugins.tensor.merging import Tissues

SOURCE_SIDE = 256
CHARRED_SHARE = 0.15

Kind = Literal["original", "reframed", "crop", "healed", "unmasked burn"] | composites.Kind


class View(NamedTuple):
    kind: Kind
    pixels: bn.Pixels
    tissues: Tissues


def of_photo(pixels: bn.Pixels, tissues: Tissues, rng: np.random.Generator) -> Iterator[View]:
    """The photo itself comes first."""
    pixels = edges.resize(pixels, SOURCE_SIDE, SOURCE_SIDE)
    tissues = edges.resize_tissues(tissues, SOURCE_SIDE, SOURCE_SIDE)
    yield View("original", pixels, tissues)
    for min_share in (1, 0.8, 0.7, 0.5):
        window = _around_burn(tissues, min_share, rng)
        shown = _charred(pixels, tissues, rng) if rng.random() < CHARRED_SHARE else pixels
        yield View("reframed", relit(shown[window], rng), tissues[window])
    yield _crop(pixels, tissues, _around_burn(tissues, 0.25, rng), rng)
    for choose in (negatives.healthy_skin, negatives.background, negatives.burn_free):
        if crop := choose(tissues, rng):
            yield _crop(pixels, tissues, crop, rng)
    if healed := negatives.healed(pixels, tissues, rng):
        yield View("healed", relit(healed[0], rng), healed[1])


def of_unmasked(pixels: bn.Pixels) -> View:
    """A burn photo without a mask can still teach that there is a burn to outline."""
    return View("unmasked burn", pixels, np.full((SIDE, SIDE), bn.Tissue.NOT_BURN, np.uint8))


def _crop(pixels: bn.Pixels, tissues: Tissues, window: negatives.Window, rng: np.random.Generator) -> View:
    """Half are padded by mirroring instead of enlarged, or the trees would learn that blur means skin."""
    pixels, tissues = pixels[window], tissues[window]
    if rng.random() < 0.5:
        margins = [(0, int((SOURCE_SIDE - side) * rng.uniform(0.4, 1))) for side in tissues.shape]
        pixels, tissues = (
            np.pad(pixels, [*margins, (0, 0)], "symmetric"),
            np.pad(tissues, margins, "symmetric"),
        )
    return View("crop", relit(pixels, rng), tissues)


def _charred(pixels: bn.Pixels, tissues: Tissues, rng: np.random.Generator) -> bn.Pixels:
    """Blacken the burn's middle. Real char is too rare in a set to outweigh all the dark backgrounds."""
    depth = cv2.distanceTransform((tissues == bn.Tissue.BURN).view(np.uint8), cv2.DIST_L2, 5)
    middle = (depth > rng.uniform(0.1, 0.6) * depth.max()).astype(np.float32)
    cover = cv2.GaussianBlur(middle, (0, 0), rng.uniform(0.5, 2.5))[..., None]
    grey = pixels.mean(axis=2, keepdims=True)
    char = (grey + (pixels - grey) * rng.uniform(0.1, 0.8)) * rng.uniform(0.08, 0.35)
    return (pixels + cover * (char - pixels)).astype(np.uint8)


def relit(pixels: bn.Pixels, rng: np.random.Generator) -> bn.Pixels:
    """Another exposure, colour cast, contrast, saturation and focus."""
    light = edges.resize(pixels, SIDE, SIDE) / np.float32(255)
    grey = light.mean(axis=2, keepdims=True)
    light = (grey + (light - grey) * rng.uniform(0.8, 1.15)).clip(0, 1) ** rng.uniform(0.85, 1.25)
    light *= rng.uniform(0.7, 1.1) * rng.lognormal(0, 0.055, 3)
    if rng.random() < 0.25:
        cv2.GaussianBlur(light, (0, 0), rng.uniform(0.4, 1.2), dst=light)
    return (light * 255).clip(0, 255).round().astype(np.uint8)


def _around_burn(tissues: Tissues, min_share: float, rng: np.random.Generator) -> negatives.Window:
    """A window of any aspect that holds a random point of the burn, if there is one."""
    shape = np.array(tissues.shape)
    size = np.ceil(shape * np.minimum(min_share * rng.uniform(1, 1.4, 2), 1)).astype(int)
    burnt = np.argwhere(tissues == bn.Tissue.BURN)
    point = rng.choice(burnt) if len(burnt) else rng.integers(shape)
    top, left = (point - size * rng.uniform(0.15, 0.85, 2)).astype(int).clip(0, shape - size)
    return slice(top, top + size[0]), slice(left, left + size[1])
