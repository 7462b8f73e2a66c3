"""The default last layer: a softmax whose weights are drawn towards the order of the grades.

Each grade's weights are its place on the scale times one direction that all grades share, plus a walk that
strays from grade to grade. Every image then teaches every grade, which is what a hundred images need. How
far the walk may stray, and how large the weights may be, is chosen on patients left out.
"""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from burnnode_plugins.neural import calibration

FREEDOMS = (3.0, 30.0)  # the prior variance of weights, for descriptions of unit length
STRAYS = (0.3, 1.0)

Layer = tuple[NDArray, NDArray]  # weights (grades, features), and biases


def fit_tuned(
    descriptions: NDArray, classes: NDArray, places: Sequence[int], folds: Sequence[NDArray]
) -> tuple[Layer, NDArray]:
    """The layer, with calibrated logits, and the logits of each image from the fold that left it out.

    `descriptions` has shape (images, views, features), with the plain view first. `classes` index `places`.
    `folds` are masks of the images to leave out. An image that none leaves out gets NaN.
    """
    scored = np.any(folds, axis=0)

    def trial(setting: tuple[float, float]) -> tuple[float, tuple[float, float], float, NDArray]:
        logits = left_out(descriptions, classes, places, folds, *setting)
        temperature = _temperature(logits[scored], classes[scored])
        logits /= temperature
        return log_loss(logits, np.eye(len(places))[classes]), setting, temperature, logits

    _, setting, temperature, logits = min(map(trial, product(FREEDOMS, STRAYS)), key=lambda found: found[0])
    weights, biases = fit(descriptions, classes, places, *setting)
    return (weights / temperature, biases / temperature), logits


def left_out(
    descriptions: NDArray, classes: NDArray, places: Sequence[int], folds: Sequence[NDArray], *setting: Any
) -> NDArray:
    """Each image's logits from the fold that left it out, or NaN. `setting` goes to `fit`."""
    logits = np.full((len(classes), len(places)), np.nan)
    for held in folds:
        weights, biases = fit(descriptions[~held], classes[~held], places, *setting)
        logits[held] = descriptions[held, 0] @ weights.T + biases
    return logits


def log_loss(logits: NDArray, targets: NDArray) -> float:
    return -float(np.nanmean((targets * log_softmax(logits, axis=1)).sum(axis=1)))


def targets_of(descriptions: NDArray, classes: NDArray, start: Layer) -> NDArray:
    """A grade that no image has keeps the score that `start` gives it, up to that of the true grade.

    With a target of 0 it would be unlearnt (Li and Hoiem, "Learning without Forgetting", 2016).
    """
    scores = softmax(descriptions @ start[0].T + start[1], axis=1)
    is_true = np.eye(scores.shape[1])[classes]
    kept = np.minimum(scores, scores[is_true > 0][:, None]) * ~is_true.any(axis=0)
    return kept + is_true * (1 - kept.sum(axis=1, keepdims=True))


def fit(
    descriptions: NDArray,
    classes: NDArray,
    places: Sequence[int],
    freedom: float,
    stray: float,
    start: Layer | None = None,
) -> Layer:
    """Every grade weighs the same, however rare, and an image's views together weigh as one.

    With a `start`, weights and biases are drawn towards it.
    """
    _, views, features = descriptions.shape
    rows = descriptions.reshape(-1, features).astype(np.float32)
    old_weights, old_biases = start or (np.zeros((len(places), features)), np.zeros(len(places)))
    old_logits, bias_penalty = rows @ old_weights.T + old_biases, 1 / freedom if start else 0
    labels = classes.repeat(views)
    targets = targets_of(rows, labels, start) if start else np.eye(len(places))[labels]
    centre, spread = rows.mean(axis=0), rows.std(axis=0)
    scale = (spread + 0.1 * spread.mean() + 1e-6) * np.float32(np.sqrt(features / freedom))
    rows = (rows - centre) / scale
    importance = (len(classes) / len(set(classes)) / views / np.bincount(classes)[labels])[:, None]
    basis = _basis(np.array(places), stray)

    def unpack(flat: NDArray) -> Layer:
        return flat[len(places) :].reshape(-1, features), flat[: len(places)]

    def loss_and_gradient(flat: NDArray) -> tuple[float, NDArray]:
        parts, biases = unpack(flat)
        log_scores = log_softmax(old_logits + rows @ (basis @ parts).T.astype(np.float32) + biases, axis=1)
        errors = importance * (np.exp(log_scores) - targets)
        loss = ((parts**2).sum() + bias_penalty * biases @ biases) / 2 - (
            importance * targets * log_scores
        ).sum()
        slope = basis.T @ (errors.T.astype(np.float32) @ rows) + parts
        return loss, np.concatenate([errors.sum(axis=0) + bias_penalty * biases, slope.ravel()])

    origin = np.zeros(len(places) * (1 + features))
    found = minimize(
        loss_and_gradient, origin, jac=True, method="L-BFGS-B", tol=1e-5, options={"maxiter": 200}
    )
    parts, biases = unpack(found.x)
    weights = basis @ parts / scale
    return old_weights + weights, old_biases + biases - weights @ centre


def _temperature(logits: NDArray, classes: NDArray) -> float:
    """From the true grade and its two closest rivals: doubt spent on far grades would flatten all scores."""
    is_true = np.eye(logits.shape[1], dtype=bool)[classes]
    rivals = np.sort(logits[~is_true].reshape(len(logits), -1))[:, -2:]
    return calibration.fit_temperature(np.column_stack([logits[is_true], rivals]), np.zeros(len(logits)))


def _basis(places: NDArray, stray: float) -> NDArray:
    """A column for the shared direction, then one for each step between neighbouring grades."""
    steps = (places[:, None] > places[:-1]) * np.sqrt(np.diff(places))
    basis = np.column_stack([places, stray * steps])
    return (basis - basis.mean(axis=0)) / np.sqrt((1 + stray**2) / 2)
