"""Twenty fuzzy c-means clusters of a photo's blocks."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from skfuzzy.cluster import cmeans

CLUSTERS = 20
FUZZINESS = 2
SAMPLE_SIZE = 800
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
    start = memberships(sample, initial_centres(sample))
    centres = cmeans(sample, CLUSTERS, FUZZINESS, TOLERANCE, ITERATIONS, init=start)[0].astype(np.float32)
    # Membership is greatest for the nearest centre. The block's own norm does not affect which that is.
    distances = blocks.T @ (-2 * centres.T)
    distances += (centres**2).sum(axis=1)
    return Clusters(centres, distances.argmin(axis=1).reshape(features.shape[1:]))


def initial_centres(sample: NDArray[np.float64]) -> NDArray[np.float64]:
    """A deterministic start: the means of equal slices of the ordered sample."""
    return sample.reshape(len(sample), CLUSTERS, -1).mean(axis=2).T


def memberships(blocks: NDArray[np.floating], centres: NDArray[np.floating]) -> NDArray[np.float64]:
    closeness = (cdist(centres, blocks.T) + 1e-9) ** (-2 / (FUZZINESS - 1))
    return closeness / closeness.sum(axis=0)


def sample_of(blocks: NDArray[np.float32]) -> NDArray[np.float64]:
    """Evenly spaced in order of the first feature, so a turned photo gives the same sample."""
    places = ((np.arange(SAMPLE_SIZE) + 0.5) / SAMPLE_SIZE * blocks.shape[1]).astype(np.intp)
    return blocks[:, blocks[0].argsort()[places]].astype(np.float64)
