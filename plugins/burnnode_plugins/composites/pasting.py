"""Putting one picture into another: a limb into a scene, and a burn or healthy skin onto a body."""

import cv2
import numpy as np
from numpy.typing import NDArray

import burnnode as bn
from burnnode_plugins import negatives
from burnnode_plugins.composites.framing import Traced, log_uniform, turned


def placed(scene: Traced, photo: Traced, share: float, rng: np.random.Generator) -> Traced:
    """The photo at `share` of the scene's height: its body cut out, or sometimes with its own background."""
    scale = share * len(scene.tissues) / max(photo.tissues.shape)
    small = photo.resized(*(max(2, round(side * scale)) for side in photo.tissues.shape))
    cover = (small.tissues != bn.Tissue.BACKGROUND) | (rng.random() < 0.2)
    room = np.array(scene.tissues.shape) - small.tissues.shape
    centre = rng.random(2) * room + np.array(small.tissues.shape) / 2
    warped, alpha = _warped(small, cover.astype(np.float32), centre, scene, rng)
    alpha = _blur(alpha, rng.uniform(0.3, 1.2))
    return Traced(
        _blend(scene.pixels, warped.pixels, alpha), np.where(alpha > 0.5, warped.tissues, scene.tissues)
    )


def grafted(body: Traced, donor: Traced, extent: float, rng: np.random.Generator, *, burnt: bool) -> Traced:
    """The donor's burn, about `extent` pixels across, on the body's skin.

    Unless `burnt`, it is the donor's healthy skin in the same shape, so that a seam is no sign of a burn.
    """
    skin, donor = body.tissues == bn.Tissue.SKIN, turned(donor, rng)
    if not skin.any() or not donor.wound.any():
        return body
    left, top, width, height = cv2.boundingRect(donor.wound.view(np.uint8))
    margin = max(width, height) // 6
    patch = donor.cropped(
        np.s_[max(0, top - margin) : top + height + margin, max(0, left - margin) : left + width + margin]
    )
    scale = extent / max(width, height)
    size = [max(4, round(side * scale)) for side in patch.tissues.shape]
    patch = patch.resized(*size)
    cover = _cover(patch, rng)
    if not burnt:
        window = negatives.healthy_skin(donor.tissues, rng)
        if not window:
            return body
        patch = Traced.all(donor.cropped(window).resized(*size).pixels, bn.Tissue.SKIN)

    room = cv2.distanceTransform(skin.view(np.uint8), cv2.DIST_C, 3)
    centre = rng.choice(np.argwhere(room >= min(extent / 3, 0.6 * room.max())))
    warped, alpha = _warped(patch, cover, centre, body, rng)
    alpha = _blur(alpha * skin, log_uniform(0.5, max(0.6, extent / 25), rng))
    if not (alpha > 0.5).any():
        return body
    donor_skin = donor.pixels[donor.tissues == bn.Tissue.SKIN] if burnt else patch.pixels.reshape(-1, 3)
    pixels = warped.pixels.astype(np.float32)
    if len(donor_skin):
        gains = (body.pixels[alpha > 0.5].mean(axis=0) + 1) / (donor_skin.mean(axis=0) + 1)
        pixels *= gains ** (rng.uniform(0, 1) if burnt else rng.uniform(0.8, 1))
    grey = body.pixels[..., 1] + np.float32(8)
    shading = (grey / _blur(grey, min(12, extent / 6))).clip(0.4, 1.4) ** rng.uniform(0, 1)
    tissues = np.where((alpha > 0.5) & warped.wound, np.uint8(bn.Tissue.BURN), body.tissues)
    return Traced(_blend(body.pixels, pixels * shading[..., None], alpha), tissues)


def _cover(patch: Traced, rng: np.random.Generator) -> NDArray[np.float32]:
    """The wound alone, with a rim of skin, or an oval of it."""
    style, (rows, columns) = rng.integers(3), patch.tissues.shape
    cover = patch.wound.astype(np.uint8)
    if style == 1:
        cover = np.asarray(cv2.dilate(cover, np.ones((1 + max(rows, columns) // 8,) * 2, np.uint8)))
    elif style == 2:
        cover[:] = 0
        cv2.ellipse(cover, ((columns / 2, rows / 2), (0.8 * columns, 0.8 * rows), 0), (1,), -1)
    return (cover * (patch.tissues != bn.Tissue.BACKGROUND)).astype(np.float32)


def _warped(
    patch: Traced, cover: NDArray, centre: NDArray, onto: Traced, rng: np.random.Generator
) -> tuple[Traced, NDArray]:
    """The patch and its cover on the other picture's grid, around a (row, column), and sometimes tilted."""
    middle = np.array(patch.tissues.shape[::-1]) / 2
    angle = rng.uniform(-45, 45) * (rng.random() < 0.5)
    matrix = np.asarray(cv2.getRotationMatrix2D(tuple(middle), angle, 1), float)
    matrix[:, 2] += np.round(centre[::-1] - middle)

    def move(array: NDArray, method: int, border: int) -> NDArray:
        return cv2.warpAffine(array, matrix, onto.tissues.shape[::-1], flags=method, borderMode=border)

    pixels = move(patch.pixels, cv2.INTER_LINEAR, cv2.BORDER_REPLICATE)
    tissues = move(patch.tissues, cv2.INTER_NEAREST, cv2.BORDER_REPLICATE)
    return Traced(pixels, tissues), move(cover, cv2.INTER_LINEAR, cv2.BORDER_CONSTANT)


def _blur(values: NDArray, sigma: float) -> NDArray:
    return cv2.GaussianBlur(values, (0, 0), sigma)


def _blend(under: bn.Pixels, over: NDArray, alpha: NDArray) -> bn.Pixels:
    return (under + alpha[..., None] * (over.astype(np.float32) - under)).clip(0, 255).astype(np.uint8)
