"""What an analyzer is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Kind = Literal["photo", "bronchoscopy"]
Pixels = NDArray[np.uint8]
Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Scale:
    """`to_mm` is the 3x3 homography from (column, row, 1) to millimetres in the wound's plane.

    `marks` are what it was taken from, each as (column, row) points: a marker's corners, or a line's ends.
    `covariance` is that of the last row of `to_mm`, where the scale is an estimate.
    """

    to_mm: NDArray[np.float64]
    source: str
    marks: Sequence[NDArray[np.float64]] = ()
    covariance: NDArray[np.float64] | None = None


@dataclass(frozen=True, eq=False)
class Image:
    """One photo or frame: sRGB, shape (rows, columns, 3), on the stored pixel grid. No patient identity."""

    pixels: Pixels
    kind: Kind = "photo"
    scale: Scale | None = None

    def __post_init__(self) -> None:
        require_rgb(self.pixels, "an image")


def require_rgb(pixels: Pixels, what: str) -> None:
    if not isinstance(pixels, np.ndarray):
        raise TypeError(f"{what} must be a NumPy array, not {type(pixels).__name__}")
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3 or not pixels.size:
        raise ValueError(
            f"{what} must be uint8 of shape (rows, columns, 3), not {pixels.dtype} {pixels.shape}"
        )
