"""How well two masks agree."""

import numpy as np

from burnnode.api.image import Mask


def dice(first: Mask, second: Mask) -> float:
    """The Dice coefficient of two masks of one shape. Two empty masks score 1."""
    total = int(np.count_nonzero(first) + np.count_nonzero(second))
    return 2 * int(np.count_nonzero(first & second)) / total if total else 1.0
