"""Coarse-to-fine search: predict on the whole photo, then zoom in on the small wounds.

Any region of low probability is a proposal. The zoomed view confirms or rejects it, and gives its edges.
"""

import math
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.typing import NDArray

import burnnode as bn
from burnnode_plugins import edges
from burnnode_plugins.dense.network import Network, Prediction
from burnnode_plugins.negatives import Window

CLOSE_UP = 0.04  # a photo is a close-up if the wound fills this share of it
MIN_PROPOSAL = 0.01  # the probability from which a region is zoomed in on
CONTEXT = 1.8  # a zoomed view's side, in sides of what it is for
MIN_WINDOW = 0.17  # of the photo's side
MAX_WINDOW = 0.5  # of the photo's area; a larger one would show little more than the whole view
MERGED_GROWTH = 1.8  # how far a view's area may grow to take in a neighbour
SEED_THRESHOLD = 0.9  # a region must reach this share of its map's peak somewhere
WHOLE_WEIGHT = 0.7
WHOLE = np.s_[:, :]


@dataclass(frozen=True, eq=False)
class Detection:
    """`probability` is that of a wound, and covers the window."""

    window: Window
    prediction: Prediction
    probability: NDArray[np.float32]
    share: float = 1.0  # the window's, of the photo

    @property
    def area(self) -> float:
        """Of the wound, as a share of the photo."""
        return float((self.probability > 0.5).mean() * self.share)


@dataclass
class _Cluster:
    box: NDArray  # [[top, left], [bottom, right]], in the photo's pixels
    regions: list[int] = field(default_factory=list)


def search(network: Network, pixels: bn.Pixels, zooms: int, fine_grid: int | None = None) -> list[Detection]:
    """The whole view, without what was looked at more closely; and then each zoomed view.

    Unless the photo is a close-up of a wound, it is searched on the fine grid too.
    """
    whole = network.predict(pixels)
    proposals = overview = whole.probability
    if fine_grid and (overview > 0.5).mean() < CLOSE_UP:
        fine = network.predict(pixels, fine_grid).probability
        coarse = cv2.resize(overview, fine.shape[::-1])
        proposals, overview = np.maximum(fine, coarse), (fine + coarse) / 2
    shape = np.array(pixels.shape[:2])
    regions, clusters = _clusters(proposals, shape)
    small = [it for it in clusters if _size(it.box, shape).prod() < MAX_WINDOW * shape.prod()][:zooms]
    zoomed = [_zoom(network, pixels, _window(cluster.box, shape), overview) for cluster in small]
    rest = np.where(np.isin(regions, [it for cluster in small for it in cluster.regions]), 0, overview)
    return [Detection(WHOLE, whole, _without_strays(rest, float(overview.max()))), *zoomed]


def _clusters(probability: NDArray[np.float32], shape: NDArray) -> tuple[NDArray, list[_Cluster]]:
    """The numbered regions that may be wounds, and their groups that one view can hold, strongest first."""
    proposed = (probability > MIN_PROPOSAL).astype(np.uint8)
    _, numbered, bounds, _ = cv2.connectedComponentsWithStats(proposed, connectivity=4)
    regions = np.asarray(numbered, np.int32)
    strengths = np.bincount(regions.ravel(), probability.ravel() ** 2)[1:]
    clusters: list[_Cluster] = []
    for index in np.argsort(-strengths).tolist():
        left, top, width, height, _ = bounds[index + 1]
        box = np.array([[top, left], [top + height, left + width]]) * shape / probability.shape
        for cluster in clusters:
            joint = np.array([np.minimum(box, cluster.box)[0], np.maximum(box, cluster.box)[1]])
            if _extent(joint, shape) ** 2 <= MERGED_GROWTH * _extent(cluster.box, shape) ** 2:
                cluster.box = joint
                cluster.regions.append(index + 1)
                break
        else:
            clusters.append(_Cluster(box, [index + 1]))
    return regions, clusters


def _extent(box: NDArray, shape: NDArray) -> float:
    return max(CONTEXT * (box[1] - box[0]).max(), MIN_WINDOW * math.sqrt(shape.prod()))


def _size(box: NDArray, shape: NDArray) -> NDArray:
    return np.minimum(_extent(box, shape), shape)


def _window(box: NDArray, shape: NDArray) -> Window:
    size = _size(box, shape)
    start = np.clip(box.mean(axis=0) - size / 2, 0, shape - size)
    # Rounding outward treats a photo and its mirror image alike.
    top, left = np.floor(start + 1e-6).astype(int)
    bottom, right = np.ceil(start + size - 1e-6).astype(int)
    return np.s_[top:bottom, left:right]


def _zoom(network: Network, pixels: bn.Pixels, window: Window, overview: NDArray[np.float32]) -> Detection:
    """Blended with the whole view, which has the context. Its weight falls as the zoom grows."""
    prediction = network.predict(pixels[window])
    share = pixels[window].size / pixels.size
    places = [
        (span.start + (np.arange(cells) + 0.5) * (span.stop - span.start) / cells) * coarse / side - 0.5
        for span, cells, coarse, side in zip(
            window, prediction.probability.shape, overview.shape, pixels.shape, strict=False
        )
    ]
    columns, rows = np.meshgrid(*(it.astype(np.float32) for it in places[::-1]))
    earlier = cv2.remap(overview, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    probability = prediction.probability + WHOLE_WEIGHT * math.sqrt(share) * (
        earlier - prediction.probability
    )
    return Detection(window, prediction, _without_strays(probability, probability.max()), share)


def _without_strays(probability: NDArray[np.float32], peak: float) -> NDArray[np.float32]:
    return edges.without_strays(probability, probability > SEED_THRESHOLD * peak)
