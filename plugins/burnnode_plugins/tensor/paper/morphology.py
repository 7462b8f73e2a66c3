"""Closing and hole filling, on the grid of blocks."""

import numpy as np
from scipy import ndimage

import burnnode as bn

RADIUS = 2
_DISK = np.hypot(*np.ogrid[-RADIUS : RADIUS + 1, -RADIUS : RADIUS + 1]) <= RADIUS


def close(burn: bn.Mask, *, fill_holes: bool) -> bn.Mask:
    closed = ndimage.binary_erosion(ndimage.binary_dilation(burn, _DISK), _DISK, border_value=1)
    return ndimage.binary_fill_holes(closed) if fill_holes else closed
