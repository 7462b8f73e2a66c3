"""The default last layer: multinomial logistic regression with an ordinal prior.

A grade's weights are its value times one direction that all grades share, plus a random walk from grade to
grade. Every image then informs every grade, which matters with only a hundred images. The walk's step scale
and the prior variance are chosen by cross-validation.
"""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from burnnode_plugins.neural import calibration

PRIOR_VARIANCES = (3.0, 30.0)  # the prior variance of weights, for embeddings of unit length
STEP_SCALES = (0.3, 1.0)

Layer = tuple[NDArray, NDArray]  # weights (grades, features), and biases


def fit_tuned(
    embeddings: NDArray, classes: NDArray, grade_values: Sequence[int], folds: Sequence[NDArray]
) -> tuple[Layer, NDArray]:
    """The layer, with calibrated logits, and the logits of each image from the fold that left it out.

    `embeddings` has shape (images, views, features), with the plain view first. `classes` index
    `grade_values`. `folds` are masks of the images to leave out. An image that none leaves out gets NaN.
    """
    scored = np.any(folds, axis=0)

    def trial(setting: tuple[float, float]) -> tuple[float, tuple[float, float], float, NDArray]:
        logits = out_of_fold_logits(embeddings, classes, grade_values, folds, *setting)
        temperature = _temperature(logits[scored], classes[scored])
        logits /= temperature
        return log_loss(logits, np.eye(len(grade_values))[classes]), setting, temperature, logits

    _, setting, temperature, logits = min(
        map(trial, product(PRIOR_VARIANCES, STEP_SCALES)), key=lambda found: found[0]
    )
    weights, biases = fit(embeddings, classes, grade_values, *setting)
    return (weights / temperature, biases / temperature), logits


def out_of_fold_logits(
    embeddings: NDArray,
    classes: NDArray,
    grade_values: Sequence[int],
    folds: Sequence[NDArray],
    *setting: Any,
) -> NDArray:
    """Each image's logits from the fold that left it out, or NaN. `setting` goes to `fit`."""
    logits = np.full((len(classes), len(grade_values)), np.nan)
    for held_out in folds:
        weights, biases = fit(embeddings[~held_out], classes[~held_out], grade_values, *setting)
        logits[held_out] = embeddings[held_out, 0] @ weights.T + biases
    return logits


def log_loss(logits: NDArray, targets: NDArray) -> float:
    return -float(np.nanmean((targets * log_softmax(logits, axis=1)).sum(axis=1)))


def targets_of(embeddings: NDArray, classes: NDArray, start: Layer) -> NDArray:
    """A grade that no image has keeps the score that `start` gives it, up to that of the true grade.

    With a target of 0 it would be unlearnt (Li and Hoiem, "Learning without Forgetting", 2016).
    """
    scores = softmax(embeddings @ start[0].T + start[1], axis=1)
    is_true = np.eye(scores.shape[1])[classes]
    kept = np.minimum(scores, scores[is_true > 0][:, None]) * ~is_true.any(axis=0)
    return kept + is_true * (1 - kept.sum(axis=1, keepdims=True))


def fit(
    embeddings: NDArray,
    classes: NDArray,
    grade_values: Sequence[int],
    prior_variance: float,
    step_scale: float,
    start: Layer | None = None,
) -> Layer:
    """Every grade weighs the same, however rare, and an image's views together weigh as one.

    With a `start`, weights and biases are drawn towards it.
    """
    _, views, features = embeddings.shape
    rows = embeddings.reshape(-1, features).astype(np.float32)
    old_weights, old_biases = start or (np.zeros((len(grade_values), features)), np.zeros(len(grade_values)))
    old_logits, bias_penalty = rows @ old_weights.T + old_biases, 1 / prior_variance if start else 0
    labels = classes.repeat(views)
    targets = targets_of(rows, labels, start) if start else np.eye(len(grade_values))[labels]
    centre, spread = rows.mean(axis=0), rows.std(axis=0)
    scale = (spread + 0.1 * spread.mean() + 1e-6) * np.float32(np.sqrt(features / prior_variance))
    rows = (rows - centre) / scale
    sample_weights = (len(classes) / len(set(classes)) / views / np.bincount(classes)[labels])[:, None]
    basis = _basis(np.array(grade_values), step_scale)

    def unpack(flat: NDArray) -> Layer:
        return flat[len(grade_values) :].reshape(-1, features), flat[: len(grade_values)]

    def loss_and_gradient(flat: NDArray) -> tuple[float, NDArray]:
        coefficients, biases = unpack(flat)
        log_scores = log_softmax(
            old_logits + rows @ (basis @ coefficients).T.astype(np.float32) + biases, axis=1
        )
        errors = sample_weights * (np.exp(log_scores) - targets)
        loss = ((coefficients**2).sum() + bias_penalty * biases @ biases) / 2 - (
            sample_weights * targets * log_scores
        ).sum()
        gradient = basis.T @ (errors.T.astype(np.float32) @ rows) + coefficients
        return loss, np.concatenate([errors.sum(axis=0) + bias_penalty * biases, gradient.ravel()])

    origin = np.zeros(len(grade_values) * (1 + features))
    found = minimize(
        loss_and_gradient, origin, jac=True, method="L-BFGS-B", tol=1e-5, options={"maxiter": 200}
    )
    coefficients, biases = unpack(found.x)
    weights = basis @ coefficients / scale
    return old_weights + weights, old_biases + biases - weights @ centre


def _temperature(logits: NDArray, classes: NDArray) -> float:
    """Fitted on the true grade and the two best others. Including distant grades would flatten all scores."""
    is_true = np.eye(logits.shape[1], dtype=bool)[classes]
    runners_up = np.sort(logits[~is_true].reshape(len(logits), -1))[:, -2:]
    return calibration.fit_temperature(np.column_stack([logits[is_true], runners_up]), np.zeros(len(logits)))


def _basis(grade_values: NDArray, step_scale: float) -> NDArray:
    """A column for the shared direction, then one for each step between neighbouring grades."""
    steps = (grade_values[:, None] > grade_values[:-1]) * np.sqrt(np.diff(grade_values))
    basis = np.column_stack([grade_values, step_scale * steps])
    return (basis - basis.mean(axis=0)) / np.sqrt((1 + step_scale**2) / 2)
