"""N-CLAHE (section 2.1.2): to grey, normalize, equalize in tiles, and restore the colour."""

import cv2
import numpy as np

import burnnode as bn
from burnnode_plugins.inhalation.field import Field

TILES = (8, 8)
CLIP_LIMIT = 3.55  # the paper's 0.01, which is MATLAB's measure, in OpenCV's: 1 + 0.01 * 255


def enhance(field: Field) -> Field:
    """Only the field's own pixels set the contrast."""
    grey, *chroma = cv2.split(cv2.cvtColor(filled(field), cv2.COLOR_RGB2YCrCb))
    normalized = cv2.normalize(grey, grey, 0, 255, cv2.NORM_MINMAX)  # equation 1
    equalized = cv2.createCLAHE(CLIP_LIMIT, TILES).apply(normalized)
    coloured = cv2.cvtColor(cv2.merge([equalized, *chroma]), cv2.COLOR_YCrCb2RGB)
    return Field(np.asarray(coloured * field.inside[..., None], np.uint8), field.inside)


def filled(field: Field) -> bn.Pixels:
    """With the field's mean colour around it, because black corners would look like soot."""
    mean = np.array(cv2.mean(field.pixels, field.inside.view(np.uint8))[:3], np.uint8)
    return np.where(field.inside[..., None], field.pixels, mean)
