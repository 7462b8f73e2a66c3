"""The size of a pixel, always as (down, across): what a header states, and what a scale gives."""

import math

import numpy as np
from pydicom import Dataset

from burnnode.api import Mask
from burnnode.dicom.attributes import text

Spacing = tuple[float, float]

_STATEMENTS = ("PixelSpacing", "ImagerPixelSpacing", "NominalScannedPixelSpacing", "PixelAspectRatio")


def down_and_across(header: Dataset, keyword: str) -> Spacing | None:
    try:
        down, across = map(float, text(header, keyword).split("\\"))
    except ValueError:
        return None
    return (down, across) if 0 < down < math.inf and 0 < across < math.inf else None


def is_calibrated(header: Dataset) -> bool:
    """Converters fill PixelSpacing from a print resolution or with 1\\1, so alone it means nothing."""
    return text(header, "PixelSpacingCalibrationType") in ("GEOMETRY", "FIDUCIAL")


def nominal_spacing(header: Dataset) -> Spacing:
    """What viewers lay the photo out by. It gives a pixel's shape, and is no scale."""
    return next(filter(None, (down_and_across(header, keyword) for keyword in _STATEMENTS)), (1.0, 1.0))


def mean_spacing(mask: Mask, square_cm: float, nominal: Spacing) -> Spacing:
    """In mm: pixels of the shape of `nominal`, at the size at which those of `mask` add up to `square_cm`."""
    down, across = nominal
    step = math.sqrt(100 * square_cm / np.count_nonzero(mask) * down / across)
    return step, step * across / down
