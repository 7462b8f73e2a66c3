"""The search and threshold of section 2.3, written as the paper tells them, on every pixel: the oracle."""

import numpy as np
from scipy.stats import norm, spearmanr
from sklearn.mixture import GaussianMixture

from burnnode_plugins.bam.thresholds import COMPONENTS


def rho(values, heat):
    return spearmanr(values.ravel(), heat.ravel()).statistic


def search(channels, heat):
    """The BAM map, and the (index, inverted) pairs in the order chosen."""
    candidates = {}
    for index, channel in enumerate(channels):
        scaled = (channel - channel.min()) / (channel.max() - channel.min())
        inverted = bool(rho(scaled, heat) < 0)
        candidates[index, inverted] = 1 - scaled if inverted else scaled

    chosen, best = {}, -np.inf
    while candidates:
        total = sum(chosen.values())
        rhos = {key: rho((total + channel) / (len(chosen) + 1), heat) for key, channel in candidates.items()}
        key = max(rhos, key=rhos.get)
        if rhos[key] <= best:
            break
        best, chosen[key] = rhos[key], candidates.pop(key)
    return np.mean(list(chosen.values()), axis=0), list(chosen)


def threshold(fine, attended):
    # A mixture has many local optima, so this starts where the product does: from equal shares of the values.
    values = np.sort(fine.ravel()).astype(float)
    parts = np.array_split(values, COMPONENTS)
    mixture = GaussianMixture(
        COMPONENTS,
        weights_init=[1 / COMPONENTS] * COMPONENTS,
        means_init=[[part.mean()] for part in parts],
        precisions_init=[[[1 / (part.var() + 1e-6)]] for part in parts],
    ).fit(values[:, None])
    densities = mixture.weights_ * norm.pdf(
        values[:, None], mixture.means_.ravel(), np.sqrt(mixture.covariances_.ravel())
    )
    meetings = values[1:][np.diff(densities.argmax(axis=1)) != 0]
    return max(meetings, key=lambda t: ((fine > t) & attended).sum() / ((fine > t) | attended).sum())
