"""Photos and masks at the sizes that a browser shows. They lie on the stored pixel grid."""

import math
import threading
from collections.abc import Mapping, Sequence
from functools import lru_cache
from io import BytesIO
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import PIL.Image
from numpy.typing import NDArray

from burnnode.api import Mask, Segment
from burnnode.measure.shapes import as_bytes
from burnnode.results import overlay
from burnnode.runner.decoder import Decoder

THUMBNAIL_SIDE, LAYER_SIDE, PHOTO_SIDE = 320, 2048, 4096
OUTLINE_WIDTH = 1 / 350  # of the longer side: a pixel where results stand side by side

# A page asks for all its masks at once, and one can take over 100 MB.
decoding = threading.BoundedSemaphore(2)


@lru_cache(maxsize=256)
def thumbnail(decoder: Decoder, path: Path, frame: int | None) -> bytes:
    return decoder.preview(path, frame, THUMBNAIL_SIDE)


@lru_cache(maxsize=8)
def photo(decoder: Decoder, path: Path, frame: int | None) -> bytes:
    return decoder.preview(path, frame, PHOTO_SIDE)


def palette(labels: Sequence[str]) -> dict[str, overlay.Colour]:
    """The colours that the labels have in a PACS too."""
    return overlay.colours([Segment(label, np.zeros((1, 1), np.bool_)) for label in labels])


def drawn(masks: Mapping[str, Mask], filled: bool) -> bytes:
    """A clear PNG with each mask's outline, or all of it, in its colour. The first lies on top."""
    colours = palette(list(masks))
    layers = [_layer(as_bytes(mask)) for mask in masks.values()]
    indices = np.zeros_like(layers[0])
    brush = np.ones((2 * math.ceil(max(indices.shape) * OUTLINE_WIDTH) + 1,) * 2, np.uint8)
    for index, inside in reversed(list(enumerate(layers, start=1))):
        indices[inside > (0 if filled else cv2.erode(inside, brush, borderValue=(0,)))] = index
    picture, file = PIL.Image.fromarray(indices), BytesIO()
    picture.putpalette([level for colour in [(0, 0, 0), *colours.values()] for level in colour])
    picture.save(file, "PNG", transparency=0, compress_level=1)
    return file.getvalue()


def numbered(regions: NDArray[np.uint8]) -> bytes:
    """A grey PNG of cluster numbers, reduced without blending any two."""
    return cv2.imencode(".png", _layer(regions))[1].tobytes()


def _layer(values: NDArray[np.uint8]) -> NDArray[Any]:
    zoom = min(1, LAYER_SIDE / max(values.shape))
    size = [max(1, round(side * zoom)) for side in values.shape[::-1]]
    return cv2.resize(values, size, interpolation=cv2.INTER_NEAREST_EXACT)
