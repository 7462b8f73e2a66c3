"""Algorithm 1: the mean of first-layer channels that best follows a coarse heat map."""

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

import burnnode as bn

Map = NDArray[np.float32]

SAMPLE_SIZE = 8192  # pixels; enough to estimate Spearman's rho to about 0.01
LEVELS = 4096


def combine(channels: Map, heat: Map, within: bn.Mask) -> Map:
    """The BAM map. `channels` is (count, rows, columns); only pixels `within` count towards the choice."""
    low, high = channels.min((1, 2), keepdims=True), channels.max((1, 2), keepdims=True)
    scaled = (channels - low) / np.maximum(high - low, 1e-12)
    sampled = np.flatnonzero(within)
    if len(sampled) > SAMPLE_SIZE:
        sampled = np.random.default_rng(0).choice(sampled, SAMPLE_SIZE, replace=False)
    chosen = choose(scaled.reshape(len(scaled), -1).take(sampled, axis=1), heat.ravel()[sampled])
    return np.mean([1 - scaled[index] if inverted else scaled[index] for index, inverted in chosen], axis=0)


def choose(channels: Map, heat: Map) -> list[tuple[int, bool]]:
    """Indices in the order chosen, and whether each is inverted. Channels are rows of values from 0 to 1."""
    ranks = rankdata(heat) - (len(heat) + 1) / 2
    inverted = _spearman(channels, ranks) < 0
    channels = np.where(inverted[:, None], 1 - channels, channels)
    chosen, remaining = [], list(range(len(channels)))
    total, best = np.zeros_like(channels[0]), -np.inf
    while remaining:
        rhos = _spearman(total + channels[remaining], ranks)  # equation 3; a sum ranks as its mean does
        if rhos.max() <= best:
            break
        best, index = rhos.max(), remaining.pop(rhos.argmax())
        chosen.append((index, bool(inverted[index])))
        total += channels[index]
    return chosen


def _spearman(rows: Map, ranks: NDArray) -> NDArray:
    """Each row's rho with the centred ranks, or 0 if either is constant.

    Counting a row into fine levels ranks it without sorting, and gives tied values their mean rank.
    """
    rhos = np.zeros(len(rows))
    sum_of_squares = ranks @ ranks
    for index, row in enumerate(rows):
        low, span = row.min(), np.ptp(row)
        if span > 1e-6 and sum_of_squares:
            levels = ((row - low) * (LEVELS / span)).astype(np.intp)
            counts = np.bincount(levels)
            level_ranks = counts.cumsum() - (counts + len(row)) / 2
            rhos[index] = level_ranks[levels] @ ranks / np.sqrt(counts @ level_ranks**2 * sum_of_squares)
    return rhos
