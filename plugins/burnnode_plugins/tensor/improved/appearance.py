"""What each block of a photo looks like, at one working size whatever the photo's own."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

import burnnode as bn
from burnnode_plugins import edges
from burnnode_plugins.tensor import tucker
from burnnode_plugins.tensor.cielab import Plane, to_cielab
from burnnode_plugins.tensor.colour_tensors import Table, colour_tensors, to_images
from burnnode_plugins.tensor.fuzzy_clusters import Clusters, cluster
from burnnode_plugins.tensor.glcm import BLOCK, block_features, block_means

GRID = 48
SIDE = GRID * BLOCK
LEVELS = (range(101), range(-40, 80), range(-40, 80))
TEXTURE_SPAN = (-0.08, 0.08)

Planes = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Appearance:
    """Each array is (features, GRID, GRID)."""

    ratios: Planes  # brightness, red to green, green to blue, flush: logs, so a cast only adds a constant
    colour: Planes  # L*, a*, b*, Y_d, Y_s
    contrast: Planes  # four octaves of each of the first three ratios
    texture: Planes
    clusters: Clusters


def estimated_tensors(rank: int | None) -> list[Table]:
    """The colour tensors with no background cut out, since magenta and charred burns lie there too."""
    return [tucker.estimate(table, rank) for table in colour_tensors(LEVELS, zero_background=False)]


def describe(pixels: bn.Pixels, tables: list[Table]) -> Appearance:
    small = edges.resize(pixels, SIDE, SIDE)
    lab = [plane.clip(axis[0], axis[-1]) for plane, axis in zip(to_cielab(small), LEVELS, strict=True)]
    sources = to_images(tables, LEVELS, lab)
    red, green, blue = cv2.split(np.log(small + np.float32(12)))
    ratios = [green, red - green, green - blue, red - 1.6 * green + 0.6 * blue]

    colour = np.stack([block_means(plane) for plane in (*lab, *sources)])
    contrast = np.concatenate([_octaves(plane) for plane in ratios[:3]])
    glcm = np.concatenate([block_features(source - blur(source, 6), TEXTURE_SPAN)[1:] for source in sources])
    texture = np.concatenate([blur(glcm, 1), _structure_features(ratios[0]), _structure_features(ratios[1])])
    # In units that put colour well above texture; as printed, texture decides and the clusters mix tissues.
    clusters = cluster(np.concatenate([colour[3:], colour[:3] / 100, blur(contrast[1:8:4], 1) / 25]))
    return Appearance(np.stack([block_means(plane) for plane in ratios]), colour, contrast, texture, clusters)


def blur(planes: Planes, sigma: float) -> Planes:
    """Blur one plane, or each of a stack."""
    if planes.ndim == 2:
        return np.asarray(cv2.GaussianBlur(planes, (0, 0), sigma, borderType=cv2.BORDER_REFLECT), np.float32)
    places = np.arange(GRID, dtype=np.float32)
    weights = np.exp(-0.5 * ((places[:, None] - places) / sigma) ** 2) + np.float32(1e-9)
    weights /= weights.sum(axis=1, keepdims=True)
    return weights @ planes @ weights.T


def _octaves(plane: Plane) -> Planes:
    """Log contrast at four scales. The very finest would tell more of the camera than of the skin."""
    bands = np.diff([blur(plane, sigma) for sigma in (0.7, 1.4, 2.8, 5.6, 9)], axis=0)
    return np.log(np.stack([block_means(np.abs(band)) for band in bands]) + 5e-4)


def _structure_features(plane: Plane) -> Planes:
    """Structure-tensor and blob features, which tell glints from hairs, and creases from mottling."""
    smooth = blur(plane, 0.8)
    down, across = np.array(np.gradient(smooth))
    spots = smooth - blur(plane, 2.5)
    moments = np.stack(
        [block_means(p) for p in (down**2, across**2, down * across, np.abs(spots) * spots, spots**2)]
    )
    features = []
    for sigma in (0.6, 2):
        yy, xx, xy, signed, energy = blur(moments, sigma)
        total, directed = xx + yy + 1e-7, np.hypot(xx - yy, 2 * xy)
        features += [directed / total, np.log(np.abs(total - directed) + 1e-7), signed / (energy + 1e-7)]
    return np.stack(features)
