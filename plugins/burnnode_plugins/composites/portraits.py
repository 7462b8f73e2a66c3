"""Telling skin and wall apart in a centred portrait, by colour alone."""

import cv2
import numpy as np
from scipy import ndimage

import burnnode as bn
from burnnode_plugins.composites.framing import Traced

WALL_CHROMA = 7  # in CIELAB
WALL_LIGHTNESS = 60


def traced(pixels: bn.Pixels) -> Traced:
    """Skin; the wall and white clothes as background; and the rest, such as hair and eyes, as neither."""
    lab = cv2.cvtColor(cv2.blur(pixels, (3, 3)).astype(np.float32) / 255, cv2.COLOR_RGB2Lab)
    rows, columns = pixels.shape[:2]
    pale = (np.hypot(lab[..., 1], lab[..., 2]) < WALL_CHROMA) & (lab[..., 0] > WALL_LIGHTNESS)
    person = ndimage.binary_fill_holes(~pale)
    middle = lab[2 * rows // 5 : 1 + 3 * rows // 5, 2 * columns // 5 : 1 + 3 * columns // 5]
    distance = np.linalg.norm((lab - np.median(middle, axis=(0, 1))) / (26, 9, 13), axis=2)
    skin = cv2.medianBlur((person & (distance < 1)).view(np.uint8), 7) > 0
    tissues = np.select([skin, person], [bn.Tissue.SKIN, bn.Tissue.NOT_BURN], bn.Tissue.BACKGROUND)
    return Traced(pixels, tissues.astype(np.uint8))
