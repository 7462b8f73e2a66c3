"""From a mask to its area, its length and width, and to the outlines of its regions."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from burnnode.api import Mask, Scale
from burnnode.outcome import Line

PIXELS = "px"
CM = "cm"
SQUARE_CM = "cm2"

TOLERANCE = 0.03  # of an area in cm2
SIGMAS = 3  # standard errors that must fit within it
SAME_PLANE = (
    "The scale must lie in the plane of a roughly flat surface: "
    "10 cm behind one 40 cm from the camera, it inflates the area by over half."
)

MAX_POINTS = 1000
SPECK_SHARE = 0.01  # of the largest region

_PIXEL_CORNERS = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])


@dataclass(frozen=True)
class Area:
    value: float
    unit: str


@dataclass(frozen=True, eq=False)
class Region:
    """`outline` is closed, shape (points, 2): (column, row) from the image's top left corner.

    `area` counts the mask within the outline, so holes are left out.
    """

    outline: NDArray[np.float32]
    area: Area


def area(mask: Mask, scale: Scale | None, corner: tuple[int, int] = (0, 0)) -> Area:
    """In cm2 with a scale that holds where the mask lies, else in pixels.

    `corner` is the (column, row) at which a cropped mask starts.
    """
    if scale is None:
        return Area(int(np.count_nonzero(mask)), PIXELS)
    # A homography stretches area by det / w^3, which has a closed integral along each run of pixels.
    edges = np.flatnonzero(np.diff(mask, axis=1, prepend=np.False_, append=np.False_))
    rows, columns = np.divmod(edges, mask.shape[1] + 1)
    a, b, c = scale.to_mm[2]
    w = a * (columns + corner[0] - 0.5) + b * (rows + corner[1]) + c
    if w.size and w.min() <= 0 <= w.max():  # the mask reaches the horizon of the scale's plane
        return area(mask, None)
    start, end = w[::2], w[1::2]
    runs = (columns[1::2] - columns[::2]) * (start + end) / (2 * (start * end) ** 2)
    if runs.size:
        middles = (columns[::2] + columns[1::2] - 1) / 2 + corner[0], rows[::2] + corner[1]
        centroid = np.append(np.average(middles, axis=1, weights=runs), 1)
        if area_error(scale, centroid) * SIGMAS > TOLERANCE:
            return area(mask, None)
    return Area(float(f"{abs(np.linalg.det(scale.to_mm) * runs.sum()) / 100:.4g}"), SQUARE_CM)


def scale_within(mask: Mask, scale: Scale | None) -> Scale | None:
    """The scale for the parts of a mask. They have the whole mask's unit, so that they add up."""
    return replace(scale, covariance=None) if scale and area(mask, scale).unit == SQUARE_CM else None


def area_error(scale: Scale, point: NDArray[np.float64]) -> float:
    """The relative standard error of an area at (column, row, 1). It grows with distance from a marker."""
    if scale.covariance is None:
        return 0
    return float(3 * np.sqrt(point @ scale.covariance @ point) / abs(scale.to_mm[2] @ point))


def length_and_width(mask: Mask, scale: Scale) -> tuple[float, float]:
    """In cm: the largest region's longest chord, and its extent at right angles to that."""
    contours, _ = cv2.findContours(as_bytes(mask), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    centres = cv2.convexHull(max(contours, key=cv2.contourArea))
    corners = cv2.convexHull((centres + _PIXEL_CORNERS).reshape(-1, 2).astype(np.float32))
    points = cv2.perspectiveTransform(corners.reshape(1, -1, 2).astype(np.float64), scale.to_mm)[0] @ (1, 1j)
    chords = (points[:, None] - points).ravel()
    longest = chords[np.abs(chords).argmax()]
    width = np.ptp((points * abs(longest) / longest).imag)
    return float(f"{abs(longest) / 10:.3g}"), float(f"{width / 10:.3g}")


def line_scale(line: Line, aspect: float) -> Scale:
    """It holds for a photo taken square on. `aspect` is a pixel's width over its height."""
    down = line.millimetres / math.hypot(*np.subtract(line.end, line.start) * (aspect, 1))
    source = f"{line.millimetres:g} mm line drawn by the reviewer, not corrected for tilt"
    return Scale(np.diag([down * aspect, down, 1.0]), source, [np.array([line.start, line.end])])


def regions(mask: Mask, scale: Scale | None, limit: int) -> list[Region]:
    """The largest regions, largest first and without specks. They have the unit of the whole mask."""
    scale = scale_within(mask, scale)
    contours, _ = cv2.findContours(as_bytes(mask), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    sizes = np.array([cv2.contourArea(contour) for contour in contours])
    largest = np.argsort(-sizes, kind="stable")[:limit].tolist()
    return [_region(contours[i], mask, scale) for i in largest if sizes[i] >= SPECK_SHARE * sizes[largest[0]]]


def as_bytes(mask: Mask) -> NDArray[np.uint8]:
    """The mask as OpenCV takes it, without a copy where possible."""
    return np.ascontiguousarray(mask).view(np.uint8)


def _region(contour: cv2.typing.MatLike, mask: Mask, scale: Scale | None) -> Region:
    left, top, width, height = cv2.boundingRect(contour)
    right, bottom = left + width, top + height
    inside = np.zeros((height, width), np.uint8)
    cv2.drawContours(inside, [contour], 0, (1,), cv2.FILLED, offset=(-left, -top))
    inside &= mask[top:bottom, left:right]

    points = _simplified(contour, tolerance=max(0.5, max(mask.shape) / 2000)) + 0.5
    if len(points) < 3:  # a dot or a line: go around it
        points = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
    outline = np.vstack([points, points[:1]]).astype(np.float32)
    return Region(outline, area(inside.view(np.bool_), scale, (left, top)))


def _simplified(contour: cv2.typing.MatLike, tolerance: float) -> NDArray[np.floating]:
    while len(points := cv2.approxPolyDP(contour, tolerance, closed=True)) >= MAX_POINTS:
        tolerance *= 2
    return points.reshape(-1, 2).astype(np.float32)
