"""An outline's uncertainty, from the analyzer's own probabilities. It orders the review queue."""

import cv2
import numpy as np
from numpy.typing import NDArray

import burnnode as bn


def outline_doubt(probability: NDArray[np.floating], outline: bn.Mask) -> float:
    """1 minus the Dice to expect if the map is right. Both cover the same view, each at any size."""
    inside = cv2.resize(outline.view(np.uint8), probability.shape[::-1], interpolation=cv2.INTER_NEAREST) > 0
    if not inside.any():
        return 1.0
    return float(np.clip(1 - expected_dice(probability, inside), 0, 1))


def expected_dice(probability: NDArray[np.floating], mask: bn.Mask) -> float:
    """The soft Dice of a mask against a probability map of the same shape."""
    return 2 * probability[mask].sum() / (mask.sum() + probability.sum())
