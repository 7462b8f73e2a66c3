"""sRGB to CIELab under D65."""

import cv2
import numpy as np
from numpy.typing import NDArray

import burnnode as bn

Plane = NDArray[np.float32]


def to_cielab(pixels: bn.Pixels) -> list[Plane]:
    """L*, a* and b*, to the nearest level or so. OpenCV converts 8 bits several times faster than floats."""
    lightness, a, b = cv2.split(cv2.cvtColor(pixels, cv2.COLOR_RGB2Lab))
    planes = lightness * np.float32(100 / 255), a - np.float32(128), b - np.float32(128)
    return [np.asarray(it, np.float32) for it in planes]
