"""From a photo down to a working size, and from a coarse probability map back up to a mask.

The way up is a fast guided filter (He and Sun, 2015). Near the outline, probability is fitted as a linear
function of colour on a small grid, and that function is applied to the photo's own pixels.
"""

from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray

import burnnode as bn

GRID_SIDE = 384
MAX_RADIUS = 6  # in cells; a filter that reaches further is as good on a coarser grid
TILE_SIDE = 96
SAMPLES = 4  # along each side of a shrunken pixel
COLOUR_NOISE = 5.0  # in grey levels; weaker contrast does not move an edge


def resize(pixels: bn.Pixels, rows: int, columns: int) -> bn.Pixels:
    """Resize by averaging, in a time that hardly grows with the photo."""
    if pixels.shape[0] > SAMPLES * rows and pixels.shape[1] > SAMPLES * columns:
        pixels = np.asarray(cv2.resize(pixels, (SAMPLES * columns, SAMPLES * rows)))
    shrinking = pixels.shape[0] * pixels.shape[1] > rows * columns
    method = cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(pixels, (columns, rows), interpolation=method))


def resize_tissues(tissues: NDArray[np.uint8], rows: int, columns: int) -> NDArray[np.uint8]:
    """Resize a mask of `bn.Tissue` values, which must not be averaged."""
    return np.asarray(cv2.resize(tissues, (columns, rows), interpolation=cv2.INTER_NEAREST_EXACT))


def without_strays(probability: NDArray[np.float32], support: bn.Mask) -> NDArray[np.float32]:
    """The map, turned over in each likely region that does not touch the support."""
    _, regions = cv2.connectedComponents((probability > 0.5).view(np.uint8))
    stray = (regions > 0) & ~np.isin(regions, np.unique(regions[support]))
    return np.where(stray, 1 - probability, probability)


def refine(probability: NDArray[np.floating], pixels: bn.Pixels, reach: float = 0.008) -> bn.Mask:
    """The mask, on the photo's grid, of a probability map that covers the photo at any size and aspect.

    `reach` is how far an edge may move, as a share of the photo's longer side: about one cell of the map.
    """
    grid_side = min(GRID_SIDE, MAX_RADIUS / reach)
    scale = grid_side / max(pixels.shape[:2])
    rows, columns = (max(1, round(side * scale)) for side in pixels.shape[:2])
    margin = cv2.resize(probability.astype(np.float32) - np.float32(0.5), (columns, rows))
    radius = max(1, round(reach * grid_side))
    guide = resize(pixels, rows, columns)
    coefficients = _guided_coefficients(margin, guide, boundary_band(margin > 0, radius), radius)
    return _apply(
        coefficients,
        np.einsum("yxc,yxc->yx", coefficients[..., :3], guide) + coefficients[..., 3] > 0,
        pixels,
    )


def boundary_band(inside: bn.Mask, radius: int) -> bn.Mask:
    """The pixels within `radius` of the mask's boundary, on either side."""
    square = np.ones((2 * radius + 1,) * 2, np.uint8)
    return cv2.morphologyEx(inside.view(np.uint8), cv2.MORPH_GRADIENT, square) > 0


def _guided_coefficients(
    margin: NDArray, guide: bn.Pixels, near_edge: bn.Mask, radius: int
) -> NDArray[np.float32]:
    """Per cell, weights for (red, green, blue, 1) whose sum is positive inside the mask."""

    def local_mean(values: NDArray) -> NDArray:
        return cv2.blur(values, (2 * radius + 1,) * 2)

    colour = guide.astype(np.float32)
    mean_margin, mean_colour = local_mean(margin), local_mean(colour)[near_edge]
    products = np.stack([local_mean(colour * colour[..., [c]])[near_edge] for c in range(3)], axis=1)
    variance = products - mean_colour[:, :, None] * mean_colour[:, None] + COLOUR_NOISE**2 * np.eye(3)
    covariance = (
        local_mean(colour * margin[..., None])[near_edge] - mean_colour * mean_margin[near_edge, None]
    )
    slopes = np.linalg.solve(variance, covariance[..., None])[..., 0]

    coefficients = np.zeros((*margin.shape, 4), np.float32)
    coefficients[..., 3] = margin
    coefficients[near_edge] = np.column_stack(
        [slopes, mean_margin[near_edge] - (slopes * mean_colour).sum(axis=1)]
    )
    # Keeping half of the map's own slope stops hair and glints from fraying the edge.
    coefficients[..., 3] += margin
    return coefficients


def _apply(coefficients: NDArray[np.float32], inside: bn.Mask, pixels: bn.Pixels) -> bn.Mask:
    """Only tiles on the outline are computed, so the time follows its length and not the photo's area."""
    near_edge = boundary_band(inside, 1)
    rows, columns = pixels.shape[:2]
    down, across = len(coefficients) / rows, coefficients.shape[1] / columns
    grain = (2 * int(0.25 / max(down, across)) + 1,) * 2
    mask = np.zeros((rows, columns), np.bool_)
    for top, left in product(range(0, rows, TILE_SIDE), range(0, columns, TILE_SIDE)):
        tile = np.s_[top : top + TILE_SIDE, left : left + TILE_SIDE]
        row, column = int(top * down), int(left * across)
        cells = np.s_[row : int((top + TILE_SIDE) * down) + 1, column : int((left + TILE_SIDE) * across) + 1]
        if near_edge[cells].any():
            to_grid = np.array(
                [[across, 0, (left + 0.5) * across - 0.5], [0, down, (top + 0.5) * down - 0.5]]
            )
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            size = mask[tile].shape[::-1]
            weights = cv2.warpAffine(
                coefficients, to_grid, size, flags=flags, borderMode=cv2.BORDER_REPLICATE
            )
            colour = cv2.cvtColor(cv2.blur(pixels[tile], grain), cv2.COLOR_RGB2RGBA)
            colour[..., 3] = 1
            mask[tile] = (weights * colour) @ np.ones(4, np.float32) > 0
        elif inside[row, column]:
            mask[tile] = True
    return mask
