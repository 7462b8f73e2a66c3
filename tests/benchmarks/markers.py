"""How right a marker's scale is on drawn scenes, and what the search costs a photo that has none.

python -m tests.benchmarks.markers [SCENES]
"""

import sys
import time

import cv2
import numpy as np

from burnnode.api import Image
from burnnode.measure.marker.scale import find_scale, scaled
from burnnode.measure.shapes import SQUARE_CM, area
from tests.support.scenes import random_scene

CONDITIONS = {
    "100-200 px, 1.5-4 sides away": {},
    "100-200 px, 4-7 sides away": {"shape": (1500, 2000), "reach": (4, 7)},
    "30-100 px, 1.5-10 sides away, more blur": {"marker_pixels": (30, 100), "reach": (1.5, 10), "blur": 2.5},
}


def area_error(scene):
    """Relative, or None where the area stays in pixels."""
    image, _ = scaled(Image(scene.photo()))
    found = area(scene.mask(), image.scale)
    return abs(found.value / scene.area_cm2 - 1) if found.unit == SQUARE_CM else None


def search_milliseconds(rows, columns):
    blotches = np.random.default_rng(0).normal(150, 25, (300, 400, 3)).clip(0, 255).astype(np.uint8)
    photo = cv2.resize(blotches, (columns, rows), interpolation=cv2.INTER_CUBIC)
    started = time.process_time()
    for _ in range(10):
        find_scale(photo)
    return 100 * (time.process_time() - started)


def main(count):
    cv2.setNumThreads(1)
    for name, condition in CONDITIONS.items():
        rng = np.random.default_rng(1)
        errors = [area_error(random_scene(rng, **condition)) for _ in range(count)]
        given = [error for error in errors if error is not None]
        print(
            f"{name}: {len(given)} of {count} scaled, median {np.median(given):.2%}, worst {max(given):.2%}"
        )
    for rows, columns in (1370, 1826), (3000, 4000), (6120, 8160):
        print(f"no marker, {rows * columns / 1e6:.1f} MP: {search_milliseconds(rows, columns):.1f} ms of CPU")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
