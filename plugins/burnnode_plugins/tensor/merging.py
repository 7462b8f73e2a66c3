"""Merging clusters into burn, skin and background."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import burnnode as bn
from burnnode_plugins.tensor.fuzzy_clusters import CLUSTERS, Clusters

Tissues = NDArray[np.uint8]
Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True, eq=False)
class Segmentation:
    """`burn` is on the photo's grid, and `clusters.map` spans the photo with a value for each block.

    `tissues` has a `bn.Tissue` for each cluster, so `tissues[clusters.map]` is the merged picture.
    """

    burn: bn.Mask
    clusters: Clusters
    tissues: Tissues
    doubt: float | None = None


def cluster_means(clusters: Clusters, planes: NDArray[np.floating]) -> NDArray[np.float64]:
    """Shape (planes, clusters): each plane's mean within each cluster."""
    members = clusters.map.ravel()
    sums = np.stack([np.bincount(members, plane.ravel(), CLUSTERS) for plane in planes])
    return sums / np.maximum(np.bincount(members, minlength=CLUSTERS), 1)
