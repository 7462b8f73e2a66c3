"""Fitting a marker's plane to all its edges, at full resolution.

A wound several marker widths away magnifies any error in the perspective. Four corners fix it poorly and
say nothing of how well; some seventy cell edges do both.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from burnnode.api import Pixels, Scale
from burnnode.measure.marker.tags import CELLS, pattern

Floats = NDArray[np.float64]

ITERATIONS = 4
MIN_SAMPLES = 12  # across a cell
MIN_EDGE_ERROR = 0.01  # in pixels: edges that agree better still share their errors
RAMP, SHARP = 1 / 3, 0.58  # the sharpness of no edge at all, and of one whose blur reaches no other
PAPER_ERROR = 0.003  # of the area, for the print and for how the paper lies

_CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * CELLS / 2


@dataclass(frozen=True)
class _Shift:
    """Edges lie off their place by `stretch * u + shear * v + offset - keystone * u * v` cells along u."""

    stretch: float
    shear: float
    offset: float
    keystone: float
    stretch_variance: float
    keystone_variance: float


def fit(pixels: Pixels, side_mm: int, rough_corners: Floats) -> Scale:
    """The scale that one marker gives. Its `to_mm` has a determinant of 1."""
    white = pattern(side_mm)
    cell_pixels = side_pixels(rough_corners).mean() / CELLS
    samples = max(MIN_SAMPLES, 4 * round(cell_pixels / 4))
    middle = (len(white) * samples - 1) / 2
    to_cells = np.array([[1, 0, -middle], [0, 1, -middle], [0, 0, samples]])
    floor = MIN_EDGE_ERROR / cell_pixels
    to_image = cv2.getPerspectiveTransform(_CORNERS.astype(np.float32), rough_corners.astype(np.float32))
    for _ in range(ITERATIONS):
        size = (len(white) * samples,) * 2
        upright = cv2.warpPerspective(
            pixels, to_image @ to_cells, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        )
        grey = np.asarray(cv2.cvtColor(upright, cv2.COLOR_RGB2GRAY), np.uint8)
        x, y = _shift(grey, white, floor), _shift(grey.T, white.T, floor)
        to_image = to_image @ np.array(
            [
                [1 + x.stretch, x.shear, x.offset],
                [y.shear, 1 + y.stretch, y.offset],
                [y.keystone, x.keystone, 1],
            ]
        )

    cell_mm = side_mm / CELLS
    to_marker = np.linalg.inv(to_image)
    to_marker /= np.cbrt(np.linalg.det(to_marker) * cell_mm**2)
    area_variance = x.stretch_variance + y.stretch_variance + PAPER_ERROR**2
    variances = np.diag([y.keystone_variance, x.keystone_variance, area_variance / 9])
    corners = np.asarray(cv2.perspectiveTransform(_CORNERS[None], to_image)[0], np.float64)
    to_mm = np.diag([cell_mm, cell_mm, 1]) @ to_marker
    return Scale(to_mm, f"{side_mm} mm marker", [corners], to_marker.T @ variances @ to_marker)


def side_pixels(corners: Floats) -> Floats:
    return np.asarray(np.linalg.norm(corners - np.roll(corners, 1, axis=0), axis=1))


def _shift(grey: Pixels, white: NDArray[np.bool_], floor: float) -> _Shift:
    """From the upright edges of a marker that has been warped to where it is thought to be."""
    rows, lines = np.nonzero(white[:, :-1] != white[:, 1:])
    u, v = lines - CELLS / 2, rows - (CELLS + 1) / 2
    # Glare and blur move every edge toward its black side, which must not be taken for a change of size.
    bleed = np.where(white[rows, lines], 1.0, -1.0)
    offsets, sharpness = _edges(grey, len(white), rows, lines, bleed)
    # Perspective comes from how the lines converge, not from their spacing, which a printer rounds.
    each_line = lines[:, None] == np.unique(lines)
    slopes, slope_variances = _regress(np.column_stack([v, -u * v, bleed, each_line]), offsets, floor)
    rest = offsets - slopes[0] * v + slopes[1] * u * v
    places, place_variances = _regress(np.column_stack([u, np.ones_like(u), bleed]), rest, floor)
    # Blur that joins neighbouring edges bends them alike, which their scatter does not show.
    confidence = np.clip((sharpness - RAMP) / (SHARP - RAMP), 0.01, 1) ** 2
    return _Shift(
        places[0],
        slopes[0],
        places[1],
        slopes[1],
        place_variances[0] / confidence,
        slope_variances[1] / confidence,
    )


def _edges(
    grey: Pixels, cells: int, rows: NDArray[np.intp], lines: NDArray[np.intp], bleed: Floats
) -> tuple[Floats, float]:
    """Each edge's offset in cells, and the share of an edge's contrast that is left right beside it."""
    samples = len(grey) // cells
    half, quarter = samples // 2, samples // 4
    bands = grey.reshape(cells, samples, -1)[:, quarter:-quarter, half:-half].mean(axis=1)
    # From one cell's centre to the next, in four parts. Their mean level tells where the step lies.
    before, left, right, after = bands.reshape(cells, cells - 1, 4, quarter)[rows, lines].mean(axis=2).T
    contrast = bleed * np.maximum(bleed * (before - after), 1)
    offsets = (left + right - before - after) / (4 * contrast)
    return np.clip(offsets, -0.5, 0.5), float(np.median((left - right) / contrast))


def _regress(terms: Floats, values: Floats, floor: float) -> tuple[Floats, Floats]:
    """Least squares: the coefficients and their variances."""
    inverse = np.linalg.pinv(terms)
    coefficients = inverse @ values
    variance = np.sum((values - terms @ coefficients) ** 2) / (len(values) - len(coefficients))
    return coefficients, (variance + floor**2) * np.sum(inverse**2, axis=1)
