"""Gradient-boosted trees, fitted by scikit-learn and kept as plain arrays."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from burnnode_plugins.tensor.merging import Arrays

FOLDS = 3
CONSTANT_LOG_ODDS = 6.0  # for a boolean target that has only one value
TREES_AT_ONCE = 8  # so that their comparisons stay in the processor's cache


class Samples(NamedTuple):
    """Samples lie along the last axis of each."""

    features: NDArray[np.float32]
    target: NDArray[Any]
    folds: NDArray[np.integer]


@dataclass(frozen=True, eq=False)
class BoostedTrees:
    """A set of trees for each fold, fitted without that fold. A new photo gets their mean.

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
        subsample = features[:, :: 1 + features.shape[1] // 20_000]
        low, high = np.percentile(subsample, [0.2, 99.8], axis=1, keepdims=True).astype(np.float32)
        levels = _quantized(features, low, high).T
        trees = []
        for fold in range(FOLDS):
            train = folds != fold
            truth, kind = target[train], ensemble.HistGradientBoostingRegressor
            if truth.dtype == np.bool_ and truth.min() == truth.max():
                truth = np.where(
                    truth, CONSTANT_LOG_ODDS, -CONSTANT_LOG_ODDS
                )  # binary masks, for one, show no background
            elif truth.dtype == np.bool_:
                kind = ensemble.HistGradientBoostingClassifier
            booster = kind(max_depth=depth, max_leaf_nodes=None, early_stopping=False, **settings)
            booster.fit(levels[train], truth)
            trees += [_complete_tree(predictor.nodes, depth) for (predictor,) in booster._predictors]
            trees[-booster.n_iter_][2][:] += booster._baseline_prediction.item()
        parts = (np.reshape(part, (FOLDS, booster.n_iter_, -1)) for part in zip(*trees, strict=True))
        return cls(low, high, *parts)

    def predict(self, features: NDArray[np.floating], fold: int | None = None) -> NDArray[np.float32]:
        """`features` is (features, ...). With a `fold`, the prediction is out-of-fold."""
        levels = self._levels(features.reshape(len(features), -1))
        folds = range(len(self.leaf)) if fold is None else [fold]
        return np.mean([self._sum(levels, fold) for fold in folds], axis=0).reshape(features.shape[1:])

    def refit(self, samples: Samples, prior: float) -> Self:
        """The same splits, with each leaf moved by one Newton step towards the samples that reach it.

        `prior` is the weight of a leaf's present value, as a sum of Hessians. A leaf that few samples
        reach therefore hardly moves, and keeps what they do not teach.
        """
        leaf = self.leaf.copy()
        for fold, trees in enumerate(leaf):
            train = samples.folds != fold
            levels, target = self._levels(samples.features[:, train]), samples.target[train]
            total = self._sum(levels, fold)
            for values, reached in zip(trees, self._leaves(levels, fold), strict=True):
                expected = expit(total) if target.dtype == np.bool_ else total
                hessian = expected * (1 - expected) if target.dtype == np.bool_ else None
                step = np.bincount(reached, target - expected, len(values))
                step = step / (np.bincount(reached, hessian, len(values)) + prior)
                values += step
                total += step.take(reached)
        return replace(self, leaf=leaf)

    def _levels(self, features: NDArray[np.floating]) -> NDArray[np.uint8]:
        """A newer version's features come last, so trees that were fitted before it still find their own."""
        return _quantized(features[: len(self.low)], self.low, self.high)

    def _sum(self, levels: NDArray[np.uint8], fold: int) -> NDArray[np.float32]:
        total = np.zeros(levels.shape[1], np.float32)
        for values, reached in zip(self.leaf[fold], self._leaves(levels, fold), strict=True):
            total += values.take(reached)
        return total

    def _leaves(self, levels: NDArray[np.uint8], fold: int) -> Iterator[NDArray[np.uint8]]:
        """For each tree, the leaf that each sample reaches.

        Every split is tested at once, which suits NumPy far better than walking down each tree.
        """
        for first in range(0, self.leaf.shape[1], TREES_AT_ONCE):
            trees = fold, slice(first, first + TREES_AT_ONCE)
            right = (levels[self.feature[trees]] > self.threshold[trees][..., None]).view(np.uint8)
            width = self.leaf.shape[2]
            reached = np.arange(width, dtype=np.uint8)[None, :, None]
            while width := width // 2:  # from the leaves up, each node keeps the leaf of the child it picks
                lefts, rights = reached[:, ::2], reached[:, 1::2]
                reached = lefts + right[:, width - 1 : 2 * width - 1] * (rights - lefts)
            yield from reached[:, 0]

    def to_arrays(self, name: str) -> Arrays:
        return {f"{name}.{field.name}": getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]], name: str) -> Self:
        return cls(*(arrays[f"{name}.{field.name}"] for field in fields(cls)))


def _quantized(
    features: NDArray[np.floating], low: NDArray[np.float32], high: NDArray[np.float32]
) -> NDArray[np.uint8]:
    scaled = features - low
    scaled *= 254 / np.maximum(high - low, 1e-6)
    return scaled.clip(0, 254, out=scaled).astype(np.uint8)


def _complete_tree(nodes: NDArray[Any], depth: int) -> tuple[NDArray[Any], ...]:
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
