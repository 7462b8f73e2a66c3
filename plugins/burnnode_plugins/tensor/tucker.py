"""Equations 4 to 8: a colour tensor's estimate from its Tucker3 decomposition."""

import numpy as np
import tensorly
from tensorly.decomposition import tucker

from burnnode_plugins.tensor.colour_tensors import Table


def estimate(table: Table, rank: int | None) -> Table:
    """Keep `rank` components of each mode. None is equation 11: one for each level, which loses nothing."""
    if rank is None or rank >= max(table.shape) or not table.any():
        return table
    ranks = [min(rank, side) for side in table.shape]
    # The tables are smooth, so this quicker SVD gives the full one's estimate to float32's precision.
    decomposition = tucker(table.astype(np.float64), ranks, svd="randomized_svd", random_state=0)
    return np.ascontiguousarray(tensorly.tucker_to_tensor(decomposition), np.float32)
