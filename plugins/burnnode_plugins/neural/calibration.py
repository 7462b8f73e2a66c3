"""From a classifier's logits to calibrated scores, and to a finding. Needs no torch."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

import burnnode as bn

MIN_SCORE = 0.75  # for a model that holds no threshold of its own
ACCURACY = 0.88  # of the classes that are stated; a margin above the 85% that is promised


def log_softmax(logits: ArrayLike, temperature: float = 1.0) -> NDArray[np.float64]:
    """Along the last axis. Importing scipy for it would add 0.2 s to every start."""
    scaled = np.asarray(logits, np.float64) / temperature
    return scaled - np.logaddexp.reduce(scaled, axis=-1, keepdims=True)


def fit_temperature(logits: ArrayLike, labels: ArrayLike) -> float:
    """The divisor of logits that best predicts the labels (Guo et al., 2017).

    `logits` has shape (examples, classes), and must come from examples that the model did not train on.
    """
    from scipy.optimize import minimize_scalar  # slow to import, and only training needs it

    logits = np.asarray(logits, np.float64)
    count, classes = logits.shape
    # Platt's soft targets: a few examples that are all right do not prove certainty.
    targets = (np.eye(classes)[np.asarray(labels, int)] * count + 1) / (count + classes)

    def log_loss(log_temperature: float) -> float:
        return -(targets * log_softmax(logits, np.exp(log_temperature))).sum()

    return float(np.exp(minimize_scalar(log_loss, bounds=(-3, 4), method="bounded").x))


def fit_min_score(logits: ArrayLike, labels: ArrayLike, temperature: float) -> float:
    """The lowest top score from which the stated classes reach `ACCURACY`, for unseen examples."""
    scores = np.exp(log_softmax(logits, temperature))
    order = np.argsort(-scores.max(axis=1))
    right = (scores.argmax(axis=1) == np.asarray(labels))[order]
    # Counting one more as wrong keeps a few lucky answers from setting the threshold.
    enough = right.cumsum() / (np.arange(len(right)) + 2) >= ACCURACY
    return float(max(0.5, scores.max(axis=1)[order][enough].min(initial=ACCURACY)))


def finding(
    name: str,
    classes: Sequence[str],
    logits: ArrayLike,
    temperature: float = 1.0,
    min_score: float = MIN_SCORE,
) -> bn.Finding:
    """The top class if its score reaches `min_score`; otherwise indeterminate."""
    scores = np.exp(log_softmax(logits, temperature))
    value = classes[int(scores.argmax())] if scores.max() >= min_score else bn.INDETERMINATE
    return bn.Finding(name, value, dict(zip(classes, scores, strict=True)))
