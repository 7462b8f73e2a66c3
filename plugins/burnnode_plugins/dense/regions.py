"""Regions for a reviewer to click: connected, of like colour, and ending at the outline.

The network's maps divide the photo into bands, so that what it was unsure of lies apart. Each band is
clustered by colour and place, and the clusters' cores then grow out to the photo's edges by watershed.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

import burnnode as bn
from burnnode_plugins.dense.search import Detection

BACKGROUND, SKIN, NEARLY_OUTLINED, BARELY_OUTLINED, OUTLINED = range(5)  # the bands
CLUSTERS = {BACKGROUND: 6, SKIN: 12, NEARLY_OUTLINED: 4, BARELY_OUTLINED: 3, OUTLINED: 5}
POSSIBLE, SURE = 0.02, 0.9  # the probabilities of a wound at which bands end

GRID_SIDE = 384
CELLS = 64  # along the longer side, for clustering
MIN_CELLS = 12  # for each cluster
KMEANS_ITERATIONS = 6
COLOUR_WEIGHTS = [0.4, 1.5, 1.0]  # of L, a and b; lightness is mostly shading
PLACE_WEIGHT, WOUND_WEIGHT = 16, 4
SEAM = 7  # the width that is left between two clusters' cores, within which their border finds an edge
MIN_CORE, MIN_SPOT = 0.0008, 0.00005  # shares of the photo
MAX_REGIONS = 60


def regions(pixels: bn.Pixels, outline: bn.Mask, detections: Sequence[Detection]) -> bn.Regions:
    scale = min(1, GRID_SIDE / max(outline.shape))
    size = [max(CELLS, round(side * scale)) for side in outline.shape[::-1]]
    colours = cv2.cvtColor(cv2.blur(cv2.resize(pixels, size), (3, 3)), cv2.COLOR_RGB2Lab)
    inside = _resized(outline.view(np.uint8), size)
    wound = _wound_map(detections, outline.shape, size)
    on_body = cv2.resize(detections[0].prediction.body, size) > 0.5

    bands = on_body.astype(np.uint8)
    bands[wound > POSSIBLE] = NEARLY_OUTLINED
    bands[inside > 0] = BARELY_OUTLINED
    bands[(inside > 0) & (wound > SURE)] = OUTLINED
    spots = inside + (inside | (wound > 0.5))
    numbers = _grown(_cores(_away_from_borders(bands, colours, wound), spots), colours, inside)
    tissues = np.where(inside, np.uint8(bn.Tissue.BURN), on_body)
    return bn.Regions(numbers, _commonest(tissues, numbers))


def _wound_map(detections: Sequence[Detection], shape: Sequence[int], size: Sequence[int]) -> NDArray:
    """The highest probability that any view gave, also where it was declined."""
    wound = np.zeros(size[::-1], np.float32)
    for detection in detections:
        spans = zip(detection.window, shape, wound.shape, strict=True)
        bounds = [np.multiply(span.indices(side)[:2], cells) / side for span, side, cells in spans]
        part = wound[tuple(slice(int(start), int(np.ceil(stop))) for start, stop in bounds)]
        np.maximum(part, cv2.resize(detection.probability, part.shape[::-1]), out=part)
    return wound


def _away_from_borders(bands: NDArray, colours: NDArray, wound: NDArray) -> bn.Mask:
    """Those between bands, and those between the clusters of one band."""
    size = bands.shape[::-1]
    cells = [max(1, round(CELLS * side / max(size))) for side in size]
    probability = cv2.resize(wound, cells).clip(1e-4, 0.999)
    features = np.dstack(
        [
            cv2.resize(cv2.blur(colours, (5, 5)), cells) * COLOUR_WEIGHTS,
            np.log(probability / (1 - probability)) * WOUND_WEIGHT,
        ]
    )
    away, coarse = _is_uniform(bands, 3), _resized(bands, cells)
    for band, most in CLUSTERS.items():
        if (count := min(most, int((coarse == band).sum()) // MIN_CELLS)) > 1:
            away &= (bands != band) | _is_uniform(
                _resized(_clusters(features, coarse == band, count), size), SEAM
            )
    return away


def _clusters(features: NDArray, band: bn.Mask, count: int) -> NDArray:
    """By k-means, from sectors around the band's centre. A cell outside the band follows its nearest."""
    places = np.argwhere(band) - np.argwhere(band).mean(axis=0)
    points = np.column_stack([features[band], places * PLACE_WEIGHT / places.std()]).astype(np.float32)
    sectors = (np.arctan2(*places.T).argsort().argsort() * count // len(places)).astype(np.int32)
    stop = (cv2.TERM_CRITERIA_COUNT, KMEANS_ITERATIONS, 0)
    _, clusters, _ = cv2.kmeans(points, count, sectors[:, None], stop, 1, cv2.KMEANS_USE_INITIAL_LABELS)
    _, nearest = cv2.distanceTransformWithLabels(
        (~band).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return cv2.medianBlur(clusters.astype(np.uint8).take(np.asarray(nearest, int) - 1), 3)


def _cores(away_from_borders: bn.Mask, spots: NDArray) -> NDArray:
    """The larger pieces, numbered from 1. A spot that is too small to hold one is a core as a whole."""
    count, cores = cv2.connectedComponents(away_from_borders.view(np.uint8), connectivity=4)
    cores = _largest(cores, MIN_CORE)
    spot_count, numbered = cv2.connectedComponents(_is_uniform(spots, 3).view(np.uint8), connectivity=4)
    whole = np.asarray(numbered, np.int32)
    taken = np.bincount(whole[cores > 0], minlength=spot_count) > 0
    taken[0] = True
    return _largest(np.where(taken.take(whole), cores, whole + count), MIN_SPOT)


def _largest(pieces: NDArray, min_share: float) -> NDArray:
    """The pieces, numbered anew from 1, without the small ones and any beyond `MAX_REGIONS`."""
    areas = np.bincount(pieces.ravel())
    order = np.argsort(-areas[1:], kind="stable")[:MAX_REGIONS] + 1
    kept = order[areas[order] >= min_share * pieces.size]
    numbers = np.zeros(len(areas), np.int32)
    numbers[kept] = np.arange(len(kept)) + 1
    return numbers.take(pieces)


def _grown(cores: NDArray, colours: NDArray, inside: NDArray) -> NDArray:
    """Numbered from 0. The outline is made the strongest edge, which a region crosses last."""
    relief = cv2.merge([colours[..., 0] // 2, colours[..., 1], inside * np.uint8(255)])
    framed = (cv2.copyMakeBorder(it, 1, 1, 1, 1, cv2.BORDER_REPLICATE) for it in (relief, cores))
    numbers = cv2.watershed(*framed)[1:-1, 1:-1].clip(0).astype(np.uint8)
    # Watershed leaves a line between regions, which goes to a neighbour on its own side of the outline.
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    for side in (inside, 1 - inside) * 2 + (np.uint8(1),) * 2:
        numbers += cv2.dilate(numbers * side, cross) * side * (numbers == 0)
    return numbers.clip(1) - 1


def _commonest(tissues: NDArray, numbers: NDArray) -> list[bn.Tissue]:
    """Of each region."""
    counts = cv2.calcHist([numbers, tissues], [0, 1], None, [MAX_REGIONS, 3], [0, MAX_REGIONS, 0, 3])
    return counts[: numbers.max() + 1].argmax(axis=1).tolist()


def _is_uniform(values: NDArray, side: int) -> bn.Mask:
    """Where a square of that side holds one value."""
    return cv2.morphologyEx(values, cv2.MORPH_GRADIENT, np.ones((side, side), np.uint8)) == 0


def _resized(numbers: NDArray, size: Sequence[int]) -> NDArray:
    return cv2.resize(numbers, size, interpolation=cv2.INTER_NEAREST_EXACT)
