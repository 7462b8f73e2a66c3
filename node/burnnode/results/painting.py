"""Replaying a reviewer's steps at full size.

A layer is an outline with its zones, as one value for each pixel. So zones cannot overlap or lie outside it.
"""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from burnnode.api import Mask, Tissue
from burnnode.burn.depths import ZONES, Depth
from burnnode.imaging.photo import open_picture
from burnnode.results import coverage
from burnnode.results.edits import Edits, Lasso, RegionClick, Rest, Step, Stroke

Layer = NDArray[np.uint8]

SNAPPING_GRID = 400  # cells along the longer side; a border moves by two at most

OUTSIDE, NO_ZONE = 0, 1
VALUES = {depth: value for value, depth in enumerate([Depth.UNKNOWN, *ZONES.values()], NO_ZONE)}


def layer_of(masks: Mapping[str, Mask], label: str, zones: Collection[str]) -> Layer:
    """`zones` are the labels of those masks that divide this one."""
    layer = masks[label].astype(np.uint8)
    for zone in zones:
        layer[masks[zone]] = VALUES[ZONES[zone]]
    return layer


def zones_in(layer: Layer) -> dict[str, Mask]:
    masks = {label: layer == VALUES[depth] for label, depth in ZONES.items()}
    return {label: mask for label, mask in masks.items() if mask.any()}


def replay(
    edits: Edits, layers: Mapping[str, Layer], wound: str, regions: NDArray[np.uint8] | None
) -> dict[str, Layer]:
    """The layers after the steps. Moves need `regions`. A step that names no layer changes `wound`."""
    painted = {label: layer.copy() for label, layer in layers.items()}
    for step in edits.steps:
        layer = painted[step.label if isinstance(step, Stroke | Lasso) else wound]
        pixels, becomes = layer.reshape(-1), _effect(step)
        for part in _covered(step, layer, regions):
            pixels[part] = becomes[pixels[part]]
    return painted


def tissue_map(burn: Mask, regions: NDArray[np.uint8], tissues: Sequence[int]) -> NDArray[Any]:
    """Background, skin or burn for each pixel. What was erased from a burn cluster is skin."""
    outside = np.minimum(tissues, Tissue.SKIN).astype(np.uint8)
    return np.where(burn, np.uint8(Tissue.BURN), outside[regions])


def read_regions(path: Path) -> NDArray[np.uint8]:
    return np.asarray(open_picture(path))


def on_grid(regions: NDArray[np.uint8], shape: Sequence[int]) -> NDArray[Any]:
    return cv2.resize(regions, (shape[1], shape[0]), interpolation=cv2.INTER_NEAREST_EXACT)


def along_outline(regions: NDArray[np.uint8], tissues: Sequence[int], layer: Layer) -> NDArray[Any]:
    """The regions on the layer's grid. Borders that nearly follow its outline are moved onto it.

    Regions are coarser than the outline, so taking one out would otherwise leave slivers along its edge.
    """
    numbers, inside = on_grid(regions, layer.shape), layer != OUTSIDE
    is_burn = np.zeros(256, np.uint8)
    is_burn[: len(tissues)] = np.equal(tissues, Tissue.BURN)
    rows, columns = np.divmod(np.flatnonzero(cv2.LUT(numbers, is_burn) != inside), layer.shape[1])
    cell = math.ceil(max(layer.shape) / SNAPPING_GRID)
    coarse = numbers[::cell, ::cell]
    # For each side of the outline, one more than the number of a region of that side which lies near.
    beside = np.array(
        [cv2.dilate((coarse + np.uint16(1)) * (is_burn[coarse] == side), np.ones((5, 5))) for side in (0, 1)]
    )
    found = beside[inside[rows, columns].astype(np.intp), rows // cell, columns // cell]
    numbers[rows[found > 0], columns[found > 0]] = found[found > 0] - 1
    return numbers


def _effect(step: Step) -> Layer:
    """What each value becomes where the step covers it."""
    values = np.arange(1 + len(VALUES), dtype=np.uint8)
    if step.inside is not None:
        values = np.maximum(values, NO_ZONE) * step.inside
    if step.zone:
        values[values != OUTSIDE] = VALUES[step.zone]
    return values


def _covered(step: Step, layer: Layer, regions: NDArray[np.uint8] | None) -> Iterable[slice | Mask]:
    """Indexes into the flattened layer."""
    match step:
        case Stroke():
            return coverage.of_stroke(step.points, step.radius, layer.shape)
        case Lasso():
            return coverage.of_lasso(step.points, layer.shape)
        case RegionClick():
            return [np.ravel(regions == step.region)]
        case Rest():
            return [np.ravel(layer == NO_ZONE)]
