"""The Gaussian low-pass filter whose cut-off encloses 99% of a plane's zero-padded power spectrum.

A radius counts samples of the padded spectrum, so it means the same in a shrunken copy of the plane.
Most photos need few frequencies, so the work is done on the smallest copy that holds them.
"""

import math

import cv2
import numpy as np
from scipy import fft

from burnnode_plugins.tensor.cielab import Plane

POWER_KEPT = 0.99
ROUNDING_POWER = 1 / 12  # what whole-numbered CIELab adds, spread over all frequencies
SHRINK = 5
SMALLEST_COPY = 100
COPIES = {10: 0.6, 3: 0.9, 2: 0.9}  # shrink factor: the share of its frequencies free of aliasing
MAX_PADDING = 128  # samples; more adds time, and hardly moves the cut-off


def low_pass(plane: Plane) -> Plane:
    """The sides of the plane must be multiples of 5."""
    radius = cut_off(plane)
    sigmas = [side / (math.pi * radius) for side in plane.shape]  # the same Gaussian, in space
    if min(sigmas) < SHRINK:
        return _blur(plane, *sigmas)
    # Shrinking and enlarging blur too, by a variance of about a quarter of a coarse pixel.
    small = _blur(_shrink(plane, SHRINK), *(math.sqrt((sigma / SHRINK) ** 2 - 0.25) for sigma in sigmas))
    return np.asarray(cv2.resize(small, plane.shape[::-1], interpolation=cv2.INTER_LINEAR), np.float32)


def cut_off(plane: Plane) -> int:
    wanted = POWER_KEPT * (cv2.norm(plane, cv2.NORM_L2SQR) / plane.size - ROUNDING_POWER)
    for factor, trusted in COPIES.items():
        reach = min(plane.shape) // factor
        if reach >= SMALLEST_COPY and (radius := _radius_enclosing(wanted, plane, factor)) < trusted * reach:
            return radius
    return _radius_enclosing(wanted, plane, 1)


def _radius_enclosing(power: float, plane: Plane, factor: int) -> int:
    small = _shrink(plane, factor)
    padded = [fft.next_fast_len(side + min(side, MAX_PADDING), real=True) for side in small.shape]
    down, across = (
        fft.fftfreq(padded[0]).astype(np.float32)[:, None],
        fft.rfftfreq(padded[1]).astype(np.float32),
    )
    spectrum = np.abs(fft.rfft2(small, padded)) ** 2
    for frequencies in (down, across):
        spectrum *= (np.sinc(frequencies / factor) / np.sinc(frequencies)) ** 2  # what averaging took away
    spectrum[:, 1 : (padded[1] + 1) // 2] *= 2  # the half that a real transform leaves out
    rows, columns = small.shape
    radii = np.ceil(np.sqrt((2 * rows * down) ** 2 + (2 * columns * across) ** 2)).astype(np.intp)
    enclosed = np.bincount(radii.ravel(), spectrum.ravel()).cumsum() / (math.prod(padded) * small.size)
    return max(1, int(np.searchsorted(enclosed, power)))


def _shrink(plane: Plane, factor: int) -> Plane:
    small = cv2.resize(plane, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
    return np.asarray(small, np.float32)


def _blur(plane: Plane, down: float, across: float) -> Plane:
    blurred = cv2.GaussianBlur(plane, (0, 0), sigmaX=across, sigmaY=down, borderType=cv2.BORDER_CONSTANT)
    return np.asarray(blurred, np.float32)
