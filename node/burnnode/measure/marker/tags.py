"""The three tags that count, and a quick search for them."""

import cv2
import numpy as np
from numpy.typing import NDArray

from burnnode.api import Pixels

SIDES_MM = (20, 30, 50)
CELLS = 8  # along the black square's side
MIN_SEARCH_SIDE, MAX_SEARCH_SIDE = 1024, 1600  # the copy searched is a third of the size, within these
MIN_SEARCH_PIXELS = 14  # a smaller square cannot be read

_FAMILY = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_APRILTAG_36H11)


def pattern(side_mm: int) -> NDArray[np.bool_]:
    """Which cells are white, with one cell of white margin all round."""
    return np.pad(np.asarray(_FAMILY.generateImageMarker(side_mm, CELLS)) > 0, 1, constant_values=True)


def search(pixels: Pixels) -> list[tuple[int, NDArray[np.float64]]]:
    """Each tag's side in millimetres and its rough corners, clockwise from its own top left."""
    side = max(pixels.shape[:2])
    zoom = min(1.0, np.clip(side / 3, MIN_SEARCH_SIDE, MAX_SEARCH_SIDE) / side)
    if min(pixels.shape[:2]) * zoom < MIN_SEARCH_PIXELS:
        return []
    # Sampling, unlike averaging, reads few of a large photo's pixels, and a tag has no fine detail to alias.
    small = cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_LINEAR)
    corners, indexes, _ = _detector(max(small.shape)).detectMarkers(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY))
    return [
        (SIDES_MM[int(index)], (quad.reshape(4, 2).astype(np.float64) + 0.5) / zoom - 0.5)
        for quad, index in zip(corners, np.ravel(indexes) if corners else (), strict=True)
    ]


def _detector(side: int) -> cv2.aruco.ArucoDetector:
    settings = cv2.aruco.DetectorParameters()
    # One pass that keeps only strong edges: tracing the texture of skin would take most of the time.
    settings.adaptiveThreshWinSizeMin = settings.adaptiveThreshWinSizeMax = 11
    settings.adaptiveThreshConstant = 14
    settings.minMarkerPerimeterRate = 4 * MIN_SEARCH_PIXELS / side
    settings.minMarkerDistanceRate = 0.05  # or the edge of the paper swallows the square within it
    settings.polygonalApproxAccuracyRate = 0.05
    ours = cv2.aruco.Dictionary(_FAMILY.bytesList[list(SIDES_MM)], CELLS - 2, _FAMILY.maxCorrectionBits)
    return cv2.aruco.ArucoDetector(ours, settings)
