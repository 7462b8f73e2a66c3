"""The default last layer: a softmax whose weights are drawn towards the order of the grades.

Each grade's weights are its place on the scale times one direction that all grades share, plus a walk that
strays from grade to grade. Every image then teaches every grade, which is what a hundred images need. How
far the walk may stray, and how large the weights may be, is chosen on patients left out.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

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
        logits = np.full((len(classes), len(places)), np.nan)
        for held in folds:
            weights, biases = fit(descriptions[~held], classes[~held], places, *setting)
            logits[held] = descriptions[held, 0] @ weights.T + biases
        temperature = _temperature(logits[scored], classes[scored])
        logits /= temperature
        log_loss = -np.take_along_axis(log_softmax(logits[scored], axis=1), classes[scored, None], 1).mean()
        return log_loss, setting, temperature, logits

    _, setting, temperature, logits = min(map(trial, product(FREEDOMS, STRAYS)), key=lambda found: found[0])
    weights, biases = fit(descriptions, classes, places, *setting)
    return (weights / temperature, biases / temperature), logits


def fit(
    descriptions: NDArray, classes: NDArray, places: Sequence[int], freedom: float, stray: float
) -> Layer:
    """Every grade weighs the same, however rare, and an image's views together weigh as one."""
    _, views, features = descriptions.shape
    rows = descriptions.reshape(-1, features).astype(np.float32)
    centre, spread = rows.mean(axis=0), rows.std(axis=0)
    scale = (spread + 0.1 * spread.mean() + 1e-6) * np.float32(np.sqrt(features / freedom))
    rows = (rows - centre) / scale
    targets = np.eye(len(places))[classes.repeat(views)]
    importance = (targets @ (len(classes) / len(places) / targets.sum(axis=0)))[:, None]
    basis = _basis(np.array(places), stray)

    def unpack(flat: NDArray) -> Layer:
        return flat[len(places) :].reshape(-1, features), flat[: len(places)]

    def loss_and_gradient(flat: NDArray) -> tuple[float, NDArray]:
        parts, biases = unpack(flat)
        log_scores = log_softmax(rows @ (basis @ parts).T.astype(np.float32) + biases, axis=1)
        errors = importance * (np.exp(log_scores) - targets)
        loss = (parts**2).sum() / 2 - (importance * targets * log_scores).sum()
        slope = basis.T @ (errors.T.astype(np.float32) @ rows) + parts
        return loss, np.concatenate([errors.sum(axis=0), slope.ravel()])

    start = np.zeros(len(places) * (1 + features))
    found = minimize(
        loss_and_gradient, start, jac=True, method="L-BFGS-B", tol=1e-5, options={"maxiter": 200}
    )
    parts, biases = unpack(found.x)
    weights = basis @ parts / scale
    return weights, biases - weights @ centre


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
