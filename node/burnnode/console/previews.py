"""Photos and masks at the sizes that a browser shows. They lie on the stored pixel grid."""

import math
import threading
from collections.abc import Mapping, Sequence
from functools import lru_cache
from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
from numpy.typing import NDArray

from burnnode.api import Kind, Mask, Segment
from burnnode.burn.depths import ZONES
from burnnode.measure.own_scale import OwnScale
from burnnode.results import overlay
from burnnode.runner.decoder import Decoder

THUMBNAIL_SIDE, LAYER_SIDE = 320, 2048
PHOTO_SIDES = {"screen": 2048, "photo": 4096}
OUTLINE_WIDTH = 1 / 350  # of the longer side: a pixel where results stand side by side

# A page asks for all its masks at once, and one can take over 100 MB.
decoding = threading.BoundedSemaphore(2)


@lru_cache(maxsize=256)
def thumbnail(decoder: Decoder, path: Path, frame: int | None) -> bytes:
    return decoder.preview(path, frame, THUMBNAIL_SIDE)


@lru_cache(maxsize=8)
def photo(decoder: Decoder, path: Path, frame: int | None, size: str) -> bytes:
    return decoder.preview(path, frame, PHOTO_SIDES[size])


@lru_cache(maxsize=256)
def own_scale(decoder: Decoder, path: Path, frame: int | None, kind: Kind) -> OwnScale:
    return decoder.own_scale(path, frame, kind)


def palette(labels: Sequence[str]) -> dict[str, overlay.Colour]:
    """The colours that the labels have in a PACS too."""
    return overlay.colours([Segment(label, np.zeros((1, 1), np.bool_)) for label in labels])


def drawn(masks: Mapping[str, Mask], filled: bool) -> bytes:
    """A clear PNG with each mask's outline, or all of it, in its colour. Zones are hatched."""
    colours = palette(list(masks))
    whole = next(iter(masks.values())).shape
    shape = [max(1, round(side * min(1, LAYER_SIDE / max(whole)))) for side in whole]
    indices = np.zeros(shape, np.uint8)
    width = math.ceil(max(shape) * OUTLINE_WIDTH)
    brush = np.ones((2 * width + 1,) * 2, np.uint8)
    # The first lies on top, but a burn's tint must not hide its zones'.
    order = list(enumerate(masks, start=1))[::-1]
    for index, label in sorted(order, key=lambda it: filled and it[1] in ZONES):
        inside = overlay.resized(masks[label], shape)
        if label in ZONES and not filled:
            marks = overlay.zone_marks(inside, ZONES[label], width)
            indices[overlay.rim(marks, inside, math.ceil(width / 2))] = len(masks) + 1
            indices[marks] = index
        else:
            indices[inside > (0 if filled else cv2.erode(inside, brush, borderValue=(0,)))] = index
    picture, file = PIL.Image.fromarray(indices), BytesIO()
    picture.putpalette(
        [level for colour in [(0, 0, 0), *colours.values(), overlay.RIM_COLOUR][:256] for level in colour]
    )
    picture.save(file, "PNG", transparency=0, compress_level=1)
    return file.getvalue()


def as_runs(values: NDArray[np.uint8]) -> bytes:
    """Every pixel, for the editor, as little-endian 16-bit numbers.

    Each row has its count of runs, then each run's first column and value. A count of 0 repeats the last row.
    """
    is_new = np.append(True, (values[1:] != values[:-1]).any(axis=1))
    distinct = values[is_new]
    starts = np.ones(distinct.shape, np.bool_)
    starts[:, 1:] = distinct[:, 1:] != distinct[:, :-1]
    rows, columns = np.divmod(np.flatnonzero(starts), values.shape[1])
    counts = np.zeros(len(values), np.int64)
    counts[is_new] = np.bincount(rows)
    runs = np.stack([columns, distinct[rows, columns]], axis=1).ravel()
    return np.insert(runs, 2 * (np.cumsum(counts) - counts), counts).astype("<u2").tobytes()
