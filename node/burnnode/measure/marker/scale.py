"""From the markers in a photo to one scale, or to the reason why there is none."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from burnnode.api import Image, Pixels, Scale
from burnnode.measure.marker import tags
from burnnode.measure.marker.fit import Floats, fit, side_pixels
from burnnode.measure.shapes import SIGMAS, TOLERANCE, area_error

MIN_SIDE_PIXELS = 40
MAX_TILT_DEGREES = 40
MAX_MARKERS = 16  # the largest are used; a whole sheet has fewer


class NoScale(Exception):
    """There is a marker, but it cannot be trusted. The message is the reason."""


def scaled(image: Image) -> tuple[Image, str | None]:
    """The photo with its markers' scale, unless it has a scale already; and why they gave none, if so."""
    if image.scale or image.kind != "photo":
        return image, None
    try:
        return replace(image, scale=find_scale(image.pixels)), None
    except NoScale as reason:
        return image, str(reason)


def find_scale(pixels: Pixels) -> Scale | None:
    """None if the photo has no marker. Raises `NoScale`."""
    found = sorted(tags.search(pixels), key=lambda tag: -side_pixels(tag[1]).min())[:MAX_MARKERS]
    if not found:
        return None
    scales = [
        fit(pixels, side, corners) for side, corners in found if side_pixels(corners).min() >= MIN_SIDE_PIXELS
    ]
    if not scales:
        raise NoScale(
            f"the marker is too small, at {side_pixels(found[0][1]).min():.0f} pixels across where "
            f"{MIN_SIDE_PIXELS} are the least; come closer or use a larger one"
        )
    centre = np.array([pixels.shape[1] / 2, pixels.shape[0] / 2, 1])
    if any(_disagree(one, other, centre) for one, other in combinations(scales, 2)):
        raise NoScale("the markers disagree; they must be printed at true size and lie in one plane")
    scale = _weighted_mean(scales) if len(scales) > 1 else scales[0]
    if not area_error(scale, _middle(scale)) * SIGMAS <= TOLERANCE:
        raise NoScale("the marker is too blurred, bent or covered to measure by")
    if (tilt := _tilt(scale, centre)) > MAX_TILT_DEGREES:
        raise NoScale(
            f"the marker is too oblique, at {tilt:.0f}°; face it squarely, within {MAX_TILT_DEGREES}°"
        )
    return scale


def _disagree(one: Scale, other: Scale, centre: Floats) -> bool:
    """Whether they give different areas, at either marker or mid-photo, beyond what their errors explain."""
    for point in (_middle(one), _middle(other), centre):
        ratio = (one.to_mm[2] @ point / (other.to_mm[2] @ point)) ** 3
        error = math.hypot(area_error(one, point), area_error(other, point))
        if ratio <= 0 or abs(math.log(ratio)) > math.hypot(TOLERANCE, SIGMAS * error):
            return True
    return False


def _weighted_mean(scales: Sequence[Scale]) -> Scale:
    """Area depends on a homography's last row alone, so those rows are averaged, each by its precision."""
    rows = np.array([scale.to_mm[2] for scale in scales])
    precisions = np.linalg.inv(np.array([scale.covariance for scale in scales]))
    covariance = np.linalg.inv(precisions.sum(axis=0))
    row = covariance @ np.einsum("nij,nj->i", precisions, rows)
    # Markers that differ by more than their errors leave the mean that much less sure.
    scatter = np.einsum("ni,nij,nj", rows - row, precisions, rows - row) / (3 * len(scales) - 3)
    to_mm = np.vstack([scales[0].to_mm[:2], row])
    to_mm[:2] /= math.sqrt(np.linalg.det(to_mm))
    source = f"{scales[0].source} and {len(scales) - 1} more"
    return Scale(to_mm, source, [scale.marks[0] for scale in scales], covariance * max(1, scatter))


def _middle(scale: Scale) -> Floats:
    return np.append(scale.marks[0].mean(axis=0), 1)


def _tilt(scale: Scale, centre: Floats) -> float:
    """In degrees. On the camera's axis, a plane is foreshortened by its tilt's cosine, whatever the lens."""
    x, y, w = scale.to_mm @ centre
    jacobian = scale.to_mm[:2, :2] * w - np.outer((x, y), scale.to_mm[2, :2])
    longer, shorter = np.linalg.svd(jacobian, compute_uv=False)
    return math.degrees(math.acos(shorter / longer))
