"""Equations 9 and 10: two tables that give a value to each whole (L*, a*, b*)."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from burnnode_plugins.tensor.cielab import Plane

DARK = 10  # the paper's delta

Table = NDArray[np.float32]


def colour_tensors(levels: Sequence[range], *, zero_background: bool = True) -> list[Table]:
    """X_d and X_s over the given levels of L*, a* and b*. The background is green, blue or dark."""
    lightness, a, b = np.ix_(*(np.array(axis, np.float32) for axis in levels))
    weight = lightness / np.maximum(lightness**2 + a**2 + b**2, 1)
    if zero_background:
        weight *= (lightness > DARK) & (a >= 0) & (b >= 0)
    return [weight * (a - b), weight * (a + b)]


def levels_in(lab: Sequence[Plane]) -> list[range]:
    """The whole values that each plane spans. Their counts are the rank of equation 11."""
    return [range(round(plane.min()), round(plane.max()) + 1) for plane in lab]


def to_images(tables: Sequence[Table], levels: Sequence[range], lab: Sequence[Plane]) -> list[Plane]:
    """Look every pixel's colour up in each table."""
    index = np.zeros_like(lab[0])  # float32 counts exactly to 16 million, and there are 7 million colours
    for plane, axis in zip(lab, levels, strict=True):
        index *= len(axis)
        index += np.rint(plane)
        index -= axis.start
    cells = index.astype(np.intp)
    return [table.take(cells) for table in tables]
