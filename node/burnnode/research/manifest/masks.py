"""Mask files, as annotation tools save them, turned into `Tissue` values."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from burnnode.api import Tissue
from burnnode.dicom.header import UnreadableImage
from burnnode.dicom.photo import open_picture

MIN_REGION_SHARE = 0.002  # a value that fills less of a mask than this is taken for a soft edge


class MaskSet:
    """One manifest's masks. A mask of only 0 and 1 is binary, unless another shows that 1 means skin.

    An empty mask says only that there is no burn, so it is never taken to show that there is no skin.
    """

    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths = paths

    def read(self, path: Path, shape: tuple[int, ...]) -> NDArray[np.uint8]:
        """`Tissue` values on a grid of that shape. Raises `UnreadableImage`."""
        values = _read_values(path)
        if not values.any() or (values.max() == 1 and not self._tells_skin):
            values = _binary(values == 1)
        return _fit(values, shape[0], shape[1])

    @cached_property
    def _tells_skin(self) -> bool:
        for path in self._paths:
            with suppress(UnreadableImage):  # reported when its own row is read
                if _channels(open_picture(path)).max() == Tissue.BURN:
                    return True
        return False


def _read_values(path: Path) -> NDArray[np.uint8]:
    """The file's own 0, 1 and 2, or else `BURN` where it is painted and `NOT_BURN` elsewhere."""
    picture = open_picture(path)
    values = _channels(picture)
    brightness = values.max(axis=2)
    if (top := int(brightness.max())) <= Tissue.BURN:
        return brightness.astype(np.uint8)
    if picture.format == "JPEG":  # its noise is not a further class
        values = (values // 32 + 1) // 2 * 63
    paints = _paints(values)
    if len(paints) > 1 or any(max(paint) * 2 <= top for paint in paints):
        found = ", ".join(str(paint[0] if len(set(paint)) == 1 else paint) for paint in paints[:5])
        raise UnreadableImage(
            f"it has regions of {found} and reaches {top}, so which is the burn is unclear; "
            "use 0 for background, 1 for skin and 2 for burn, or one colour on black"
        )
    return _binary(brightness > top // 2)


def _channels(picture: PIL.Image.Image) -> NDArray[np.uint8]:
    if picture.mode in ("L", "I;16") and not picture.has_transparency_data:
        return np.asarray(picture)[..., None]
    rgba = np.asarray(picture.convert("RGBA"))
    colours, painted = rgba[..., :3], rgba[..., 3:] > 0
    if not painted.all():  # a layer painted over the photo, perhaps in black
        colours = colours * painted if (colours * painted).any() else painted * np.uint8(255)
    if picture.mode == "P" and colours.max() > Tissue.BURN:
        indices = np.asarray(picture)
        if indices.max() <= Tissue.BURN and not colours[indices == 0].any():
            return indices[..., None]  # classes, which the palette only colours for display
    return colours


def _paints(values: NDArray[np.uint8]) -> list[tuple[int, ...]]:
    """The colours other than black that fill regions, as against edges."""
    step = max(1, min(values.shape[:2]) // 256)
    grid = values[::step, ::step]
    flat = ((grid[1:, 1:] == grid[:-1, 1:]) & (grid[1:, 1:] == grid[1:, :-1])).all(axis=2)
    colours, counts = np.unique(grid[1:, 1:][flat & grid[1:, 1:].any(axis=2)], axis=0, return_counts=True)
    return [tuple(colour) for colour in colours[counts > MIN_REGION_SHARE * flat.size].tolist()]


def _binary(burn: NDArray[np.bool_]) -> NDArray[np.uint8]:
    return np.where(burn, np.uint8(Tissue.BURN), np.uint8(Tissue.NOT_BURN))


def _fit(mask: NDArray[np.uint8], rows: int, columns: int) -> NDArray[np.uint8]:
    """A mask traced on a scaled copy fits its image; one of another shape was cropped or turned."""
    height, width = mask.shape
    if (height, width) == (rows, columns):
        return mask
    if abs(height * columns - width * rows) > max(rows, columns, height, width):
        raise UnreadableImage(
            f"it is {width}x{height} but its image is {columns}x{rows}; trace it on the whole, upright image"
        )
    return np.array(PIL.Image.fromarray(mask).resize((columns, rows), PIL.Image.Resampling.NEAREST))
