"""Replaying a reviewer's steps on full-size masks."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from burnnode.api import Mask, Tissue
from burnnode.imaging.photo import open_picture
from burnnode.results.edits import Edits, Move, Stroke

SUBPIXEL_BITS = 4


def replay(
    edits: Edits, masks: Mapping[str, Mask], wound: str, regions: NDArray[np.uint8] | None
) -> dict[str, Mask]:
    """The masks after the steps. Moves need `regions`, and change the mask that is labelled `wound`."""
    painted = {label: mask.astype(np.uint8) for label, mask in masks.items()}
    for step in edits.steps:
        if isinstance(step, Move):
            painted[wound][regions == step.region] = step.tissue == Tissue.BURN
        else:
            _paint(painted[step.label], step)
    return {label: mask.view(np.bool_) for label, mask in painted.items()}


def tissue_map(burn: Mask, regions: NDArray[np.uint8], tissues: Sequence[int]) -> NDArray[Any]:
    """Background, skin or burn for each pixel. What was erased from a burn cluster is skin."""
    outside = np.minimum(tissues, Tissue.SKIN).astype(np.uint8)
    return np.where(burn, np.uint8(Tissue.BURN), outside[regions])


def read_regions(path: Path) -> NDArray[np.uint8]:
    return np.asarray(open_picture(path))


def on_grid(regions: NDArray[np.uint8], shape: Sequence[int]) -> NDArray[Any]:
    return cv2.resize(regions, (shape[1], shape[0]), interpolation=cv2.INTER_NEAREST_EXACT)


def _paint(mask: NDArray[np.uint8], stroke: Stroke) -> None:
    # OpenCV counts from a pixel's centre, and draws nothing for a path of one point.
    centres = np.array([stroke.points[0], *stroke.points]) - 0.5
    path = np.round(centres * 2**SUBPIXEL_BITS).astype(np.int32)
    width = max(1, round(2 * stroke.radius - 1))  # it adds a pixel to the width
    cv2.polylines(mask, [path], False, (int(stroke.tool == "brush"),), width, shift=SUBPIXEL_BITS)
