"""`train --from`: the starting model's network stays, and its last layer moves as far as new images ask."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import interp1d

import burnnode as bn
from burnnode_plugins.inhalation import encoders, ordinal
from burnnode_plugins.inhalation.options import TrainingOptions

FREEDOMS = (0.3, 3.0, 30.0)  # of the change; the first is used when no patient can be left out
STRAY = 0.3


def options_from(start: bn.Model, given: TrainingOptions) -> TrainingOptions:
    """With the starting model's scale and backbone. Raises `bn.CannotTrain` if `given` asks for others."""
    kept = {name: start.settings[name] for name in ("scale", "backbone")}
    kept |= {"variant": "ordinal", "fine_tune": False}
    for name in sorted(given.model_fields_set & set(kept)):
        asked = getattr(given, name)
        if (encoders.usual_name(asked) if name == "backbone" else asked) != kept[name]:
            raise bn.CannotTrain(
                f"starting from {start.name} means {name}={kept[name]}, not {asked}; "
                "leave out that option, or --from"
            )
    return given.model_copy(update=kept)


def fit(
    start: bn.Model, descriptions: NDArray, classes: NDArray, places: Sequence[int], folds: Sequence[NDArray]
) -> tuple[ordinal.Layer, NDArray]:
    """As `ordinal.fit_tuned`, but at the start's temperature: a few corrections cannot set a better one."""
    layer = _layer_for(start, places)
    targets = ordinal.targets_of(descriptions[:, 0], classes, layer)

    def trial(freedom: float) -> tuple[float, float, NDArray]:
        logits = ordinal.left_out(descriptions, classes, places, folds, freedom, STRAY, layer)
        return ordinal.log_loss(logits, targets) if folds else 0, freedom, logits

    _, freedom, logits = min(map(trial, FREEDOMS), key=lambda found: found[0])
    return ordinal.fit(descriptions, classes, places, freedom, STRAY, layer), logits


def _layer_for(start: bn.Model, places: Sequence[int]) -> ordinal.Layer:
    """A grade that the starting model lacks begins between its neighbours, or as the nearest one."""
    known = [int(grade) for grade in start.settings["grades"]]
    weights, biases = (
        interp1d(known, start.arrays[name], axis=0)(np.clip(places, known[0], known[-1]))
        for name in ("head.weight", "head.bias")
    )
    return weights, biases
