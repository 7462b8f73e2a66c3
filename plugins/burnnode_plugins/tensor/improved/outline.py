"""Thresholding the map of burn probability. No level suits all photos, so one is predicted for each."""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.special import softmax

import burnnode as bn
from burnnode_plugins.doubt import expected_dice
from burnnode_plugins.tensor.cielab import Plane
from burnnode_plugins.tensor.improved.appearance import Appearance, blur

LEVELS = np.array([0.1, 0.17, 0.25, 0.33, 0.41, 0.5, 0.6, 0.7, 0.8])  # of the map's peak
BLEND_TEMPERATURE = 0.025  # in Dice; blending levels that score about the same steadies the outline
MIN_REGION_SHARE = 0.05  # of the strongest region's evidence


def candidates(burn: Plane) -> list[bn.Mask]:
    return [burn >= level * burn.max() for level in LEVELS]


def level_features(appearance: Appearance, body: Plane, burn: Plane) -> NDArray[np.float32]:
    """Shape (features, levels): how sharp an edge each level follows, and the shape that it encloses."""
    planes = np.concatenate([appearance.ratios, [burn], blur(appearance.contrast[4:5], 1)])
    slopes = np.hypot(*np.gradient(planes, axis=(1, 2)))
    on_body = blur(body, 1) ** 2
    rows = []
    for region in candidates(burn):
        edge = ndimage.morphological_gradient(region.view(np.uint8), 3) * on_body + 1e-6
        sharpness = np.log((slopes * edge).sum(axis=(1, 2)) / edge.sum() + 1e-5)
        area, pieces = region.sum(), cv2.connectedComponents(region.view(np.uint8))[0]
        dice = expected_dice(burn, region)
        rows.append([np.log(area), *sharpness, edge.sum() / area**0.5, pieces, dice, area / body.sum()])
    table = np.transpose(rows)
    growth, peak = np.gradient(table[0]), np.full(len(LEVELS), burn.max())
    against_other_levels = table - table.mean(axis=1, keepdims=True), table - table.max(axis=1, keepdims=True)
    return np.concatenate([table, *against_other_levels, [LEVELS, growth, peak]], dtype=np.float32)


def cut(burn: Plane, level_scores: NDArray[np.float32], *, fill_holes: bool) -> Plane:
    """The map, rescaled so that 0.5 is the chosen level, and without its specks."""
    level = softmax(level_scores / BLEND_TEMPERATURE) @ LEVELS
    burn = np.interp(burn / burn.max(), [0, level, 1], [0, 0.5, 1]).astype(np.float32)
    regions, _ = ndimage.label(burn > 0.5)
    evidence = np.bincount(regions.ravel(), np.maximum(burn - 0.5, 0).ravel())
    burn[(regions > 0) & (evidence < MIN_REGION_SHARE * evidence.max())[regions]] = 0.25
    if fill_holes:
        burn[ndimage.binary_fill_holes(burn > 0.5) & (burn <= 0.5)] = 1
    return burn
