"""Fitting the heads, by logistic regression on embeddings of views."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.utils import compute_sample_weight

import burnnode as bn
from burnnode_plugins.dense import heads
from burnnode_plugins.dense.heads import Depth, Endoscopy, OtherWound, Presence
from burnnode_plugins.dense.samples import Sample
from burnnode_plugins.neural import answers

FOLDS = 5
TYPICAL_BURNS = 32
LANDMARKS = 512
PRESENCE_C = 50.0
ENDOSCOPY_C = 50.0
OTHER_WOUND_C = 5.0
DEPTH_C = 6.0
DEPTH_BALANCE = 0.5  # equal weights would give the rarer depths to many superficial burns
BURNS_KEPT = 0.985  # as burns, in cross-validation; a margin above the 95% that is promised
MIN_PATIENTS = 20  # with burns and with other wounds, to tell the two apart


def presence(samples: Sequence[Sample], seed: int) -> Presence:
    """A wound that the search did not reach is in no view's embedding, so it teaches nothing."""
    samples = [it for it in samples if it["outlined"] or not _has_wound(it)]
    embeddings, wounded = _embeddings(samples), np.array(list(map(_has_wound, samples)))
    typical = _centres(normalize(embeddings[wounded][heads.OF_BURN_LAST_BLOCK]), TYPICAL_BURNS, seed)
    return Presence(*_linear(embeddings, wounded, PRESENCE_C), typical)


def endoscopy(samples: Sequence[Sample]) -> Endoscopy | None:
    inside = np.array([it["content"] == "endoscopy" for it in samples])
    overviews = np.stack([it["overview"] for it in samples])[heads.OF_PICTURE]
    return Endoscopy(*_linear(overviews, inside, ENDOSCOPY_C)) if inside.any() else None


def other_wound(samples: Sequence[Sample], seed: int, start: OtherWound | None) -> OtherWound | None:
    samples = [it for it in samples if it["outlined"] and _has_wound(it)]
    other = np.array([it["content"] == "other wound" for it in samples], int)
    if _fewest_patients(samples, other, 2) < (1 if start else MIN_PATIENTS):
        return start
    embeddings = _embeddings(samples)
    if start:
        mean, scale = _standardizing(embeddings)
        logits = start.logits(embeddings)[:, None] * [0, 1]
        change = np.diff(_change((embeddings - mean) / scale, logits, other, OTHER_WOUND_C), axis=0) / scale
        return OtherWound(start.weight + change, start.bias - change @ mean)

    def fit(embeddings: NDArray, other: NDArray) -> OtherWound:
        return OtherWound(*_linear(embeddings, other, OTHER_WOUND_C))

    held_out = _cross_validated(lambda *train: fit(*train).logits, samples, other, seed)
    head = fit(embeddings, other)
    return replace(head, bias=head.bias - np.quantile(held_out[other == 0], BURNS_KEPT))


def depth(samples: Sequence[Sample], depths: Sequence[str], seed: int) -> tuple[Depth, dict[str, float]]:
    """The head, and the settings for when to state its answer."""
    samples, labels = _labelled(samples, depths)
    held_out = _cross_validated(partial(_fit_depth, seed=seed), samples, labels, seed)
    return _fit_depth(_embeddings(samples), labels, seed), answers.depth_settings(held_out, labels)


def fine_tuned_depth(samples: Sequence[Sample], depths: Sequence[str], start: Depth) -> Depth:
    samples, labels = _labelled(samples, depths)
    embeddings, whitening = _embeddings(samples), _whitening(start.landmarks)
    change = _change(start.rbf_kernel(embeddings) @ whitening, start(embeddings), labels, DEPTH_C)
    return replace(start, weight=start.weight + change @ whitening.T)


def _change(points: NDArray, logits: NDArray, labels: NDArray, c: float) -> NDArray:
    """Weights to add to those that gave the logits. Each patient's few views move them only a little."""
    targets = np.eye(logits.shape[1])[labels]
    c *= len(labels) / (len(labels) + 1000)

    def loss(flat: NDArray) -> tuple[float, NDArray]:
        log_scores = log_softmax(logits + points @ flat.reshape(-1, points.shape[1]).T, axis=1)
        gradient = (np.exp(log_scores) - targets).T @ points
        return flat @ flat / 2 - c * (targets * log_scores).sum(), flat + c * gradient.ravel()

    zero = np.zeros(logits.shape[1] * points.shape[1])
    return minimize(loss, zero, jac=True, method="L-BFGS-B").x.reshape(-1, points.shape[1])


def _cross_validated(
    fit: Callable[[NDArray, NDArray], Callable], samples: Sequence[Sample], labels: NDArray, seed: int
) -> NDArray:
    """Each view's logits from a head that has not seen its patient; zero where a fold lacks a class."""
    embeddings, classes = _embeddings(samples), labels.max() + 1
    count = min(FOLDS, _fewest_patients(samples, labels, classes))
    patients = [it["patient"] for it in samples]
    fold_of = bn.patient_folds(patients, count, labels=labels, seed=seed)
    folds = np.array([fold_of[patient] for patient in patients])
    logits = np.zeros_like(fit(embeddings, labels)(embeddings))
    for fold in range(count):
        train, held_out = folds != fold, folds == fold
        if len(set(labels[train])) == classes:
            logits[held_out] = fit(embeddings[train], labels[train])(embeddings[held_out])
    return logits


def _fit_depth(embeddings: NDArray, labels: NDArray, seed: int) -> Depth:
    """By Nyström's method, on cluster centres, so that the model's size does not grow with the data."""
    mean, scale = _standardizing(embeddings[heads.OF_BURN])
    points = (embeddings[heads.OF_BURN] - mean) / scale
    landmarks = _centres(points, LANDMARKS, seed)
    whitening = _whitening(landmarks)
    fitted = _regress(heads.rbf_kernel(points, landmarks) @ whitening, labels, DEPTH_C, DEPTH_BALANCE)
    weight, bias = fitted.coef_ @ whitening.T, fitted.intercept_
    if len(weight) == 1:  # of two classes, scikit-learn gives only the second's lead
        weight, bias = np.pad(weight, ((1, 0), (0, 0))), np.pad(bias, (1, 0))
    return Depth(mean, scale, landmarks, weight, bias)


def _whitening(landmarks: NDArray) -> NDArray:
    values, vectors = np.linalg.eigh(heads.rbf_kernel(landmarks, landmarks))
    return vectors / np.sqrt(values.clip(1e-6))


def _linear(points: NDArray, labels: NDArray, c: float) -> tuple[NDArray, NDArray]:
    mean, scale = _standardizing(points)
    fitted = _regress((points - mean) / scale, labels, c)
    weight = fitted.coef_ / scale
    return weight, fitted.intercept_ - weight @ mean


def _regress(points: NDArray, labels: NDArray, c: float, balance: float = 1) -> LogisticRegression:
    """At a `balance` of 1 each class weighs the same, and at 0 each view does."""
    weights = compute_sample_weight("balanced", labels) ** balance
    return LogisticRegression(alpha=1 / c, max_iter=500).fit(points, labels, weights / weights.mean())


def _standardizing(points: NDArray) -> tuple[NDArray, NDArray]:
    """The mean and scale that give every feature the same weight, and points a length near 1."""
    scaler = StandardScaler().fit(points)
    return scaler.mean_, scaler.scale_ * np.sqrt(points.shape[1])


def _centres(points: NDArray, most: int, seed: int) -> NDArray:
    count = min(most, (len(points) + 1) // 2)
    return KMeans(count, random_state=seed).fit(points).cluster_centers_.astype(np.float16)


def _has_wound(sample: Sample) -> bool:
    return sample["content"] in ("burn", "other wound")


def _embeddings(samples: Sequence[Sample]) -> NDArray:
    return np.stack([it["embedding"] for it in samples])


def _labelled(samples: Sequence[Sample], depths: Sequence[str]) -> tuple[list[Sample], NDArray]:
    labelled = [it for it in samples if it["label"]]
    return labelled, np.array([depths.index(it["label"]) for it in labelled])


def _fewest_patients(samples: Sequence[Sample], labels: NDArray, classes: int) -> int:
    patients = np.array([it["patient"] for it in samples])
    return min(len(set(patients[labels == label])) for label in range(classes))
