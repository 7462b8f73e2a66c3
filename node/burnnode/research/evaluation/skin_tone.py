"""Skin tone as the individual typology angle. From a photo it is only an estimate, which lighting shifts."""

import math

import cv2
import numpy as np

from burnnode.api import Mask, Pixels

# Each tone lies above its angle, in degrees (Del Bino and Bernerd's groups).
TONES = {"very light": 55, "light": 41, "intermediate": 28, "tan": 10, "brown": -30, "dark": -math.inf}
UNKNOWN = "unknown"
MIN_SKIN_SHARE = 0.01
SAMPLED = 1 << 16  # pixels


def typology_angle(pixels: Pixels, skin: Mask) -> float | None:
    """From the median colour, which hair and highlights barely move. None if too little skin shows."""
    if (area := int(np.count_nonzero(skin))) < MIN_SKIN_SHARE * skin.size:
        return None
    step = max(1, math.isqrt(area // SAMPLED))
    sample = pixels[::step, ::step][skin[::step, ::step]][None].astype(np.float32) / 255
    lightness, _, yellowness = np.median(cv2.cvtColor(sample, cv2.COLOR_RGB2Lab)[0], axis=0)
    return math.degrees(math.atan2(lightness - 50, yellowness))


def tone_of(angle: float | None) -> str:
    return UNKNOWN if angle is None else next(tone for tone, lowest in TONES.items() if angle > lowest)
