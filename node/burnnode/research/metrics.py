"""The papers' measures, on plain arrays.

`truth` holds each image's class as an index, and `scores` has a row per image and a column per class. A row
of zeros is no answer, which is always wrong. `weights`, shaped (..., images), says how often each image
counts, so that one call scores every bootstrap resample. What cannot be measured is NaN.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from burnnode.api import Mask, dice

Floats = NDArray[np.float64]
Indexes = NDArray[np.intp]

CALIBRATION_BINS = 10


def overlap(truth: Mask, found: Mask) -> dict[str, float]:
    """One photo's pixel measures. Two empty masks agree fully; one empty mask scores 0 against a region."""
    true, outlined, both = (int(np.count_nonzero(mask)) for mask in (truth, found, truth & found))
    either = true + outlined - both
    neither = truth.size - either
    return {
        "accuracy": (both + neither) / truth.size,
        "sensitivity": float(ratio(both, true)),
        "specificity": float(ratio(neither, truth.size - true)),
        "jaccard": both / either if either else 1.0,
        "dice": dice(truth, found),
        "ppv": both / outlined if outlined else float(not true),
    }


def top_class(scores: Floats) -> Indexes:
    """Each row's best class, or one past the last class where there is no answer."""
    return np.where(scores.any(axis=1), scores.argmax(axis=1), scores.shape[1])


def confusion_matrix(truth: Indexes, scores: Floats, weights: Floats | None = None) -> Floats:
    """Rows are true classes and columns are top scores, with a last column for no answer."""
    classes = scores.shape[1]
    pairs = np.eye(classes)[truth, :, None] * np.eye(classes + 1)[top_class(scores), None, :]
    return np.tensordot(np.ones(len(truth)) if weights is None else weights, pairs, axes=1)


def per_class(confusion: Floats) -> dict[str, Floats]:
    """Each class against the rest. A class with no true example is not scored."""
    hits = np.diagonal(confusion, axis1=-2, axis2=-1)
    true, called = confusion.sum(axis=-1), confusion.sum(axis=-2)[..., :-1]
    others = true.sum(axis=-1, keepdims=True) - true
    measures = {
        "precision": np.nan_to_num(ratio(hits, called)),
        "recall": ratio(hits, true),
        "specificity": ratio(others - (called - hits), others),
        "f1": ratio(2 * hits, true + called),
    }
    return {name: np.where(true > 0, values, np.nan) for name, values in measures.items()}


def accuracy(confusion: Floats) -> Floats:
    return ratio(np.trace(confusion, axis1=-2, axis2=-1), confusion.sum(axis=(-2, -1)))


def class_summary(truth: Indexes, scores: Floats) -> dict[str, float]:
    """Precision, sensitivity, specificity and F1 as means over the classes, and accuracy."""
    confusion = confusion_matrix(truth, scores)
    macro = {name: float(mean(values)) for name, values in per_class(confusion).items()}
    return {
        "precision": macro["precision"],
        "sensitivity": macro["recall"],
        "specificity": macro["specificity"],
        "accuracy": float(accuracy(confusion)),
        "f1": macro["f1"],
    }


def roc_curve(positive: Mask, scores: Floats, weights: Floats | None = None) -> tuple[Floats, Floats]:
    """False and true positive rates, from (0, 0), as the threshold falls past each distinct score."""
    order = np.argsort(-scores)
    counts = np.ones(len(scores)) if weights is None else weights[..., order]
    last_of_ties = np.flatnonzero(np.diff(scores[order], append=-np.inf))

    def rate(among: Mask) -> Floats:
        passed = np.insert(np.cumsum(counts * among[order], axis=-1)[..., last_of_ties], 0, 0, axis=-1)
        return ratio(passed, passed[..., -1:])

    return rate(~positive), rate(positive)


def auc(positive: Mask, scores: Floats, weights: Floats | None = None) -> Floats:
    false_rate, true_rate = roc_curve(positive, scores, weights)
    return np.asarray(np.trapezoid(true_rate, false_rate))


def calibration_bins(scores: Floats) -> Mask:
    """Which of the equal ranges each top score falls in, shaped (images, bins). No answer is in none."""
    top = scores.max(axis=1, keepdims=True)
    return np.ceil(top * CALIBRATION_BINS) == np.arange(1, CALIBRATION_BINS + 1)


def calibration_error(truth: Indexes, scores: Floats, weights: Floats | None = None) -> Floats:
    """The expected gap between the top score and how often it is right, among the images answered."""
    counts = np.ones(len(truth)) if weights is None else weights
    bins = calibration_bins(scores)
    gaps = (top_class(scores) == truth) - scores.max(axis=1)
    return ratio(np.abs(counts @ (bins * gaps[:, None])).sum(axis=-1), counts @ bins.any(axis=1))


def mean(values: Floats, weights: Floats | float = 1.0) -> Floats:
    """Along the last axis, leaving out NaN."""
    return ratio((np.nan_to_num(values) * weights).sum(axis=-1), (~np.isnan(values) * weights).sum(axis=-1))


def ratio(part: ArrayLike, whole: ArrayLike) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.asarray(np.asarray(part) / np.asarray(whole))
