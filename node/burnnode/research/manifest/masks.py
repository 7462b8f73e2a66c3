"""Mask files, as annotation tools save them, turned into `Tissue` values."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, reduce
from itertools import combinations
from pathlib import Path

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from burnnode.api import Mask, Tissue
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.imaging.photo import open_picture
from burnnode.research.manifest import suspects

MIN_REGION_SHARE = 0.002  # a value that fills less of a mask than this is taken for a soft edge
MAX_CLASS_NUMBER = 32  # paint is brighter
MAX_SHADED = 0.25  # of a mask, in levels that are neither paint nor black
MAX_OVERLAP = 0.5  # of the smaller of two regions

Planes = list[NDArray[np.uint8]]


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

    def warning(self, paths: Sequence[Path], shape: tuple[int, ...]) -> str | None:
        """What looks wrong in one image's files, and no longer shows once they are read and united."""
        if any(map(_is_shaded, paths)):
            return suspects.SHADED
        burns = [self.read(path, shape) == Tissue.BURN for path in paths] if len(paths) > 1 else []
        if any((a & b).sum() > MAX_OVERLAP * min(a.sum(), b.sum()) for a, b in combinations(burns, 2)):
            return suspects.OVERLAPPING
        return None

    @cached_property
    def _tells_skin(self) -> bool:
        for path in self._paths:
            with suppress(UnreadableImage):  # reported when its own row is read
                if _brightness(_planes(open_picture(path))).max() == Tissue.BURN:
                    return True
        return False


def united(first: NDArray[np.uint8], second: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Burn outranks skin, and a mask that tells skin from background outranks one that does not."""
    return np.where(
        (first == Tissue.NOT_BURN) | ((second != Tissue.NOT_BURN) & (second > first)), second, first
    )


def _read_values(path: Path) -> NDArray[np.uint8]:
    """The file's own 0, 1 and 2, or else `BURN` where it is painted and `NOT_BURN` elsewhere."""
    picture = open_picture(path)
    if picture.format == "TIFF" and getattr(picture, "n_frames", 1) > 1:
        raise UnreadableImage("it has several pages; save each as a file, and give each file a row")
    planes = _planes(picture)
    brightness = _brightness(planes)
    if (top := int(brightness.max())) <= Tissue.BURN:
        return brightness.astype(np.uint8)
    paints: list[tuple[int, ...]]
    if top <= MAX_CLASS_NUMBER and len(planes) == 1:  # a numbered region counts, however small
        paints = [(level,) for level in np.unique(brightness).tolist() if level]
    else:
        paints = _paints(planes, is_jpeg=picture.format == "JPEG")
    if len(paints) > 1 or any(max(paint) * 2 <= top for paint in paints):
        found = ", ".join(str(paint[0] if len(set(paint)) == 1 else paint) for paint in paints[:5])
        raise UnreadableImage(
            f"it has regions of {found} and reaches {top}, so which is the burn is unclear; "
            "use 0 for background, 1 for skin and 2 for burn, or one colour on black"
        )
    return _binary(brightness > top // 2)


def _is_shaded(path: Path) -> bool:
    brightness = _brightness(_planes(open_picture(path)))[::4, ::4]
    top = int(brightness.max())
    return bool(
        top > Tissue.BURN and ((brightness > top / 8) & (brightness < top * 7 / 8)).mean() > MAX_SHADED
    )


def _planes(picture: PIL.Image.Image) -> Planes:
    """One for a mask of grey levels or classes, and three for a coloured one."""
    return [np.asarray(picture)] if picture.mode == "P" and _indexes_classes(picture) else _colours(picture)


def _indexes_classes(picture: PIL.Image.Image) -> bool:
    """Whether it holds 0, 1 and 2, which its palette only colours for display."""
    used = np.flatnonzero(picture.histogram())
    swatch = picture.crop((0, 0, len(used), 1))
    swatch.putdata(used.tolist())
    [shown] = _brightness(_colours(swatch))
    return bool(used.max() <= Tissue.BURN < shown.max() and not shown[used == 0].any())


def _colours(picture: PIL.Image.Image) -> Planes:
    if picture.mode == "F" and (levels := np.asarray(picture)).max() <= 1 and (levels % 1).any():
        return [np.rint(levels.clip(0) * 255).astype(np.uint8)]  # shares, which converting would round to 0
    if not picture.has_transparency_data:
        if picture.mode in ("1", "L", "I;16"):
            return [np.asarray(picture.convert("L") if picture.mode == "1" else picture)]
        return [np.asarray(band) for band in picture.convert("RGB").split()]
    *colours, opacity = map(np.asarray, picture.convert("RGBA").split())
    if (painted := opacity > 0).all():
        return colours
    colours = [plane * painted for plane in colours]  # a layer painted over the photo, perhaps in black
    return colours if any(plane.any() for plane in colours) else [painted * np.uint8(255)]


def _brightness(planes: Planes) -> NDArray[np.uint8]:
    return reduce(np.maximum, planes)


def _paints(planes: Planes, *, is_jpeg: bool) -> list[tuple[int, ...]]:
    """The colours other than black that fill regions, as against edges."""
    step = max(1, min(planes[0].shape) // 256)
    samples = np.stack([plane[::step, ::step] for plane in planes])
    if is_jpeg:  # its noise is not a further class
        samples = (samples // 32 + 1) // 2 * 63
    levels = [int(samples.max()) + 1] * len(planes)
    grid = np.ravel_multi_index(tuple(samples), levels)  # one number for each colour, and 0 for black
    inner = grid[1:, 1:]
    flat = (inner == grid[:-1, 1:]) & (inner == grid[1:, :-1])
    colours, counts = np.unique(inner[flat & (inner > 0)], return_counts=True)
    paints = np.unravel_index(colours[counts > MIN_REGION_SHARE * flat.size], levels)
    return [tuple(paint) for paint in np.transpose(paints).tolist()]


def _binary(burn: Mask) -> NDArray[np.uint8]:
    return np.uint8(Tissue.NOT_BURN) - burn  # BURN is one less, and subtracting is far quicker than choosing


def _fit(mask: NDArray[np.uint8], rows: int, columns: int) -> NDArray[np.uint8]:
    """A mask traced on a scaled copy fits its image; one of another shape was cropped or turned."""
    height, width = mask.shape
    if (height, width) == (rows, columns):
        return mask
    if abs(height * columns - width * rows) > max(rows, columns, height, width):
        cause = ", as if the EXIF rotation had been ignored" * ((height > width) != (rows > columns))
        raise UnreadableImage(
            f"it is {width}x{height} but its image is {columns}x{rows}{cause}; "
            "trace it on the whole, upright image"
        )
    return np.array(PIL.Image.fromarray(mask).resize((columns, rows), PIL.Image.Resampling.NEAREST))
