"""Twenty fuzzy c-means clusters of a photo's blocks."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from skfuzzy.cluster import cmeans

CLUSTERS = 20
FUZZINESS = 2
SAMPLE = 800
ITERATIONS = 25
TOLERANCE = 1e-3


@dataclass(frozen=True, eq=False)
class Clusters:
    """`centres` is (clusters, features). `map` gives each block the cluster it most belongs to."""

    centres: NDArray[np.float32]
    map: NDArray[np.intp]


def cluster(features: NDArray[np.float32]) -> Clusters:
    """Fit centres to a fixed sample of the blocks in (features, rows, columns), then assign them all."""
    blocks = features.reshape(len(features), -1)
    sample = sample_of(blocks)
    start = memberships(sample, first_centres(sample))
    centres = cmeans(sample, CLUSTERS, FUZZINESS, TOLERANCE, ITERATIONS, init=start)[0].astype(np.float32)
    # The greatest membership is in the nearest centre, whatever the block's own length.
    distances = blocks.T @ (-2 * centres.T)
    distances += (centres**2).sum(axis=1)
    return Clusters(centres, distances.argmin(axis=1).reshape(features.shape[1:]))


def first_centres(sample: NDArray[np.float64]) -> NDArray[np.float64]:
    """Means of equal shares of the ordered sample: a start with no luck in it."""
    return sample.reshape(len(sample), CLUSTERS, -1).mean(axis=2).T


def memberships(blocks: NDArray[np.floating], centres: NDArray[np.floating]) -> NDArray[np.float64]:
    closeness = (cdist(centres, blocks.T) + 1e-9) ** (-2 / (FUZZINESS - 1))
    return closeness / closeness.sum(axis=0)


def sample_of(blocks: NDArray[np.float32]) -> NDArray[np.float64]:
    """Evenly spaced in order of the first feature, so a turned photo gives the same sample."""
    places = ((np.arange(SAMPLE) + 0.5) / SAMPLE * blocks.shape[1]).astype(np.intp)
    return blocks[:, blocks[0].argsort()[places]].astype(np.float64)
