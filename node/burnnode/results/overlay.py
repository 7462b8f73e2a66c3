"""Drawing results onto a picture, for the viewers that show neither SEG nor SR."""

import textwrap
from collections.abc import Sequence
from itertools import cycle
from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from burnnode.api import BURN, WOUND, Image, Mask, Pixels, Segment
from burnnode.burn.depths import ZONES, Depth
from burnnode.dicom.codes import RESEARCH_USE
from burnnode.measure.shapes import as_bytes

Colour = tuple[int, int, int]
Ink = Colour | Depth
"""Of a caption's line. A depth puts a sample of its hatching before the words."""

MIN_SIDE, MAX_SIDE = 640, 1024  # of a picture's longer side; the minimum leaves room for a caption
MAX_CAPTION_LINES = 18
HEAT_OPACITY = 0.45

# Red and brown would vanish against a wound.
WOUND_COLOURS = {BURN: (0, 229, 255), WOUND: (0, 230, 118)}
ZONE_COLOURS = {label: depth.colour for label, depth in ZONES.items()}
# The lines a * column + b * row = constant, as (a, b). They tell zones apart without colour too.
HATCHING = {
    Depth.SUPERFICIAL: (0, 1),
    Depth.SUPERFICIAL_PARTIAL: (1, 1),
    Depth.DEEP_PARTIAL: (1, -1),
    Depth.FULL: (1, 0),
}
HATCH_PITCH = 12  # in widths of a line
OTHER_COLOURS = [(255, 234, 0), (118, 255, 3), (213, 0, 249), (41, 121, 255), (255, 145, 0), (29, 233, 182)]
SCALE_COLOUR = (255, 110, 255)
RIM_COLOUR = (20, 20, 20)
TEXT_COLOUR = (255, 255, 255)
CAUTION_COLOUR = (255, 200, 80)


def colours(segments: Sequence[Segment]) -> dict[str, Colour]:
    others = cycle(OTHER_COLOURS)
    fixed = WOUND_COLOURS | ZONE_COLOURS
    return {segment.label: fixed.get(segment.label) or next(others) for segment in segments}


def fitted(pixels: Pixels, min_side: int = MIN_SIDE, max_side: int = MAX_SIDE, aspect: float = 1.0) -> Pixels:
    """A copy of a size that suits a screen. `aspect` is the width of a pixel of `pixels` over its height."""
    shape = pixels.shape[0], pixels.shape[1] * aspect
    zoom = np.clip(max(shape), min_side, max_side) / max(shape)
    rows, columns = (max(1, round(side * zoom)) for side in shape)
    picture: cv2.typing.MatLike = pixels
    # Averaging is several times quicker by exact halves than by any other factor.
    while picture.shape[0] >= 2 * rows and picture.shape[1] >= 2 * columns:
        picture = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cast(Pixels, cv2.resize(picture, (columns, rows), interpolation=cv2.INTER_LINEAR))


def with_segments(picture: Pixels, segments: Sequence[Segment]) -> Pixels:
    """Outlines only: a tint would change the colours by which a wound is judged."""
    drawn = picture.copy()
    palette = colours(segments)
    brush = np.ones((3, 3), np.uint8)
    for segment in reversed(segments):  # the first lies on top
        mask = resized(segment.mask, picture.shape)
        if segment.label in ZONES:
            marks = zone_marks(mask, ZONES[segment.label], width=2)
            drawn[rim(marks, mask, width=1)] = RIM_COLOUR
        else:  # with a zero border, a region that runs off the picture is closed along its edge
            marks = cv2.dilate(mask, brush) > cv2.erode(mask, brush, borderValue=(0,))
        drawn.reshape(-1, 3)[np.flatnonzero(marks)] = palette[segment.label]
    return drawn


def resized(mask: Mask, shape: Sequence[int]) -> NDArray[Any]:
    """0 and 1 with those rows and columns. A stroke that is thinner than a pixel there is kept."""
    small = cv2.resize(as_bytes(mask), (shape[1], shape[0]), interpolation=cv2.INTER_NEAREST_EXACT)
    if shape[0] < mask.shape[0]:
        zoom = np.divide(small.shape, mask.shape)[::-1]
        contours, _ = cv2.findContours(as_bytes(mask), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        cv2.polylines(small, [((it + 0.5) * zoom).astype(np.int32) for it in contours], True, (1,))
    return small


def rim(marks: Mask, zone: NDArray[Any], width: int) -> Mask:
    """The marks, widened within the zone. Drawn dark, this sets them off from a wound of their colour."""
    return cast(Mask, (cv2.dilate(as_bytes(marks), np.ones((2 * width + 1,) * 2, np.uint8)) & zone) > 0)


def zone_marks(mask: NDArray[Any], depth: Depth, width: int) -> Mask:
    """A band along the inside of its edge, and hatching between which the wound's own colours show."""
    rows, columns = np.ogrid[: mask.shape[0], : mask.shape[1]]
    a, b = HATCHING[depth]
    lines = (a * columns + b * rows) % (HATCH_PITCH * width) < width
    core = cv2.erode(mask, np.ones((3 * width + 1,) * 2, np.uint8), borderValue=(0,))
    return cast(Mask, (mask > 0) & (lines | (core == 0)))


def with_scale(picture: Pixels, image: Image) -> Pixels:
    """Trace the markers or the line that gave the image its scale. `picture` is the image at any size."""
    drawn = picture.copy()
    zoom = np.divide(picture.shape[1::-1], image.pixels.shape[1::-1])
    marks = image.scale.marks if image.scale else ()
    traces = [np.rint((mark + 0.5) * zoom - 0.5).astype(np.int32) for mark in marks]
    cv2.polylines(drawn, traces, True, SCALE_COLOUR, 2, cv2.LINE_AA)
    return drawn


def with_heat(picture: Pixels, heat_map: NDArray[np.floating]) -> Pixels:
    levels = cv2.resize(cv2.convertScaleAbs(heat_map, alpha=255), picture.shape[1::-1])
    heat = cv2.cvtColor(cv2.applyColorMap(levels, cv2.COLORMAP_TURBO), cv2.COLOR_BGR2RGB)
    return cast(Pixels, cv2.addWeighted(picture, 1 - HEAT_OPACITY, heat, HEAT_OPACITY, 0))


def captioned(picture: Pixels, lines: Sequence[tuple[str, Ink]], signature: str) -> Pixels:
    """Add text below the picture, where it hides nothing. The last line is always the caution."""
    rows, columns = picture.shape[:2]
    width = max(columns, MIN_SIDE * 3 // 4)
    size = max(15, width // 48)
    pitch, margin = size * 3 // 2, size // 2
    fit = int((width - 2 * margin) / (0.58 * size))
    wrapped = [(part, colour) for line, colour in lines for part in textwrap.wrap(line, fit)]
    if len(wrapped) > MAX_CAPTION_LINES:
        wrapped[MAX_CAPTION_LINES - 1 :] = [("More in the report.", TEXT_COLOUR)]
    wrapped.append((f"{RESEARCH_USE}. {signature}", CAUTION_COLOUR))

    page = np.zeros((rows + pitch * len(wrapped) + margin, width, 3), np.uint8)
    left = (width - columns) // 2
    page[:rows, left : left + columns] = picture
    font = cv2.FontFace("sans")
    for number, (line, ink) in enumerate(wrapped, 1):
        start, baseline = margin, rows + pitch * number - size // 4
        if isinstance(ink, Depth):
            sample = page[baseline - size + 2 : baseline + 3, start : start + 2 * size]
            sample[zone_marks(np.ones(sample.shape[:2], np.uint8), ink, width=1)] = ink.colour
            start, ink = start + 2 * size + margin, TEXT_COLOUR
        cv2.putText(page, line, (start, baseline), ink, font, size)
    return page
