"""What a network sees of a frame: the enhanced field, resized, and in training also rotated and scaled."""

import cv2
import numpy as np

from burnnode_plugins import edges
from burnnode_plugins.inhalation import nclahe
from burnnode_plugins.inhalation.field import Field
from burnnode_plugins.neural.augment import Augmentation

# Section 2.2.2. The airways are not symmetrical, so nothing is reflected; and colour is evidence.
ROTATION_AND_SCALING = Augmentation(
    zoom=(0.9, 1.2), stretch=0.2, degrees=45, quarter_turns=True, reflect=False, cast=0, tone=0, optics=0
)


def resized(field: Field, side: int) -> Field:
    inside = cv2.resize(field.inside.view(np.uint8), (side, side), interpolation=cv2.INTER_NEAREST_EXACT)
    return Field(edges.resize(nclahe.filled(field), side, side), inside > 0)


def augmented(field: Field, side: int, rng: np.random.Generator) -> Field:
    pixels, inside = ROTATION_AND_SCALING.with_mask(
        nclahe.filled(field), field.inside.view(np.uint8), (side, side), rng
    )
    return Field(pixels, cv2.erode(inside, np.ones((3, 3), np.uint8)) > 0)
