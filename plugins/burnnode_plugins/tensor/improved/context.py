"""Block features: first a block's own look, then how it compares with this photo's likely skin and burn."""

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


def own_features(look: Appearance) -> Planes:
    ratios = look.ratios
    middle = np.exp(-2 * _OFF_CENTRE**2)
    rim = (np.maximum(_OFFSETS[:, None], _OFFSETS) > 0.9).astype(np.float32)
    colour = [ratios, look.colour, blur(ratios, 3)]
    against_photo = [ratios - mean(ratios, middle), ratios - blur(ratios, 6)]
    place = [_OFF_CENTRE, _unlikeness(ratios[:3], middle), _unlikeness(ratios[:3], rim)]
    return np.concatenate([*colour, *against_photo, blur(look.contrast, 1.5), look.texture, place])


def features_in_context(look: Appearance, body_odds: Plane, burn_odds: Plane) -> Planes:
    """`burn_odds` are the log odds of a burn, given that the block is body.

    No absolute colour is among these, so skin tone and lighting matter little.
    """
    body = expit(body_odds) + np.float32(1e-4)
    burn = body * expit(burn_odds) ** 2 + np.float32(1e-6)
    skin = body * expit(-burn_odds) ** 2 + np.float32(1e-6)
    return np.concatenate(
        [
            look.texture,
            *_against_tissues(look, body, skin, burn),
            *_neighbourhood(look, body, body_odds, burn_odds),
            [_OFF_CENTRE, _off_centre(burn), _off_centre(body)],
        ],
        dtype=np.float32,
    )


def wound_features(look: Appearance, in_context: Planes) -> Planes:
    """Absolute colour and the wider surroundings too, which tell a wound from a mouth or a meal."""
    around = blur(np.concatenate([look.ratios, look.contrast[1::2], look.texture[::2]]), 5)
    return np.concatenate([in_context, own_features(look), around], dtype=np.float32)


def _against_tissues(look: Appearance, body: Plane, skin: Plane, burn: Plane) -> Iterator[NDArray]:
    inner = body * blur(body, 1.5) ** 4  # away from the body's outline, whose contrast is not texture
    ratios, contrast = look.ratios, _near(look.contrast[::2], inner, 1)
    both = np.concatenate([ratios, look.colour[1:4], contrast])
    from_skin = both - mean(both, skin * inner)
    yield from (contrast, from_skin, _near(from_skin, inner, 3), both - mean(both, burn))
    yield from_skin[:4] / (np.sqrt(mean(from_skin[:4] ** 2, skin * inner)) + 1e-3)

    smooth = _near(ratios, body, 1.5)
    yield from (
        ratios - _near(ratios, skin, 3),
        smooth - _near(ratios, skin, 8),
        smooth - _near(ratios, body, 4),
    )
    yield np.stack([_rank(plane, body) for plane in (ratios[1], smooth[3], contrast[2])])

    for planes in (ratios[:3], np.concatenate([ratios[:3], contrast[:4]])):
        unlike_skin, unlike_burn = _unlikeness(planes, skin), _unlikeness(planes, burn)
        evidence = (unlike_skin - unlike_burn)[None]
        yield from (np.stack([unlike_skin, unlike_burn]), evidence, _near(evidence, body, 1.5))


def _neighbourhood(look: Appearance, body: Plane, body_odds: Plane, burn_odds: Plane) -> Iterator[NDArray]:
    burn = expit(burn_odds) * body
    beliefs = np.stack([burn, body])
    yield np.stack([body_odds, burn_odds, _rank(burn_odds, body), burn / blur(burn, 1).max()])
    yield from (_near(burn_odds[None], body, sigma) for sigma in (1.5, 4, 8))
    yield from (blur(beliefs, sigma) for sigma in (1, 3, 8))
    yield merging.cluster_means(look.clusters, beliefs)[:, look.clusters.map]
    yield from _diffused(beliefs, look.ratios)
    yield _surroundings(burn)
    yield np.stack([_depth_inside(belief > 0.5) for belief in beliefs])


def mean(planes: Planes, weight: Plane) -> Planes:
    """Each plane's weighted mean, in shape (planes, 1, 1)."""
    return (planes.reshape(len(planes), -1) @ weight.ravel() / weight.sum())[:, None, None]


def _near(planes: Planes, weight: Plane, sigma: float) -> Planes:
    return blur(planes * weight, sigma) / blur(weight[None], sigma)


def _unlikeness(planes: Planes, weight: Plane) -> Plane:
    """Log Mahalanobis distance from the weighted blocks."""
    offsets = (planes - mean(planes, weight)).reshape(len(planes), -1)
    covariance = offsets * (weight.ravel() / weight.sum()) @ offsets.T + 1e-4 * np.eye(len(planes))
    return np.log1p((np.linalg.inv(covariance) @ offsets * offsets).sum(axis=0), dtype=np.float32).reshape(
        weight.shape
    )


def _rank(plane: Plane, weight: Plane) -> Plane:
    order = plane.argsort(axis=None)
    return np.interp(plane, plane.flat[order], weight.flat[order].cumsum() / weight.sum())


def _diffused(planes: Planes, ratios: Planes) -> Iterator[Planes]:
    """Beliefs after they have spread a short and a long way between neighbours of like colour."""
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


def _surroundings(burn: Plane) -> Planes:
    """A pale or charred middle looks like no burn, but has burn on every side."""
    smooth = blur(burn, 0.8)
    rays = [np.rot90(np.maximum.accumulate(np.rot90(smooth, turn)), -turn) for turn in range(4)]
    closed = [
        cv2.morphologyEx(smooth, step, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9)))
        for step in (cv2.MORPH_CLOSE, cv2.MORPH_OPEN)
    ]
    return np.stack([np.min(rays, axis=0), np.mean(rays, axis=0), *closed])


def _depth_inside(region: bn.Mask) -> Plane:
    inside, outside = (
        cv2.distanceTransform(side.view(np.uint8), cv2.DIST_L2, 5).clip(max=GRID / 2)
        for side in (region, ~region)
    )
    return inside - outside


def _off_centre(weight: Plane) -> Plane:
    return _unlikeness(np.indices(weight.shape, np.float32), weight)
