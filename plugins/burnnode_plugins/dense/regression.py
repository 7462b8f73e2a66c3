"""Fitting the heads, by logistic regression on descriptions of views."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.preprocessing import StandardScaler, normalize

from burnnode_plugins.dense.heads import OF_BURN, OF_BURN_LAST_BLOCK, Depth, Presence, nearness
from burnnode_plugins.dense.samples import Sample
from burnnode_plugins.neural import calibration

FOLDS = 5
TYPICAL_BURNS = 32
LANDMARKS = 256
PRESENCE_C = 50.0
DEPTH_C = 6.0


def presence(descriptions: NDArray, views: Sequence[Sample], seed: int) -> Presence:
    burnt = np.array([view["burnt"] for view in views])
    mean, scale = _standardizing(descriptions)
    fitted = _regress((descriptions - mean) / scale, burnt, PRESENCE_C)
    weight = fitted.coef_ / scale
    typical = _centres(normalize(descriptions[burnt][OF_BURN_LAST_BLOCK]), TYPICAL_BURNS, seed)
    return Presence(weight, fitted.intercept_ - weight @ mean, typical)


def depth(
    descriptions: NDArray, views: Sequence[Sample], depths: Sequence[str], seed: int
) -> tuple[Depth, float]:
    """The head, and its temperature from predictions for patients that each fold left out."""
    labelled = [index for index, view in enumerate(views) if view["label"]]
    descriptions = descriptions[labelled]
    labels = np.array([depths.index(views[index]["label"]) for index in labelled])
    patients = np.array([views[index]["patient"] for index in labelled])
    fewest = min(len(set(patients[labels == label])) for label in range(len(depths)))
    folds = StratifiedGroupKFold(min(FOLDS, fewest), shuffle=True, random_state=seed)
    logits = np.zeros((len(labels), len(depths)))
    for seen, unseen in folds.split(labels, labels, patients):
        if len(set(labels[seen])) == len(depths):
            logits[unseen] = _fit_depth(descriptions[seen], labels[seen], seed)(descriptions[unseen])
    return _fit_depth(descriptions, labels, seed), calibration.fit_temperature(logits, labels)


def _fit_depth(descriptions: NDArray, labels: NDArray, seed: int) -> Depth:
    """By Nyström's method, on cluster centres, so that the model's size does not grow with the data."""
    mean, scale = _standardizing(descriptions[OF_BURN])
    points = (descriptions[OF_BURN] - mean) / scale
    landmarks = _centres(points, LANDMARKS, seed)
    values, vectors = np.linalg.eigh(nearness(landmarks, landmarks))
    whitening = vectors / np.sqrt(values.clip(1e-6))
    fitted = _regress(nearness(points, landmarks) @ whitening, labels, DEPTH_C)
    weight, bias = fitted.coef_ @ whitening.T, fitted.intercept_
    if len(weight) == 1:  # of two classes, scikit-learn gives only the second's lead
        weight, bias = np.pad(weight, ((1, 0), (0, 0))), np.pad(bias, (1, 0))
    return Depth(mean, scale, landmarks, weight, bias)


def _regress(points: NDArray, labels: NDArray, c: float) -> LogisticRegression:
    return LogisticRegression(C=c, class_weight="balanced", max_iter=500).fit(points, labels)


def _standardizing(points: NDArray) -> tuple[NDArray, NDArray]:
    """The mean and scale that give every feature the same weight, and points a length near 1."""
    scaler = StandardScaler().fit(points)
    return scaler.mean_, scaler.scale_ * np.sqrt(points.shape[1])


def _centres(points: NDArray, most: int, seed: int) -> NDArray:
    count = min(most, (len(points) + 1) // 2)
    return KMeans(count, random_state=seed).fit(points).cluster_centers_.astype(np.float16)
