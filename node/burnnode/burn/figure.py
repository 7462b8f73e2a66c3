"""The chart's front and back figures: a polygon for each region, and how it is shaded.

Each view fills a box of WIDTH by HEIGHT, with y running down as in SVG.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from burnnode.burn.chart import ADULT_YEARS, REGIONS, Region, View
from burnnode.burn.depths import Depth

Point = tuple[float, float]
Edge = list[Point]

WIDTH, HEIGHT = 220, 410

SIDE_MARKS: dict[View, dict[str, Point]] = {
    "front": {"R": (30, 50), "L": (190, 50)},
    "back": {"L": (30, 50), "R": (190, 50)},
}
"""Where to centre the letter for each of the patient's sides."""

# The edges of half an adult, with x from the midline. Neighbours share an edge, so that they meet exactly.
_SKULL: Edge = [(0, 5), (13, 8.5), (20, 19), (21, 32), (19, 44), (13.5, 53)]
_JAW: Edge = [(13.5, 53), (7, 59), (0, 61)]
_NAPE: Edge = [(13.5, 53), (7, 55), (0, 55.5)]
_NECK: Edge = [(13.5, 53), (13.5, 64), (18, 72), (27, 77)]
_COLLAR: Edge = [(27, 77), (15, 84), (0, 87)]
_SHOULDER: Edge = [(27, 77), (42, 82)]
_ARMHOLE: Edge = [(42, 82), (38, 99), (39, 118)]
_FLANK: Edge = [(39, 118), (35.5, 140), (33.5, 160), (36, 179)]
_HIP: Edge = [(36, 179), (39, 191)]
_GROIN: Edge = [(39, 191), (28, 198), (15, 202)]
_PUBIS: Edge = [(15, 202), (0, 202)]
_CROTCH: Edge = [(15, 202), (11, 216), (3, 227)]
_WAIST: Edge = [(36, 179), (18, 179), (0, 186)]
_HAUNCH: Edge = [(39, 191), (42, 212)]
_FOLD: Edge = [(42, 212), (32, 224), (16, 229), (3, 227)]
_THIGH: Edge = [(42, 212), (42.5, 238), (38.5, 270), (35, 294)]
_KNEE: Edge = [(35, 294), (23, 297), (10, 294)]
_INNER_THIGH: Edge = [(10, 294), (7.5, 270), (4, 245), (3, 227)]
_CALF: Edge = [(35, 294), (37, 318), (34, 344), (29.5, 369)]
_ANKLE: Edge = [(29.5, 369), (21.5, 371), (13.5, 369)]
_INNER_CALF: Edge = [(13.5, 369), (11.5, 344), (8.5, 318), (10, 294)]
_FOOT: Edge = [(29.5, 369), (34, 383), (42, 396), (38, 402), (24, 404), (12, 401), (11, 385), (13.5, 369)]
_ARM: Edge = [(42, 82), (53, 88), (59, 104), (63, 128), (69, 152)]
_ELBOW: Edge = [(69, 152), (59, 157), (48, 159)]
_INNER_ARM: Edge = [(48, 159), (43, 139), (39, 118)]
_FOREARM: Edge = [(69, 152), (76, 171), (80.5, 192), (84, 206)]
_WRIST: Edge = [(84, 206), (77, 210), (69, 212)]
_INNER_FOREARM: Edge = [(69, 212), (61, 195), (52.5, 176), (48, 159)]
_HAND: Edge = [
    *((84, 206), (93, 210), (103, 221), (101, 224), (93.5, 220)),  # the thumb
    *((96, 229), (101.5, 243), (98, 244.5), (92, 233), (95, 249), (91, 250), (86, 235.5)),
    *((87, 250), (83, 250.5), (80, 236.5), (78.5, 247), (74.5, 246), (71.5, 229), (69, 212)),
]

_LIMBS = {
    "upper arm": [_ARM, _ELBOW, _INNER_ARM, _ARMHOLE[::-1]],
    "forearm": [_FOREARM, _WRIST, _INNER_FOREARM, _ELBOW[::-1]],
    "hand": [_HAND, _WRIST[::-1]],
    "lower leg": [_CALF, _ANKLE, _INNER_CALF, _KNEE[::-1]],
    "foot": [_FOOT, _ANKLE[::-1]],
}
_TORSO = [_COLLAR[::-1], _SHOULDER, _ARMHOLE, _FLANK]
_EDGES: dict[View, dict[str, list[Edge]]] = {
    "front": {
        "head": [_SKULL, _JAW],
        "neck": [_JAW[::-1], _NECK, _COLLAR],
        "trunk": [*_TORSO, _HIP, _GROIN, _PUBIS],
        "genitalia": [_PUBIS[::-1], _CROTCH, [(3, 227), (0, 228)]],
        "thigh": [_HAUNCH, _THIGH, _KNEE, _INNER_THIGH, _CROTCH[::-1], _GROIN[::-1]],
        **_LIMBS,
    },
    "back": {
        "head": [_SKULL, _NAPE],
        "neck": [_NAPE[::-1], _NECK, _COLLAR],
        "trunk": [*_TORSO, _WAIST],
        "buttock": [_WAIST[::-1], _HIP, _HAUNCH, _FOLD, [(3, 227), (0, 222)]],
        "thigh": [_THIGH, _KNEE, _INNER_THIGH, _FOLD[::-1]],
        **_LIMBS,
    },
}

# At the crown, jaw, collar, fingertips, ankles and soles: an adult's y, an infant's, and its width.
_ADULT_Y = (5, 56, 76, 250, 369, 404)
_INFANT_Y = (5, 92, 108, 286, 372, 404)
_INFANT_WIDTH = (1.9, 1.75, 1.08, 1.02, 1.25, 1.15)


@dataclass(frozen=True)
class Shape:
    """`levels[n]` is the y above which n percent of the polygon's area lies."""

    points: list[Point]
    levels: list[float]

    def bands(self, percents: Mapping[Depth, float]) -> Iterator[tuple[Depth, float, float]]:
        """Each depth with its top and bottom. Clipped to the polygon, a band covers its percent of it."""
        filled = 0.0
        for depth in Depth:
            if percent := percents.get(depth):
                top, bottom = np.interp([filled, filled + percent], range(101), self.levels)
                filled += percent
                yield depth, float(top), float(bottom)


def shapes(age_years: int | None) -> dict[str, Shape]:
    """By the keys of `REGIONS`. A child has a larger head and shorter legs. With no age it is an adult."""
    head = REGIONS["head-front"].percent_of_body
    adult = head(ADULT_YEARS)
    return _shapes(0 if age_years is None else (head(age_years) - adult) / (head(0) - adult))


@cache
def _shapes(youth: float) -> dict[str, Shape]:
    polygons = {key: _polygon(region, youth) for key, region in REGIONS.items()}
    return {key: Shape([(x, y) for x, y in it.tolist()], _levels(it)) for key, it in polygons.items()}


def _polygon(region: Region, youth: float) -> NDArray[np.float64]:
    x, y = np.concatenate([_smooth(edge) for edge in _EDGES[region.view][region.part]]).T
    x = x * (1 + youth * (np.interp(y, _ADULT_Y, _INFANT_WIDTH) - 1))
    y = y + youth * (np.interp(y, _ADULT_Y, _INFANT_Y) - y)
    if region.side:
        x = x * np.sign(SIDE_MARKS[region.view][region.side][0] - WIDTH / 2)
    else:
        x, y = np.concatenate([x, -x[::-1]]), np.concatenate([y, y[::-1]])
    return np.column_stack([WIDTH / 2 + x, y]).round(1)


def _smooth(edge: Edge) -> NDArray[np.float64]:
    """A Catmull-Rom spline through the points. It meets the midline at a right angle."""
    points = np.array(edge, float)
    if len(points) == 2:
        return points
    before, after = (
        inner * (-1, 1) if end[0] == 0 else 2 * end - inner for end, inner in (points[:2], points[:-3:-1])
    )
    padded = np.vstack([before, points, after])
    basis = np.array([[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]]) / 2
    weights = np.vander(np.linspace(0, 1, 5, endpoint=False), 4, increasing=True) @ basis
    return np.vstack([*(weights @ padded[n : n + 4] for n in range(len(points) - 1)), points[-1]])


def _levels(polygon: NDArray[np.float64]) -> list[float]:
    (x0, y0), (x1, y1) = polygon.T, np.roll(polygon, -1, axis=0).T
    cuts = np.linspace(y0.min(), y0.max(), 200)
    # Green's theorem, on the part of each side that lies above a cut.
    start, end = np.minimum(y0, cuts[:, None]), np.minimum(y1, cuts[:, None])
    slope = np.divide(x1 - x0, y1 - y0, out=np.zeros_like(x0), where=y1 != y0)
    above = ((x0 + slope * ((start + end) / 2 - y0)) * (end - start)).sum(axis=1)
    return [round(float(it), 2) for it in np.interp(range(101), 100 * above / above[-1], cuts)]
