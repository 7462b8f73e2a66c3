"""Algorithm 1: the mean of first-layer channels that best follows a coarse heat map."""

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

import burnnode as bn

Map = NDArray[np.float32]

SAMPLE = 8192  # pixels, which fix rho to about 0.01
LEVELS = 4096


def combine(channels: Map, heat: Map, within: bn.Mask) -> Map:
    """The BAM map. `channels` is (count, rows, columns); only pixels `within` count towards the choice."""
    low, high = channels.min((1, 2), keepdims=True), channels.max((1, 2), keepdims=True)
    scaled = (channels - low) / np.maximum(high - low, 1e-12)
    places = np.flatnonzero(within)
    if len(places) > SAMPLE:
        places = np.random.default_rng(0).choice(places, SAMPLE, replace=False)
    chosen = choose(scaled.reshape(len(scaled), -1).take(places, axis=1), heat.ravel()[places])
    return np.mean([1 - scaled[index] if inverted else scaled[index] for index, inverted in chosen], axis=0)


def choose(channels: Map, heat: Map) -> list[tuple[int, bool]]:
    """Indices in the order chosen, and whether each is inverted. Channels are rows of values from 0 to 1."""
    ranks = rankdata(heat) - (len(heat) + 1) / 2
    inverted = _spearman(channels, ranks) < 0
    channels = np.where(inverted[:, None], 1 - channels, channels)
    chosen, left = [], list(range(len(channels)))
    total, best = np.zeros_like(channels[0]), -np.inf
    while left:
        rhos = _spearman(total + channels[left], ranks)  # equation 3; a sum ranks as its mean does
        if rhos.max() <= best:
            break
        best, index = rhos.max(), left.pop(rhos.argmax())
        chosen.append((index, bool(inverted[index])))
        total += channels[index]
    return chosen


def _spearman(rows: Map, ranks: NDArray) -> NDArray:
    """Each row's rho with the centred ranks, or 0 if either is constant.

    Counting a row into fine levels ranks it without sorting, and gives tied values their mean rank.
    """
    rhos = np.zeros(len(rows))
    spread = ranks @ ranks
    for index, row in enumerate(rows):
        low, span = row.min(), np.ptp(row)
        if span > 1e-6 and spread:
            levels = ((row - low) * (LEVELS / span)).astype(np.intp)
            counts = np.bincount(levels)
            own = counts.cumsum() - (counts + len(row)) / 2
            rhos[index] = own[levels] @ ranks / np.sqrt(counts @ own**2 * spread)
    return rhos
