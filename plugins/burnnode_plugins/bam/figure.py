"""The paper's figure 5 for one photo: the photo, each map, and the mask with its boundary, side by side."""

import cv2
import numpy as np

import burnnode as bn
from burnnode_plugins import edges
from burnnode_plugins.bam.variants import Outline

PANEL_SIDE = 320
MIN_PANEL_SIDE = 128  # room for a title
TITLE_ROWS = 28
BOUNDARY_COLOUR = (0, 255, 255)
OUTSIDE_BRIGHTNESS = 0.35


def side_by_side(pixels: bn.Pixels, outline: Outline) -> bn.Picture:
    scale = PANEL_SIDE / max(pixels.shape[:2])
    rows, columns = (max(MIN_PANEL_SIDE, round(side * scale)) for side in pixels.shape[:2])
    photo = edges.resize(pixels, rows, columns)
    panels = {"Photo": photo}
    for title, values in outline.maps.items():
        levels = cv2.resize(values, (columns, rows))
        levels = np.interp(levels, np.percentile(levels, [0.5, 99.5]), [0, 255]).astype(np.uint8)
        panels[title] = np.asarray(cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO), np.uint8)[..., ::-1]
    panels["Mask"] = _with_boundary(photo, outline.mask)
    return bn.Picture("Boundary attention mapping", np.hstack([_titled(*panel) for panel in panels.items()]))


def _with_boundary(photo: bn.Pixels, mask: bn.Mask) -> bn.Pixels:
    inside = cv2.resize(mask.view(np.uint8), photo.shape[1::-1])
    panel = np.where(inside[..., None], photo, photo * OUTSIDE_BRIGHTNESS).astype(np.uint8)
    boundary, _ = cv2.findContours(inside, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return np.asarray(cv2.drawContours(panel, boundary, -1, BOUNDARY_COLOUR, 1, cv2.LINE_AA))


def _titled(title: str, panel: bn.Pixels) -> bn.Pixels:
    framed = np.pad(panel, ((TITLE_ROWS, 0), (2, 2), (0, 0)))
    cv2.putText(
        framed, title, (6, TITLE_ROWS - 8), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (255,) * 3, 1, cv2.LINE_AA
    )
    return framed
