"""Drawing results onto a picture, for the viewers that show neither SEG nor SR."""

import textwrap
from collections.abc import Sequence
from itertools import cycle
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from burnnode.api import BURN, WOUND, Image, Pixels, Segment
from burnnode.dicom.codes import RESEARCH_USE
from burnnode.measure.shapes import as_bytes

Colour = tuple[int, int, int]

MIN_SIDE, MAX_SIDE = 640, 1024  # of a picture's longer side; the minimum leaves room for a caption
MAX_CAPTION_LINES = 18
HEAT_OPACITY = 0.45

# Red and brown would vanish against a wound.
WOUND_COLOURS = {BURN: (0, 229, 255), WOUND: (0, 230, 118)}
OTHER_COLOURS = [(255, 234, 0), (118, 255, 3), (213, 0, 249), (41, 121, 255), (255, 145, 0), (29, 233, 182)]
SCALE_COLOUR = (255, 110, 255)
TEXT_COLOUR = (255, 255, 255)
CAUTION_COLOUR = (255, 200, 80)


def colours(segments: Sequence[Segment]) -> dict[str, Colour]:
    others = cycle(OTHER_COLOURS)
    return {segment.label: WOUND_COLOURS.get(segment.label) or next(others) for segment in segments}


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
    rows, columns = picture.shape[:2]
    palette = colours(segments)
    brush = np.ones((3, 3), np.uint8)
    for segment in reversed(segments):  # the first lies on top
        mask = cv2.resize(as_bytes(segment.mask), (columns, rows), interpolation=cv2.INTER_NEAREST_EXACT)
        # With a zero border, a region that runs off the picture is closed along its edge.
        edge = cv2.dilate(mask, brush) - cv2.erode(mask, brush, borderValue=(0,))
        drawn.reshape(-1, 3)[np.flatnonzero(edge.astype(np.bool_))] = palette[segment.label]
    return drawn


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


def captioned(picture: Pixels, lines: Sequence[tuple[str, Colour]], signature: str) -> Pixels:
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
    for number, (line, colour) in enumerate(wrapped, 1):
        cv2.putText(page, line, (margin, rows + pitch * number - size // 4), colour, font, size)
    return page
