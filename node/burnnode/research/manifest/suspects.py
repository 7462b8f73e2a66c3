"""Masks that can be read, but probably do not say what their tracer meant. Each may also be right."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
from numpy.typing import NDArray
from PIL.ExifTags import Base

from burnnode.api import Mask, Pixels, Tissue

ALL_PAINTED = (
    "all of it is painted, as when a tool exports the canvas and not the tracing. "
    "That is right only for a close-up that is all burn"
)
INVERTED = "it seems inverted, since the paint surrounds what is left out; paint the burn white on black"
NUMBERED = (
    "its 1 is read as skin and its 2 as burn, but they look like two numbered burns, or are swapped; "
    "paint every burn in one colour, or use 1 for healthy skin only"
)
ONLY_FIRST = "its only region is 1, which is read as skin, but other masks here seem to number their burns"
TURNED = (
    "it fits the photo better when turned, so it was probably traced without the photo's EXIF rotation; "
    "turn it upright"
)
OVERLAPPING = "its files overlap, as two tracings of one burn or a mask of skin would; all count as burn"
SHADED = "it has many shades, as a photo or a probability map has, and its brighter half is read as burn"

MAX_PAINTED_RIM = 0.6  # unless the paint is on the redder part, as in a close-up
ALL_RIM = 0.95
MIN_SKIN_AROUND = 0.5  # of what borders a burn, unless the burn is the redder
ANY_SKIN_AROUND = 0.05
MIN_REDDER = 2  # in CIELAB's a*
MIN_GAIN = 1.2  # in the contrast across the outline
BAND = np.ones((9, 9), np.uint8)  # along an outline, in a picture of about 256 pixels

# What shows a photo upright, by its EXIF orientation.
TURNS: dict[int, Callable[[Mask], Mask]] = {
    2: np.fliplr,
    3: lambda it: np.rot90(it, 2),
    4: np.flipud,
    5: np.transpose,
    6: lambda it: np.rot90(it, -1),
    7: lambda it: np.rot90(it, 2).T,
    8: np.rot90,
}


def likely_mistake(photo: Pixels, tissues: NDArray[np.uint8], source: Path) -> str | None:
    """`photo` is a small copy of the upright picture in `source`, and `tissues` are on its grid."""
    burn, skin = tissues == Tissue.BURN, tissues == Tissue.SKIN
    if not burn.any():
        return None
    if burn.all():
        return ALL_PAINTED
    colours = cv2.cvtColor(photo * np.float32(1 / 255), cv2.COLOR_RGB2LAB)
    if (tissues == Tissue.NOT_BURN).any() and _is_inverted(colours, burn):
        return INVERTED
    if (turn := TURNS.get(_orientation(source))) and _fits_better(colours, turn(burn), burn):
        return TURNED
    return NUMBERED if skin.any() and _is_numbered(colours, burn, skin) else None


def _is_inverted(colours: NDArray, burn: Mask) -> bool:
    rim = np.concatenate([burn[0], burn[-1], burn[:, 0], burn[:, -1]]).mean()
    return bool(rim > (MAX_PAINTED_RIM if _redness(colours, burn) < _redness(colours, ~burn) else ALL_RIM))


def _fits_better(colours: NDArray, turned: Mask, burn: Mask) -> bool:
    return turned.shape == burn.shape and _contrast(colours, turned) > MIN_GAIN * _contrast(colours, burn) + 1


def _is_numbered(colours: NDArray, burn: Mask, skin: Mask) -> bool:
    """Skin lies around a burn. A second burn lies apart or to one side, and looks like the first."""
    skin_around = skin[_around(burn)].mean()
    is_alike = _redness(colours, skin) > _redness(colours, burn) - MIN_REDDER
    return bool(skin_around < (MIN_SKIN_AROUND if is_alike else ANY_SKIN_AROUND))


def _redness(colours: NDArray, region: Mask) -> float:
    return float(np.median(colours[region, 1])) if region.any() else -np.inf


def _contrast(colours: NDArray, region: Mask) -> float:
    """Between the two sides of its outline, in CIELAB."""
    return float(
        np.linalg.norm(colours[_around(region)].mean(axis=0) - colours[_around(~region)].mean(axis=0))
    )


def _around(region: Mask) -> Mask:
    return (cv2.dilate(region.astype(np.uint8), BAND) > 0) & ~region


def _orientation(source: Path) -> int:
    with suppress(Exception), PIL.Image.open(source) as picture:  # DICOM and broken EXIF are not turned
        return int(picture.getexif()[Base.Orientation])
    return 1
