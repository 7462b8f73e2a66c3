"""The pictures that training makes of each example."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

import burnnode as bn
from burnnode_plugins import edges, negatives
from burnnode_plugins.dense.encoder import GRID, PATCH, working_size
from burnnode_plugins.neural.augment import Augmentation

Tissues = NDArray[np.uint8]
Traced = tuple[bn.Pixels, Tissues]

SOURCE_GRID = 2 * GRID  # photos are shrunk to this first, which leaves room to zoom
SMALL_GRID = 18  # a zoomed view of this size teaches as much as a whole one, in half the time
OUTLINING = Augmentation(zoom=(0.9, 1.7), cast=0.12, tone=0.2, optics=0.2)
JUDGING = Augmentation(zoom=(1, 1.15), stretch=0.15, degrees=5, cast=0.08, tone=0.12, optics=0.25)


@dataclass(frozen=True)
class View:
    """`label` is set only on a view that teaches depth."""

    pixels: bn.Pixels
    burnt: bool
    tissues: Tissues | None = None
    label: str | None = None


def for_outlining(example: bn.Example, count: int, rng: np.random.Generator) -> Iterator[View]:
    """`count` small square views with their masks, and an eighth as many again of crops and healed skin."""
    traced = _read_traced(example)
    others = [_variant(traced, rng) for _ in range(rng.binomial(count, 1 / 8))]
    for source in [traced] * count + [other for other in others if other]:
        pixels, tissues = OUTLINING.with_mask(*source, (SMALL_GRID * PATCH,) * 2, rng)
        yield View(pixels, negatives.holds_burn(tissues), tissues)


def for_judging(example: bn.Example, count: int, rng: np.random.Generator) -> Iterator[View]:
    """`count` views of a labelled photo; and of a masked one, a view and two variants."""
    if example.label:
        pixels = _shrunk(example.read_image().pixels)
        yield from (whole(pixels, rng, burnt=True, label=example.label) for _ in range(count))
    if example.read_mask:
        traced = _read_traced(example)
        for pixels, tissues in filter(None, [traced, _variant(traced, rng), _variant(traced, rng)]):
            yield whole(pixels, rng, burnt=negatives.holds_burn(tissues))


def whole(pixels: bn.Pixels, rng: np.random.Generator, *, burnt: bool, label: str | None = None) -> View:
    """Nearly all of a picture. Every kind comes at the same sizes, so that size gives nothing away."""
    size = working_size(pixels, int(rng.integers(SMALL_GRID, GRID + 1)))
    return View(JUDGING(pixels, size, rng), burnt, label=label)


def _variant(traced: Traced, rng: np.random.Generator) -> Traced | None:
    """One of the kinds of picture that this photo can give, at random."""
    for index in rng.permutation(len(VARIANTS)):
        if made := VARIANTS[index](*traced, rng):
            return made
    return None


def _crop(choose: Callable[[Tissues, np.random.Generator], negatives.Window | None]) -> Callable:
    def crop(pixels: bn.Pixels, tissues: Tissues, rng: np.random.Generator) -> Traced | None:
        window = choose(tissues, rng)
        return (pixels[window], tissues[window]) if window else None

    return crop


def _close_up(tissues: Tissues, rng: np.random.Generator) -> negatives.Window | None:
    """Mostly or wholly burn, and as blurred as the healthy crops."""
    side = max(1, min(tissues.shape) // 5)
    nearby = cv2.blur((tissues == bn.Tissue.BURN).astype(np.float32), (side, side))
    return negatives.window_within(nearby > rng.uniform(0.1, 0.7), rng)


VARIANTS: list[Callable[[bn.Pixels, Tissues, np.random.Generator], Traced | None]] = [
    _crop(_close_up),
    _crop(negatives.healthy_skin),
    _crop(negatives.background),
    _crop(negatives.burn_free),
    negatives.healed,
]


def _shrunk(pixels: bn.Pixels) -> bn.Pixels:
    rows, columns = working_size(pixels, SOURCE_GRID)
    return edges.resize(pixels, rows, columns) if pixels[..., 0].size > rows * columns else pixels


def _read_traced(example: bn.Example) -> Traced:
    assert example.read_mask
    pixels = _shrunk(example.read_image().pixels)
    return pixels, edges.resize_tissues(example.read_mask(), *pixels.shape[:2])
