"""Which pixels a stroke or a lasso covers: those whose centres lie inside it, by the non-zero winding rule.

console/static/editor/coverage.js does the same arithmetic in the same order, so both get the same pixels.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Points = Sequence[tuple[float, float]]
Crossings = tuple[NDArray[Any], NDArray[Any], NDArray[Any]]
"""Where an outline crosses the middle of a row: the row, the x, and the change in the winding number."""


def of_lasso(points: Points, shape: Sequence[int]) -> Iterator[slice]:
    """Runs in the flattened image."""
    return _runs([_polygons(np.array([points]), shape[0])], shape[1])


def of_stroke(points: Points, radius: float, shape: Sequence[int]) -> Iterator[slice]:
    """A disc at each point, and a rectangle between each two."""
    centres = np.array(points)
    moves = (centres[1:] != centres[:-1]).any(axis=1)
    a, b = centres[:-1][moves], centres[1:][moves]
    dx, dy = (b - a).T
    reach = radius / np.maximum(np.sqrt(dx * dx + dy * dy), 1e-9)
    side = np.stack([dy * reach, -dx * reach], axis=1)
    rectangles = np.stack([a + side, b + side, b - side, a - side], axis=1)
    return _runs([*_discs(centres, radius, shape[0]), _polygons(rectangles, shape[0])], shape[1])


def _first_pixel(coordinates: NDArray[Any], limit: int) -> NDArray[Any]:
    """The first whose centre lies at or past each coordinate."""
    return np.asarray(np.clip(np.ceil(coordinates - 0.5), 0, limit), np.int64)


def _rows_between(tops: NDArray[Any], bottoms: NDArray[Any], rows: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """The index of each pair, once for each row that it spans; and those rows."""
    first = _first_pixel(tops, rows)
    counts = _first_pixel(bottoms, rows) - first
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) + (first - (np.cumsum(counts) - counts))[owner]


def _discs(centres: NDArray[Any], radius: float, rows: int) -> list[Crossings]:
    owner, row = _rows_between(centres[:, 1] - radius, centres[:, 1] + radius, rows)
    x, y = centres[owner].T
    dy = row + 0.5 - y
    half = np.sqrt(np.maximum(0, radius * radius - dy * dy))
    return [(row, x - half, np.ones_like(row)), (row, x + half, -np.ones_like(row))]


def _polygons(corners: NDArray[Any], rows: int) -> Crossings:
    """`corners` has the shape (polygons, corners, 2)."""
    a, b = corners.reshape(-1, 2), np.roll(corners, -1, axis=1).reshape(-1, 2)
    owner, row = _rows_between(np.minimum(a, b)[:, 1], np.maximum(a, b)[:, 1], rows)
    (ax, ay), (bx, by) = a[owner].T, b[owner].T
    return row, ax + (row + 0.5 - ay) * (bx - ax) / (by - ay), np.where(by < ay, 1, -1)


def _runs(crossings: Sequence[Crossings], columns: int) -> Iterator[slice]:
    row, x, turn = (np.concatenate(part) for part in zip(*crossings, strict=True))
    places = row * columns + _first_pixel(x, columns)
    order = np.argsort(places)
    edges = places[order][np.diff(np.cumsum(turn[order]) != 0, prepend=False)].tolist()
    return map(slice, edges[::2], edges[1::2], strict=True)
