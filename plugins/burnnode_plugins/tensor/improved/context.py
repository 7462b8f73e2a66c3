"""Block features: local ones, and context ones that compare a block with the photo's skin and burn."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

import burnnode as bn
from burnnode_plugins.tensor import merging
from burnnode_plugins.tensor.cielab import Plane
from burnnode_plugins.tensor.improved.appearance import GRID, Appearance, Planes, blur

_OFFSETS = np.abs(np.linspace(-1, 1, GRID, dtype=np.float32))
_OFF_CENTRE = np.hypot(_OFFSETS[:, None], _OFFSETS)


def local_features(appearance: Appearance) -> Planes:
    ratios = appearance.ratios
    middle = np.exp(-2 * _OFF_CENTRE**2)
    rim = (np.maximum(_OFFSETS[:, None], _OFFSETS) > 0.9).astype(np.float32)
    colour = [ratios, appearance.colour, blur(ratios, 3)]
    relative = [ratios - mean(ratios, middle), ratios - blur(ratios, 6)]
    position = [_OFF_CENTRE, _mahalanobis(ratios[:3], middle), _mahalanobis(ratios[:3], rim)]
    return np.concatenate([*colour, *relative, blur(appearance.contrast, 1.5), appearance.texture, position])


def context_features(appearance: Appearance, body_odds: Plane, burn_odds: Plane) -> Planes:
    """`burn_odds` are the log odds of a burn, given that the block is body.

    No absolute colour is among these, so skin tone and lighting matter little.
    """
    body = expit(body_odds) + np.float32(1e-4)
    burn = body * expit(burn_odds) ** 2 + np.float32(1e-6)
    skin = body * expit(-burn_odds) ** 2 + np.float32(1e-6)
    return np.concatenate(
        [
            appearance.texture,
            *_tissue_contrasts(appearance, body, skin, burn),
            *_neighbourhood(appearance, body, body_odds, burn_odds),
            [_OFF_CENTRE, _off_centre(burn), _off_centre(body)],
        ],
        dtype=np.float32,
    )


def wound_features(appearance: Appearance, in_context: Planes) -> Planes:
    """Absolute colour and the wider surroundings too, which tell a wound from a mouth or a meal."""
    around = blur(np.concatenate([appearance.ratios, appearance.contrast[1::2], appearance.texture[::2]]), 5)
    return np.concatenate([in_context, local_features(appearance), around], dtype=np.float32)


def _tissue_contrasts(appearance: Appearance, body: Plane, skin: Plane, burn: Plane) -> Iterator[NDArray]:
    inner = body * blur(body, 1.5) ** 4  # away from the body's outline, whose contrast is not texture
    ratios, contrast = appearance.ratios, _local_mean(appearance.contrast[::2], inner, 1)
    both = np.concatenate([ratios, appearance.colour[1:4], contrast])
    from_skin = both - mean(both, skin * inner)
    yield from (contrast, from_skin, _local_mean(from_skin, inner, 3), both - mean(both, burn))
    yield from_skin[:4] / (np.sqrt(mean(from_skin[:4] ** 2, skin * inner)) + 1e-3)

    smooth = _local_mean(ratios, body, 1.5)
    yield from (
        ratios - _local_mean(ratios, skin, 3),
        smooth - _local_mean(ratios, skin, 8),
        smooth - _local_mean(ratios, body, 4),
    )
    yield np.stack([_weighted_rank(plane, body) for plane in (ratios[1], smooth[3], contrast[2])])

    for planes in (ratios[:3], np.concatenate([ratios[:3], contrast[:4]])):
        to_skin, to_burn = _mahalanobis(planes, skin), _mahalanobis(planes, burn)
        evidence = (to_skin - to_burn)[None]
        yield from (np.stack([to_skin, to_burn]), evidence, _local_mean(evidence, body, 1.5))


def _neighbourhood(
    appearance: Appearance, body: Plane, body_odds: Plane, burn_odds: Plane
) -> Iterator[NDArray]:
    burn = expit(burn_odds) * body
    probabilities = np.stack([burn, body])
    yield np.stack([body_odds, burn_odds, _weighted_rank(burn_odds, body), burn / blur(burn, 1).max()])
    yield from (_local_mean(burn_odds[None], body, sigma) for sigma in (1.5, 4, 8))
    yield from (blur(probabilities, sigma) for sigma in (1, 3, 8))
    yield merging.cluster_means(appearance.clusters, probabilities)[:, appearance.clusters.map]
    yield from _diffused(probabilities, appearance.ratios)
    yield _enclosure(burn)
    yield np.stack([_signed_distance(plane > 0.5) for plane in probabilities])


def mean(planes: Planes, weight: Plane) -> Planes:
    """Each plane's weighted mean, in shape (planes, 1, 1)."""
    return (planes.reshape(len(planes), -1) @ weight.ravel() / weight.sum())[:, None, None]


def _local_mean(planes: Planes, weight: Plane, sigma: float) -> Planes:
    return blur(planes * weight, sigma) / blur(weight[None], sigma)


def _mahalanobis(planes: Planes, weight: Plane) -> Plane:
    """Log Mahalanobis distance from the weighted blocks."""
    offsets = (planes - mean(planes, weight)).reshape(len(planes), -1)
    covariance = offsets * (weight.ravel() / weight.sum()) @ offsets.T + 1e-4 * np.eye(len(planes))
    return np.log1p((np.linalg.inv(covariance) @ offsets * offsets).sum(axis=0), dtype=np.float32).reshape(
        weight.shape
    )


def _weighted_rank(plane: Plane, weight: Plane) -> np.ndarray:
    order = plane.argsort(axis=None)
    return np.interp(plane, plane.flat[order], weight.flat[order].cumsum() / weight.sum())


def _diffused(planes: Planes, ratios: Planes) -> Iterator[Planes]:
    """The planes after 15 and 100 steps of anisotropic diffusion (Perona and Malik), guided by colour."""
    guide = ratios[:3] * np.array([0.3, 1, 1], np.float32)[:, None, None]
    steps = [(np.diff(guide, axis=axis) ** 2).sum(axis=0) for axis in (1, 2)]
    typical = np.median(np.concatenate(steps, axis=None)) + 1e-5
    down, across = (0.24 / (1 + (step / typical) ** 2) for step in steps)
    planes = planes.copy()
    for count in (15, 85):
        for _ in range(count):
            falling, crossing = down * np.diff(planes, axis=1), across * np.diff(planes, axis=2)
            planes[:, :-1] += falling
            planes[:, 1:] -= falling
            planes[:, :, :-1] += crossing
            planes[:, :, 1:] -= crossing
        yield planes.copy()


def _enclosure(burn: Plane) -> Planes:
    """A pale or charred middle looks like no burn, but has burn on every side."""
    smooth = blur(burn, 0.8)
    rays = [np.rot90(np.maximum.accumulate(np.rot90(smooth, turn)), -turn) for turn in range(4)]
    closed = [
        cv2.morphologyEx(smooth, step, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9)))
        for step in (cv2.MORPH_CLOSE, cv2.MORPH_OPEN)
    ]
    return np.stack([np.min(rays, axis=0), np.mean(rays, axis=0), *closed])


def _signed_distance(region: bn.Mask) -> Plane:
    inside, outside = (
        cv2.distanceTransform(side.view(np.uint8), cv2.DIST_L2, 5).clip(max=GRID / 2)
        for side in (region, ~region)
    )
    return inside - outside


def _off_centre(weight: Plane) -> Plane:
    return _mahalanobis(np.indices(weight.shape, np.float32), weight)
