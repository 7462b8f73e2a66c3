"""Affine registration of masks: a coarse search of rotation, scale and shift, then refining the best.

Regions are stacked as (rows, columns, regions), in the same order for both pictures. The first region is the
target, which the moving picture must cover.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import fft, optimize

from burnnode.api import Mask
from burnnode.research.metrics import Floats

Layers = NDArray[np.float32]

COARSE_SIDE, FINE_SIDE = 48, 96
ANGLES = range(0, 360, 10)
SCALES = np.geomspace(0.35, 1.8, 13)  # of the moving picture's longer side, against the fixed one's
CANDIDATES = 5
MIN_COVER = 0.6  # of the target
MAX_CHANGE = 0.2  # of a coarse transform, by refining it
SAME_PLACE = 0.15  # two transforms count as one if they move the target by less than this share of its size


@dataclass(frozen=True, eq=False)
class Transform:
    """`matrix` is 3x3, from the moving picture's (column, row, 1) to the fixed one's.

    `dice_loss` is 1 - Dice, as a mean over the regions, where the two pictures overlap.
    """

    matrix: Floats
    dice_loss: float


def best_transforms(moving: Mask, fixed: Mask) -> list[Transform]:
    """Distinct transforms, the best first."""
    target = fixed[..., 0]
    coarse = _distinct(_search(moving, fixed), target)
    return _distinct([_refine(transform, moving, fixed) for transform in coarse], target)


def scaling(old: tuple[int, ...], new: tuple[int, ...]) -> Floats:
    """The matrix that goes with resizing from one (rows, columns) to another."""
    return np.asarray(_shift(-0.5, -0.5) @ np.diag([new[1] / old[1], new[0] / old[0], 1]) @ _shift(0.5, 0.5))


def _search(moving: Mask, fixed: Mask) -> list[Transform]:
    """Each rotation and scale at its best shift. The FFT gives the sums for all shifts at once."""
    reference, to_reference = _layers(fixed, COARSE_SIDE)
    enough = MIN_COVER * (reference[..., 0] ** 2).sum()
    transforms = []
    for size in SCALES:
        layers, to_layers = _layers(moving, size * COARSE_SIDE)
        reach = int(np.hypot(*layers.shape[:2]))
        side = fft.next_fast_len(COARSE_SIDE + reach, real=True)
        regions, squares, frame = _spectra(reference, side)
        centre = (np.array(layers.shape[1::-1]) - 1) / 2
        for angle in ANGLES:
            rotation = _shift(reach / 2, reach / 2) @ _rotation(angle) @ _shift(*-centre)
            rotated = np.asarray(cv2.warpAffine(layers, rotation[:2], (reach, reach)), np.float32)
            its_regions, its_squares, its_frame = (it.conj() for it in _spectra(rotated, side))
            products = np.stack([regions * its_regions, squares * its_frame, frame * its_squares])
            shared, covered, warped = fft.irfft2(products, (side, side))
            dice_losses = np.where(covered[0] >= enough, _dice_loss(shared, covered, warped), 1)
            down, right = (
                np.array(np.unravel_index(dice_losses.argmin(), dice_losses.shape)) + reach
            ) % side - reach
            matrix = np.linalg.inv(to_reference) @ _shift(right, down) @ rotation @ to_layers
            transforms.append(Transform(matrix, float(dice_losses.min())))
    return transforms


def _refine(transform: Transform, moving: Mask, fixed: Mask) -> Transform:
    """A small affine change is allowed, as two pictures are seldom taken from one direction."""
    reference, to_reference = _layers(fixed, FINE_SIDE)
    zoom = np.sqrt(np.linalg.det(to_reference @ transform.matrix))
    layers, to_layers = _layers(moving, zoom * max(moving.shape))
    start = to_reference @ transform.matrix @ np.linalg.inv(to_layers)
    centre = to_reference @ [*np.argwhere(fixed[..., 0]).mean(axis=0)[::-1], 1]
    around_target = _shift(*centre[:2]) @ np.diag([FINE_SIDE / 4, FINE_SIDE / 4, 1])

    def changed(change: Floats) -> Floats:
        affine = np.eye(3) + np.vstack([change.reshape(2, 3), np.zeros(3)])
        return np.asarray(around_target @ affine @ np.linalg.inv(around_target) @ start)

    def dice_loss(change: Floats) -> float:
        warped = cv2.warpAffine(layers, changed(change)[:2], reference.shape[1::-1])
        seen = reference * warped[..., -1:]
        sums = (
            np.einsum("ijk,ijk->k", *pair)[:-1] for pair in [(seen, warped), (seen, seen), (warped, warped)]
        )
        return float(_dice_loss(*sums))

    bounds, options = [(-MAX_CHANGE, MAX_CHANGE)] * 6, {"eps": 5e-3, "maxfun": 200}
    found = optimize.minimize(dice_loss, np.zeros(6), method="L-BFGS-B", bounds=bounds, options=options)
    return Transform(np.linalg.inv(to_reference) @ changed(found.x) @ to_layers, found.fun)


def _dice_loss(shared: Layers, covered: Layers, warped: Layers) -> Layers:
    return np.asarray(1 - (2 * shared / np.maximum(covered + warped, 1e-3)).mean(axis=0))


def _distinct(transforms: list[Transform], target: Mask) -> list[Transform]:
    rows, columns = np.nonzero(target)
    points = np.stack([columns, rows, np.ones_like(rows)])[:, :: max(1, len(rows) // 100)]

    def apart(first: Transform, second: Transform) -> bool:
        moved = second.matrix @ np.linalg.inv(first.matrix) @ points - points
        return bool(np.linalg.norm(moved, axis=0).mean() > SAME_PLACE * np.sqrt(len(rows)))

    kept: list[Transform] = []
    for transform in sorted(transforms, key=lambda transform: transform.dice_loss):
        if len(kept) < CANDIDATES and all(apart(transform, other) for other in kept):
            kept.append(transform)
    return kept


def _layers(regions: Mask, side: float) -> tuple[Layers, Floats]:
    """The regions and, last, the whole frame, on a grid with that longer side; and the matrix onto it."""
    old = np.array(regions.shape[1::-1])
    new = np.maximum(2, (old * side / old.max()).round().astype(int))
    framed = np.dstack([regions, np.ones(regions.shape[:2])]).astype(np.float32)
    layers = np.asarray(cv2.resize(framed, new.tolist(), interpolation=cv2.INTER_AREA), np.float32)
    return layers, scaling(regions.shape, layers.shape)


def _spectra(layers: Layers, side: int) -> list[NDArray[np.complex64]]:
    """Of the regions, of their squares, and of the frame."""
    *regions, frame = layers.transpose(2, 0, 1)
    return [fft.rfft2(values, (side, side)) for values in (np.array(regions), np.square(regions), frame)]


def _shift(right: float, down: float) -> Floats:
    return np.array([[1, 0, right], [0, 1, down], [0, 0, 1]], float)


def _rotation(degrees: float) -> Floats:
    return np.vstack([cv2.getRotationMatrix2D((0, 0), degrees, 1), [0, 0, 1]])
