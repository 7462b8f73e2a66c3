"""Whether a frame shows enough to be judged. Darkness alone is no fault, because soot is dark."""

import cv2
import numpy as np

import burnnode as bn
from burnnode_plugins.inhalation.field import Field

LIT = 32  # the brightest channel's level
MIN_LIT_SHARE = 0.03
GLARE = 205  # grey level
MAX_GLARE_SHARE = 0.6
MIN_SHARPNESS = 0.11  # with no detail at all it is (FINE / COARSE) ** 2
FINE, COARSE = 2, 8  # distances in pixels of the cropped field
MIN_ISOTROPY = 0.4  # of detail along one direction to that across it
STREAK_PENALTY = 0.86  # the factor for streaks, which is mild because folds and the edge of soot look alike
MARGIN = 49  # keeps the edge of the field out of reach
DIRECTIONS = [(0, 1), (1, 0), (1, 1), (1, -1)]  # in pairs at right angles


def require_usable(field: Field) -> float:
    """The field's sharpness, from 0 to 1. Raises `bn.CannotAnalyze` if it is dark, washed out or blurred."""
    grey = cv2.cvtColor(field.pixels, cv2.COLOR_RGB2GRAY)
    lit = np.maximum.reduce(cv2.split(field.pixels)) > LIT
    if lit[field.inside].mean() < MIN_LIT_SHARE:
        raise bn.CannotAnalyze("the frame is dark: almost nothing in it is lit")
    if (grey[field.inside] > GLARE).mean() > MAX_GLARE_SHARE:
        raise bn.CannotAnalyze("the frame is washed out")
    if (sharpness := _sharpness(grey, field.inside)) < MIN_SHARPNESS:
        raise bn.CannotAnalyze("the frame is blurred")
    return sharpness


def _sharpness(grey: np.ndarray, inside: bn.Mask) -> float:
    """The ratio of fine to coarse second differences, which is independent of brightness and contrast.

    It is the lower of full and half size, because noise looks like detail at full size. Motion blurs along
    one direction only, so the weakest direction is used, and streaks are penalized.
    """
    core = cv2.erode(inside.view(np.uint8), np.ones((MARGIN, MARGIN), np.uint8), borderValue=(0,))
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 1.5)
    halved = cv2.GaussianBlur(smooth, (0, 0), 3)[::2, ::2]
    ratio = min(
        (_curvatures(picture, FINE, where) / (_curvatures(picture, COARSE, where) + 1)).min()
        for picture, where in [(smooth, core), (halved, core[::2, ::2])]
    )
    pairs = np.sort(_curvatures(smooth, FINE, core).reshape(2, 2)) + 1
    isotropy = (pairs[:, 0] / pairs[:, 1]).min()
    return min(1.0, ratio) * (STREAK_PENALTY if isotropy < MIN_ISOTROPY else 1)


def _curvatures(picture: np.ndarray, reach: int, where: np.ndarray) -> np.ndarray:
    steps = reach * np.array(DIRECTIONS)
    bends = (np.roll(picture, step, (0, 1)) + np.roll(picture, -step, (0, 1)) - 2 * picture for step in steps)
    return np.array([cv2.norm(bend, cv2.NORM_L2, where) for bend in bends])
