"""`train --from`: the starting model's encoder is frozen, and its last layer is the prior for a new one."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import interp1d

import burnnode as bn
from burnnode_plugins.inhalation import encoders, ordinal
from burnnode_plugins.inhalation.options import TrainingOptions

PRIOR_VARIANCES = (0.3, 3.0, 30.0)  # of the change; the first is used when no patient can be left out
STEP_SCALE = 0.3


def options_from(start: bn.Model, given: TrainingOptions) -> TrainingOptions:
    """With the starting model's scale and backbone. Raises `bn.CannotTrain` if `given` asks for others."""
    kept = {name: start.settings[name] for name in ("scale", "backbone")}
    kept |= {"variant": "ordinal", "fine_tune": False}
    for name in sorted(given.model_fields_set & set(kept)):
        asked = getattr(given, name)
        if (encoders.canonical_name(asked) if name == "backbone" else asked) != kept[name]:
            raise bn.CannotTrain(
                f"starting from {start.name} means {name}={kept[name]}, not {asked}; "
                "leave out that option, or --from"
            )
    return given.model_copy(update=kept)


def fit(
    start: bn.Model,
    embeddings: NDArray,
    classes: NDArray,
    grade_values: Sequence[int],
    folds: Sequence[NDArray],
) -> tuple[ordinal.Layer, NDArray]:
    """As `ordinal.fit_tuned`, but at the start's temperature: a few corrections cannot set a better one."""
    layer = _layer_for(start, grade_values)
    targets = ordinal.targets_of(embeddings[:, 0], classes, layer)

    def trial(prior_variance: float) -> tuple[float, float, NDArray]:
        logits = ordinal.out_of_fold_logits(
            embeddings, classes, grade_values, folds, prior_variance, STEP_SCALE, layer
        )
        return ordinal.log_loss(logits, targets) if folds else 0, prior_variance, logits

    _, prior_variance, logits = min(map(trial, PRIOR_VARIANCES), key=lambda found: found[0])
    return ordinal.fit(embeddings, classes, grade_values, prior_variance, STEP_SCALE, layer), logits


def _layer_for(start: bn.Model, grade_values: Sequence[int]) -> ordinal.Layer:
    """A grade that the starting model lacks begins between its neighbours, or as the nearest one."""
    known = [int(grade) for grade in start.settings["grades"]]
    weights, biases = (
        interp1d(known, start.arrays[name], axis=0)(np.clip(grade_values, known[0], known[-1]))
        for name in encoders.HEAD
    )
    return weights, biases
