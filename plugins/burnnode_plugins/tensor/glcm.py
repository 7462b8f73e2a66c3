"""Mean and grey-level co-occurrence features of each 5x5 block.

No co-occurrence matrix is built: each property has a closed form over a block's pairs of pixels.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from burnnode_plugins.tensor.cielab import Plane

BLOCK = 5
GREY_LEVELS = 8
FLAT_TEXTURE = (0, 1, 1, 1)

_CLOSENESS = 1 / (1 + np.arange(256, dtype=np.float32) ** 2)  # by the step between two grey levels
_ALL, _HEAD, _TAIL = slice(None), slice(None, -1), slice(1, None)
_PAIRS = [  # 0, 45, 90 and 135 degrees
    ((_ALL, _HEAD), (_ALL, _TAIL)),
    ((_HEAD, _HEAD), (_TAIL, _TAIL)),
    ((_HEAD, _ALL), (_TAIL, _ALL)),
    ((_HEAD, _TAIL), (_TAIL, _HEAD)),
]


def block_features(source: Plane, span: tuple[float, float] | None = None) -> NDArray[np.float32]:
    """Shape (5, block rows, block columns): mean, contrast, homogeneity, correlation and energy.

    Grey levels divide `span`, by default the source's own. Its sides must be multiples of the block's.
    """
    rows, columns = (side // BLOCK for side in source.shape)
    grey = grey_levels(source, *(span or (source.min(), source.max())))
    blocks = grey.reshape(rows, BLOCK, columns, BLOCK).transpose(1, 3, 0, 2).reshape(BLOCK, BLOCK, -1)
    textured = np.flatnonzero((blocks != blocks[0, 0]).any(axis=(0, 1)))
    blocks = blocks.take(textured, axis=2)

    features = np.empty((5, rows * columns), np.float32)
    features[0] = block_means(source).ravel()
    features[1:] = np.array(FLAT_TEXTURE)[:, None]
    if textured.size:
        by_direction = [_texture(blocks[first], blocks[second]) for first, second in _PAIRS]
        features[1:, textured] = np.mean(by_direction, axis=0)
    return features.reshape(5, rows, columns)


def block_means(plane: Plane) -> Plane:
    rows, columns = (side // BLOCK for side in plane.shape)
    return np.asarray(cv2.resize(plane, (columns, rows), interpolation=cv2.INTER_AREA), np.float32)


def grey_levels(source: Plane, low: float, high: float) -> NDArray[np.uint8]:
    scaled = source - np.float32(low)
    scaled *= GREY_LEVELS / max(float(high - low), 1e-6)
    return scaled.clip(0, GREY_LEVELS - 1, out=scaled).astype(np.uint8)


def _texture(first: NDArray[np.uint8], second: NDArray[np.uint8]) -> list[Plane]:
    """The four properties in one direction, from the two ends of each pair. Blocks are the last axis."""
    first, second = (end.reshape(-1, end.shape[-1]) for end in (first, second))
    pairs = len(first)
    sum_i, sum_j, sum_ii, sum_jj, sum_ij = (
        terms.sum(0, dtype=np.uint16).astype(np.float32)  # whole numbers are several times quicker to add
        for terms in (first, second, first * first, second * second, first * second)
    )
    contrast = (sum_ii + sum_jj - 2 * sum_ij) / pairs
    homogeneity = cv2.LUT(cv2.absdiff(first, second), _CLOSENESS).mean(0)

    covariance = pairs * sum_ij - sum_i * sum_j
    spread = np.sqrt((pairs * sum_ii - sum_i**2) * (pairs * sum_jj - sum_j**2))
    correlation = np.divide(covariance, spread, out=np.ones_like(spread), where=spread > 0)

    # The sum of a matrix's squared counts is the number of ways to draw two pairs from one cell.
    cell = first * np.uint8(GREY_LEVELS) + second
    matches = sum((cell[k:] == cell[:-k]).sum(0, dtype=np.uint8) for k in range(1, pairs))
    energy = np.sqrt(pairs + np.float32(2) * matches) / pairs
    return [np.asarray(it, np.float32) for it in (contrast, homogeneity, correlation, energy)]
