"""From a classifier's logits to scores that mean what they say, and to a finding. Needs no torch."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

import burnnode as bn

MIN_SCORE = 0.5
MIN_LEAD = 0.15


def fit_temperature(logits: ArrayLike, labels: ArrayLike) -> float:
    """The divisor of logits that best predicts the labels (Guo et al., 2017).

    `logits` has shape (examples, classes), and must come from examples that the model did not train on.
    """
    logits = np.asarray(logits, np.float64)
    count, classes = logits.shape
    # Platt's soft targets: a few examples that are all right do not prove certainty.
    targets = (np.eye(classes)[np.asarray(labels, int)] * count + 1) / (count + classes)

    def surprise(log_temperature: float) -> float:
        return -(targets * log_softmax(logits / np.exp(log_temperature), axis=1)).sum()

    return float(np.exp(minimize_scalar(surprise, bounds=(-3, 4), method="bounded").x))


def finding(name: str, classes: Sequence[str], logits: ArrayLike, temperature: float = 1.0) -> bn.Finding:
    """The top class if it is likelier than not and clearly ahead of the next; otherwise indeterminate."""
    scores = softmax(np.asarray(logits, np.float64) / temperature)
    second, best = np.sort(scores)[-2:]
    sure = best >= MIN_SCORE and best - second >= MIN_LEAD
    value = classes[scores.argmax()] if sure else bn.INDETERMINATE
    return bn.Finding(name, value, dict(zip(classes, scores, strict=True)))
