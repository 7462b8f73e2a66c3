"""The note and the depth finding that the neural burn analyzers share."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import ArrayLike

import burnnode as bn
from burnnode_plugins.neural import calibration

NO_BURN = "No burn was seen: the picture may show healthy skin, or may not be a photograph of skin."


def depth(logits: ArrayLike, settings: Mapping[str, Any]) -> bn.Finding:
    """`settings` are the model's, which name its depths and hold its `depth_settings`."""
    min_score = settings.get("min_score", calibration.MIN_SCORE)
    return calibration.finding(bn.BURN_DEPTH, settings["depths"], logits, settings["temperature"], min_score)


def depth_settings(logits: ArrayLike, labels: ArrayLike) -> dict[str, float]:
    """When to state a depth, from logits for patients that the model did not train on."""
    temperature = calibration.fit_temperature(logits, labels)
    return {"temperature": temperature, "min_score": calibration.fit_min_score(logits, labels, temperature)}
