"""Learning the paper's labelled reference centres, from masks where its authors labelled by hand."""

import math
import warnings
from collections.abc import Sequence
from typing import get_args

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

import burnnode as bn
from burnnode_plugins.tensor import merging, paper
from burnnode_plugins.tensor.fuzzy_clusters import Clusters
from burnnode_plugins.tensor.glcm import BLOCK
from burnnode_plugins.tensor.merging import Arrays
from burnnode_plugins.tensor.options import Source

REFERENCE_CENTRES = 220  # as many as the paper's
MAX_BLOCKS = 40_000  # of one photo: a megapixel, and fifty times as many as its centres are fitted to
BURN_WEIGHT = 2  # a burn is the small part of most photos, and would otherwise win few centres


def labelled_centres(pixels: bn.Pixels, mask: merging.Tissues) -> Arrays:
    """One photo's cluster centres for each source, with the tissues that they cover."""
    step = math.ceil(math.sqrt(mask.size / BLOCK**2 / MAX_BLOCKS))
    lab = [_subsampled(plane, step) for plane in paper.filtered_cielab(pixels)]
    blocks = _subsampled(paper.whole_blocks(mask), step)[BLOCK // 2 :: BLOCK, BLOCK // 2 :: BLOCK]
    arrays: Arrays = {}
    for source in get_args(Source):
        clusters = paper.find_clusters(lab, source, None)
        arrays[f"{source}.centres"] = clusters.centres
        arrays[f"{source}.votes"] = _votes(clusters, blocks)
    return arrays


def _subsampled(plane: NDArray, step: int) -> NDArray:
    """Every `step`th block in each direction. Shrinking the photo instead would change their texture."""
    rows, columns = (side // BLOCK for side in plane.shape)
    kept = plane.reshape(rows, BLOCK, columns, BLOCK)[::step, :, ::step]
    return kept.reshape(len(kept) * BLOCK, -1)


def _votes(clusters: Clusters, blocks: merging.Tissues) -> NDArray[np.float64]:
    """Shape (clusters, tissues): the share of the photo that each cluster has of each tissue."""
    shares = np.zeros((len(clusters.centres), len(bn.Tissue)))
    np.add.at(shares, (clusters.map, blocks), 1 / blocks.size)
    return shares


def pooled(photos: Sequence[Arrays], seed: int) -> Arrays:
    """Merge the centres of many photos by k-means, so that a tiny shift does not change the nearest label."""
    arrays: Arrays = {}
    for source in get_args(Source):
        centres = np.concatenate([photo[f"{source}.centres"] for photo in photos])
        votes = np.concatenate([photo[f"{source}.votes"] for photo in photos])
        count = min(REFERENCE_CENTRES, len(np.unique(centres, axis=0)))
        # Few photos can leave a pool empty, which scikit-learn warns of. It is dropped below.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            pools = KMeans(count, random_state=seed).fit(centres, sample_weight=votes.sum(axis=1) + 1e-9)
        totals = np.zeros((count, len(bn.Tissue)))
        np.add.at(totals, pools.labels_, votes)
        totals[:, bn.Tissue.BURN] *= BURN_WEIGHT
        labelled = totals.any(axis=1)  # a cluster that won no block has no tissue
        arrays[f"{source}.centres"] = pools.cluster_centers_[labelled].astype(np.float32)
        arrays[f"{source}.tissues"] = totals[labelled].argmax(axis=1).astype(np.uint8)
    return arrays
