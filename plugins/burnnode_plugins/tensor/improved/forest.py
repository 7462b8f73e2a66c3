"""Gradient-boosted trees, fitted by scikit-learn and kept as plain arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from burnnode_plugins.tensor.merging import Arrays

FOLDS = 3
CERTAIN = 6.0  # log odds
TREES_AT_ONCE = 8  # so that their comparisons stay in the processor's cache


class Samples(NamedTuple):
    """Samples lie along the last axis of each."""

    features: NDArray[np.float32]
    target: NDArray[Any]
    folds: NDArray[np.integer]


@dataclass(frozen=True, eq=False)
class Forest:
    """A set of trees for each fold, fitted without that fold. Their mean judges a new photo.

    The trees are complete and in heap order: (folds, trees, nodes). They compare features scaled to 0-254
    between `low` and `high`.
    """

    low: NDArray[np.float32]
    high: NDArray[np.float32]
    feature: NDArray[np.uint16]
    threshold: NDArray[np.uint8]
    leaf: NDArray[np.float32]

    @classmethod
    def fit(cls, samples: Samples, depth: int, **settings: Any) -> Self:
        """Learn a boolean target's log odds, or any other's value. `settings` are the booster's."""
        from sklearn import ensemble  # a second's import, which only training needs

        features, target, folds = samples
        some = features[:, :: 1 + features.shape[1] // 20_000]
        low, high = np.percentile(some, [0.2, 99.8], axis=1, keepdims=True).astype(np.float32)
        levels = _levels(features, low, high).T
        trees = []
        for fold in range(FOLDS):
            others = folds != fold
            truth, kind = target[others], ensemble.HistGradientBoostingRegressor
            if truth.dtype == np.bool_ and truth.min() == truth.max():
                truth = np.where(truth, CERTAIN, -CERTAIN)  # binary masks, for one, show no background
            elif truth.dtype == np.bool_:
                kind = ensemble.HistGradientBoostingClassifier
            booster = kind(max_depth=depth, max_leaf_nodes=None, early_stopping=False, **settings)
            booster.fit(levels[others], truth)
            trees += [_completed(predictor.nodes, depth) for (predictor,) in booster._predictors]
            trees[-booster.n_iter_][2][:] += booster._baseline_prediction.item()
        parts = (np.reshape(part, (FOLDS, booster.n_iter_, -1)) for part in zip(*trees, strict=True))
        return cls(low, high, *parts)

    def predict(self, features: NDArray[np.floating], fold: int | None = None) -> NDArray[np.float32]:
        """`features` is (features, ...). A training picture gives its fold, and is judged as if unseen."""
        levels = _levels(features.reshape(len(features), -1), self.low, self.high)
        folds = range(len(self.leaf)) if fold is None else [fold]
        return np.mean([self._sum(levels, fold) for fold in folds], axis=0).reshape(features.shape[1:])

    def _sum(self, levels: NDArray[np.uint8], fold: int) -> NDArray[np.float32]:
        """Every split is tested at once, which suits NumPy far better than walking down each tree."""
        total = np.zeros(levels.shape[1], np.float32)
        for first in range(0, self.leaf.shape[1], TREES_AT_ONCE):
            trees = fold, slice(first, first + TREES_AT_ONCE)
            right = (levels[self.feature[trees]] > self.threshold[trees][..., None]).view(np.uint8)
            width = self.leaf.shape[2]
            reached = np.arange(width, dtype=np.uint8)[None, :, None]
            while width := width // 2:  # from the leaves up, each node keeps the leaf of the child it picks
                lefts, rights = reached[:, ::2], reached[:, 1::2]
                reached = lefts + right[:, width - 1 : 2 * width - 1] * (rights - lefts)
            for values, (leaves,) in zip(self.leaf[trees], reached, strict=True):
                total += values.take(leaves)
        return total

    def to_arrays(self, name: str) -> Arrays:
        return {f"{name}.{field.name}": getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]], name: str) -> Self:
        return cls(*(arrays[f"{name}.{field.name}"] for field in fields(cls)))


def _levels(
    features: NDArray[np.floating], low: NDArray[np.float32], high: NDArray[np.float32]
) -> NDArray[np.uint8]:
    scaled = features - low
    scaled *= 254 / np.maximum(high - low, 1e-6)
    return scaled.clip(0, 254, out=scaled).astype(np.uint8)


def _completed(nodes: NDArray[Any], depth: int) -> tuple[NDArray[Any], ...]:
    """One tree's splits and leaves, with an early leaf repeated down to the full depth."""
    level, splits = np.zeros(1, np.intp), []
    for _ in range(depth):
        splits.append(nodes[level])
        children = np.column_stack([nodes["left"][level], nodes["right"][level]])
        level = np.where(nodes["is_leaf"][level, None], level[:, None], children).ravel()
    heap = np.concatenate(splits)
    return (
        heap["feature_idx"].astype(np.uint16),
        heap["num_threshold"].astype(np.uint8),
        nodes["value"][level].astype(np.float32),
    )
