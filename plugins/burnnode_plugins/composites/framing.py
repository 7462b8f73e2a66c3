"""Square views of a traced picture: all of it, a random part, or a zoom on its wound."""

from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray

import burnnode as bn
from burnnode_plugins import edges


class Traced(NamedTuple):
    """A picture and its `bn.Tissue` mask, on one grid."""

    pixels: bn.Pixels
    tissues: NDArray[np.uint8]

    @classmethod
    def all(cls, pixels: bn.Pixels, tissue: bn.Tissue) -> Self:
        return cls(pixels, np.full(pixels.shape[:2], tissue, np.uint8))

    @property
    def wound(self) -> bn.Mask:
        return self.tissues == bn.Tissue.BURN

    def cropped(self, window: tuple[slice, slice]) -> Traced:
        return Traced(self.pixels[window], self.tissues[window])

    def resized(self, rows: int, columns: int) -> Traced:
        pixels, tissues = map(np.ascontiguousarray, self)
        return Traced(edges.resize(pixels, rows, columns), edges.resize_tissues(tissues, rows, columns))


def log_uniform(low: float, high: float, rng: np.random.Generator) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def turned(traced: Traced, rng: np.random.Generator) -> Traced:
    """One of the eight quarter turns and reflections."""
    turns, step = int(rng.integers(4)), int(rng.choice([-1, 1]))
    return Traced(*(np.ascontiguousarray(np.rot90(array, turns)[:, ::step]) for array in traced))


def square(traced: Traced, centre: NDArray, extent: float, side: int, rng: np.random.Generator) -> Traced:
    """About `extent` pixels around a (row, column), kept within the picture, tilted and stretched."""
    shape = np.array(traced.tissues.shape)
    extents = np.minimum(extent * np.exp(rng.uniform(-0.12, 0.12) * np.array([1, -1])), shape)
    extents = np.maximum(1, extents).round().astype(int)
    top, left = np.clip(centre - extents / 2, 0, shape - extents).round().astype(int)
    view = traced.cropped(np.s_[top : top + extents[0], left : left + extents[1]]).resized(side, side)
    if rng.random() < 0.6:
        return view
    motion = cv2.getRotationMatrix2D((side / 2, side / 2), rng.uniform(-30, 30), 1.1)
    pixels, tissues = (
        cv2.warpAffine(array, motion, (side, side), flags=method, borderMode=cv2.BORDER_REFLECT)
        for array, method in zip(view, (cv2.INTER_CUBIC, cv2.INTER_NEAREST), strict=True)
    )
    return Traced(np.asarray(pixels), np.asarray(tissues))


def part(traced: Traced, min_share: float, side: int, rng: np.random.Generator) -> Traced:
    """From `min_share` of the shorter side to nearly the whole picture."""
    shape = np.array(traced.tissues.shape)
    extent = shape.min() * log_uniform(min_share, 1.2, rng)
    return square(traced, shape / 2 + rng.uniform(-0.5, 0.5, 2) * (shape - extent).clip(0), extent, side, rng)


def zoom(traced: Traced, side: int, rng: np.random.Generator) -> Traced:
    """A closer look at one wound, or at all of them."""
    wound = traced.wound.view(np.uint8)
    count, _, boxes, _ = cv2.connectedComponentsWithStats(wound)
    if count == 1:
        return part(traced, 0.3, side, rng)
    areas = boxes[1:, cv2.CC_STAT_AREA]
    one = boxes[1 + rng.choice(count - 1, p=areas / areas.sum()), :4]
    left, top, width, height = one if rng.random() < 0.6 else cv2.boundingRect(wound)
    extent = max(max(width, height) * log_uniform(1.3, 3.2, rng), min(wound.shape) / 6)
    centre = np.array([top + height / 2, left + width / 2]) + rng.normal(0, 0.08 * extent, 2)
    return square(traced, centre, extent, side, rng)
