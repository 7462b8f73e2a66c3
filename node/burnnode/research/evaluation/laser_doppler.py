"""Laser Doppler scans as masks of healing potential on the photo's grid (the BAM paper, section 2.4.2)."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ImageColor
from scipy.cluster.vq import vq
from scipy.ndimage import binary_fill_holes

from burnnode.api import Mask, Pixels, Tissue
from burnnode.imaging.photo import read_photo
from burnnode.research.evaluation.registration import MIN_COVER, best_transforms, scaling
from burnnode.research.metrics import Floats

# Days to heal, from the highest blood flow to the lowest. In a map of classes they are 1 to 3.
PALETTE = {"under-14": "red,hotpink", "14-21": "yellow,lime", "over-21": "deepskyblue,blue,navy"}
ALL_POTENTIALS = "all"
NO_READING, LOW_FLOW = 0, 3
LANDMARK_COLUMNS = ("ldi_points", "photo_points")
NUMBER = r"-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?"

WORKING_SIDE = 256
MIN_BACKGROUND = 0.05  # a scan with less of it shows no outline of the body
MAX_DICE_LOSS = 0.1
MIN_RUNNER_UP_RATIO = 3  # the next best transform must fit this many times worse
DICE_LOSS_FLOOR = 0.01  # even the true transform has this much
MAX_LANDMARK_ERROR = 0.02  # of the photo's diagonal

Classes = NDArray[np.uint8]
Landmarks = tuple[Floats, Floats]


class PoorAlignment(Exception):
    """The scan cannot be laid on the photo with confidence, so it is not scored."""


class Palette:
    """Which colours mean each healing potential. Raises `ValueError` for a wrong name or colour."""

    def __init__(self, changes: Mapping[str, str]) -> None:
        if unknown := changes.keys() - PALETTE.keys():
            raise ValueError(f"the palette has no {unknown.pop()!r}; its entries are {', '.join(PALETTE)}")
        self._colours = [
            (potential, ImageColor.getrgb(name)[:3])
            for potential, names in enumerate({**PALETTE, **changes}.values(), 1)
            for name in re.split(r"[\s,;]+", names.strip())
        ]

    def classify(self, scan: Pixels) -> Classes:
        """Each pixel takes the nearest colour's potential, or `NO_READING` if it is nearer to a grey."""
        colours = scan.reshape(-1, 3).astype(np.float32)
        potentials, swatches = zip(*self._colours, strict=True)
        nearest, distance = vq(colours, np.array(swatches, np.float32))
        from_grey = np.sqrt(3 * colours.var(axis=1))
        classes = np.where(distance <= from_grey, np.array(potentials)[nearest], NO_READING)
        return classes.astype(np.uint8).reshape(scan.shape[:2])


@dataclass(frozen=True, eq=False)
class AlignedScan:
    """`matrix` leads from the scan's pixels to those of a photo of that `shape`."""

    path: Path
    palette: Palette
    matrix: Floats
    shape: tuple[int, ...]

    def potentials(self, outline: Mask) -> dict[str, Mask]:
        """Within the manual outline only, as healthy skin reads as low flow too. It may have been resized."""
        matrix = scaling(self.shape, outline.shape) @ self.matrix
        warped = _warp(self.palette.classify(read_photo(self.path)), matrix, outline.shape) * outline
        return {name: warped == value for value, name in enumerate(PALETTE, 1)} | {ALL_POTENTIALS: warped > 0}


def read_landmarks(columns: Mapping[str, str]) -> Landmarks | None:
    """The same points in the scan and in the photo. Raises `ValueError`."""
    scan, photo = (re.findall(NUMBER, columns.get(name, "")) for name in LANDMARK_COLUMNS)
    if not scan and not photo:
        return None
    if len(scan) != len(photo) or len(scan) % 2 or len(scan) < 6:
        raise ValueError(
            f"{' and '.join(LANDMARK_COLUMNS)} hold {len(scan)} and {len(photo)} numbers; "
            "give the same three or more points in each, as x y; x y; x y"
        )
    return np.array(scan, float).reshape(-1, 2), np.array(photo, float).reshape(-1, 2)


def align(
    path: Path, palette: Palette, tissues: NDArray[np.uint8], landmarks: Landmarks | None
) -> AlignedScan:
    """No analyzer's result plays a part. Raises `PoorAlignment` or `UnreadableImage`."""
    scan, outline = palette.classify(read_photo(path)), tissues == Tissue.BURN
    if not scan.any():
        raise PoorAlignment("none of its colours is in the palette; set --palette")
    if not outline.any():
        raise PoorAlignment("the mask outlines no burn")
    matrix = _by_landmarks(*landmarks, outline.shape) if landmarks else _by_content(scan, tissues)
    if (cover := _warp(scan, matrix, outline.shape)[outline].astype(bool).mean()) < MIN_COVER:
        raise PoorAlignment(f"it has readings for only {cover:.0%} of the outlined burn")
    return AlignedScan(path, palette, matrix, outline.shape)


def _by_landmarks(in_scan: Floats, in_photo: Floats, shape: tuple[int, ...]) -> Floats:
    """Three points fit any affine map, so they get a similarity transform, whose error can be checked."""
    if len(in_scan) > 3:
        affine = np.linalg.lstsq(np.insert(in_scan, 2, 1, axis=1), in_photo)[0].T
    else:
        (factor, shift), *_ = np.linalg.lstsq(np.vander(in_scan @ [1, 1j], 2), in_photo @ [1, 1j])
        affine = np.array([[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag]])
    error = np.linalg.norm(in_scan @ affine[:, :2].T + affine[:, 2] - in_photo, axis=1).max()
    if error > MAX_LANDMARK_ERROR * math.hypot(*shape):
        raise PoorAlignment(
            f"its landmarks disagree by {error:.0f} pixels; check their order, and x before y"
        )
    return np.vstack([affine, [0, 0, 1]])


def _by_content(scan: Classes, tissues: NDArray[np.uint8]) -> Floats:
    """Raised flow, with the deep parts that it surrounds, should lie on the burn; readings, on the body."""
    flow, small = cv2.medianBlur(_shrunk(scan), 3), _shrunk(tissues)
    moving = [binary_fill_holes((flow != NO_READING) & (flow != LOW_FLOW))]
    fixed = [small == Tissue.BURN]
    if (small == Tissue.BACKGROUND).any() and (flow == NO_READING).mean() > MIN_BACKGROUND:
        moving.append(flow != NO_READING)
        fixed.append(small != Tissue.BACKGROUND)
    transforms = best_transforms(np.dstack(moving), np.dstack(fixed)) if fixed[0].any() else []
    advice = f"give landmarks in the columns {' and '.join(LANDMARK_COLUMNS)}"
    if not transforms or transforms[0].dice_loss > MAX_DICE_LOSS:
        raise PoorAlignment(f"its raised blood flow does not match the outlined burn; {advice}")
    best, *others = transforms
    if others and others[0].dice_loss < MIN_RUNNER_UP_RATIO * max(best.dice_loss, DICE_LOSS_FLOOR):
        raise PoorAlignment(f"no one position fits the photo clearly best; {advice}")
    return np.asarray(scaling(small.shape, tissues.shape) @ best.matrix @ scaling(scan.shape, flow.shape))


def _shrunk(values: NDArray[np.uint8]) -> NDArray[np.uint8]:
    size = [math.ceil(side * min(1, WORKING_SIDE / max(values.shape))) for side in values.shape[::-1]]
    return np.asarray(cv2.resize(values, size, interpolation=cv2.INTER_NEAREST_EXACT), np.uint8)


def _warp(scan: Classes, matrix: Floats, shape: tuple[int, ...]) -> Classes:
    return np.asarray(cv2.warpAffine(scan, matrix[:2], shape[::-1], flags=cv2.INTER_NEAREST), np.uint8)
