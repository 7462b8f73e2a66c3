"""Photos and masks at the sizes that a browser shows. They lie on the stored pixel grid."""

import threading
from collections.abc import Mapping, Sequence
from functools import lru_cache
from io import BytesIO
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import PIL.Image
import simplejpeg
from numpy.typing import NDArray

from burnnode.api import Mask, Pixels, Segment
from burnnode.dicom import overlay
from burnnode.dicom.header import UnreadableImage
from burnnode.dicom.photo import open_picture
from burnnode.dicom.pixels import read_frames
from burnnode.measure import as_bytes

THUMBNAIL_SIDE, LAYER_SIDE, PHOTO_SIDE = 320, 2048, 4096
FILL_ALPHA = 90

# A page of thumbnails asks for all its photos at once, and one decoded photo can take 400 MB.
decoding = threading.BoundedSemaphore(2)


def read_frame(path: Path, number: int | None) -> Pixels:
    """The first frame if no number is given. Raises `UnreadableImage`."""
    for frame in read_frames(path):
        if number in (None, frame.number):
            return frame.image.pixels
    raise UnreadableImage(f"frame {number} is not among those that are analyzed")


@lru_cache(maxsize=256)
def thumbnail(path: Path, frame: int | None) -> bytes:
    return _jpeg(path, frame, THUMBNAIL_SIDE)


@lru_cache(maxsize=8)
def photo(path: Path, frame: int | None) -> bytes:
    return _jpeg(path, frame, PHOTO_SIDE)


def palette(labels: Sequence[str]) -> dict[str, overlay.Colour]:
    """The colours that the labels have in a PACS too."""
    return overlay.colours([Segment(label, np.zeros((1, 1), np.bool_)) for label in labels])


def outlines(masks: Mapping[str, Mask]) -> bytes:
    """A clear PNG with a firm outline and a light tint for each mask; the first lies on top."""
    colours: list[tuple[int, ...]] = [(0, 0, 0, 0)]
    indices = np.zeros_like(layer(as_bytes(next(iter(masks.values())))))
    brush = np.ones((2 * max(1, max(indices.shape) // 500) + 1,) * 2, np.uint8)
    for label, colour in reversed(palette(list(masks)[:127]).items()):
        inside = layer(as_bytes(masks[label]))
        indices[inside > 0] = len(colours)
        indices[cv2.erode(inside, brush, borderValue=(0,)) > 0] = len(colours) + 1
        colours += [(*colour, 255), (*colour, FILL_ALPHA)]
    return _png(indices, colours)


def stencil(mask: Mask) -> bytes:
    """A clear PNG that is opaque within the mask."""
    return _png(layer(as_bytes(mask)), [(0, 0, 0, 0), (0, 0, 0, 255)])


def numbers(path: Path) -> bytes:
    """A grey PNG of cluster numbers, reduced without blending any two."""
    return cv2.imencode(".png", layer(np.asarray(open_picture(path))))[1].tobytes()


def layer(values: NDArray[np.uint8]) -> NDArray[Any]:
    return cv2.resize(values, _size_within(values, LAYER_SIDE), interpolation=cv2.INTER_NEAREST_EXACT)


def _jpeg(path: Path, frame: int | None, side: int) -> bytes:
    with decoding:
        pixels = read_frame(path, frame)
        fitted = cv2.resize(pixels, _size_within(pixels, side), interpolation=cv2.INTER_AREA)
    return simplejpeg.encode_jpeg(fitted, quality=92)


def _size_within(picture: NDArray[np.uint8], side: int) -> tuple[int, int]:
    rows, columns = picture.shape[:2]
    zoom = min(1, side / max(rows, columns))
    return max(1, round(columns * zoom)), max(1, round(rows * zoom))


def _png(indices: NDArray[np.uint8], colours: Sequence[tuple[int, ...]]) -> bytes:
    picture, file = PIL.Image.fromarray(indices), BytesIO()
    picture.putpalette([level for colour in colours for level in colour], "RGBA")
    picture.save(file, "PNG", compress_level=1)
    return file.getvalue()
