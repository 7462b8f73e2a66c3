"""A frame cut down to the scope's field of view."""

from dataclasses import dataclass

import cv2
import numpy as np

import burnnode as bn
from burnnode_plugins import edges

SIDE = 512  # of the cropped field


@dataclass(frozen=True, eq=False)
class Field:
    """`pixels` mean nothing where `inside` is false."""

    pixels: bn.Pixels
    inside: bn.Mask


def crop(frame: bn.Pixels) -> Field:
    """The longer side of the field comes out as `SIDE`."""
    outline = bn.field_of_view(frame).view(np.uint8)
    left, top, width, height = cv2.boundingRect(outline)
    down, across = len(frame) / len(outline), frame.shape[1] / outline.shape[1]
    window = frame[
        int(top * down) : int(np.ceil((top + height) * down)),
        int(left * across) : int(np.ceil((left + width) * across)),
    ]
    size = [max(1, round(SIDE * side / max(width, height))) for side in (width, height)]
    inside = cv2.resize(outline[top : top + height, left : left + width] * 255, size) > 127
    return Field(edges.resize(window, size[1], size[0]) * inside[..., None], inside)


def without_lettering(field: Field) -> Field:
    return Field(bn.without_lettering(field.pixels, field.inside), field.inside)
