"""Drawn laser Doppler scans of drawn burns, for want of real ones."""

from dataclasses import dataclass

import cv2
import numpy as np

from burnnode.api import Tissue

SCAN_SIDE = 120
# No reading, then the three healing potentials; none is exactly a colour of the default palette.
SCAN_COLOURS = np.array([(70, 70, 70), (235, 25, 30), (245, 235, 30), (20, 40, 215)])


@dataclass
class Scene:
    photo: np.ndarray
    tissues: np.ndarray
    potentials: np.ndarray
    scan: np.ndarray
    to_scan: np.ndarray

    def landmarks(self, count=3):
        in_photo = np.array([(60, 50), (150, 60), (90, 110), (140, 105)], float)[:count]
        return np.insert(in_photo, 2, 1, axis=1) @ self.to_scan.T, in_photo


def draw_scene(seed, turn=25, zoom=0.75, squeeze=1.0, rows=160, columns=208):
    """A limb with a lobed burn, deepest off its centre, and a noisy scan from another angle and distance."""
    rng = np.random.default_rng(seed)
    down, right = np.mgrid[:rows, :columns] - np.array([rows, columns])[:, None, None] / 2
    limb = np.abs(down - rng.uniform(-0.2, 0.2) * right) < 52 + rng.uniform(-0.1, 0.1) * right
    angle = np.arctan2(down, right)
    lobes = sum(rng.uniform(0.08, 0.2) * np.cos(n * angle + rng.uniform(0, 7)) for n in (2, 3, 4, 5))
    burn = limb & (np.hypot(down, right / 1.3) < 32 * (1 + lobes))
    from_deepest = np.hypot(down - rng.uniform(-8, 8), right - rng.uniform(-12, 12))
    potentials = np.select([~burn, from_deepest < 10, from_deepest < 19], [0, 3, 2], 1)
    tissues = np.select([burn, limb], [Tissue.BURN, Tissue.SKIN]).astype(np.uint8)
    photo = np.array([(60, 110, 120), (215, 165, 135), (200, 60, 55)])[tissues]

    to_scan = np.diag([1, squeeze]) @ cv2.getRotationMatrix2D((columns / 2, rows / 2), turn, zoom)
    to_scan[:, 2] += SCAN_SIDE / 2 + rng.uniform(-8, 8, 2) - to_scan @ [columns / 2, rows / 2, 1]
    flow = np.where(limb & ~burn, 3, potentials).astype(np.uint8)
    scanned = cv2.warpAffine(flow, to_scan, (SCAN_SIDE, SCAN_SIDE), flags=cv2.INTER_NEAREST)
    speckle = rng.random(scanned.shape) < 0.02
    scanned[speckle] = rng.integers(0, 4, speckle.sum())

    def noisy(pixels):
        return (pixels + rng.normal(0, 6, pixels.shape)).clip(0, 255).astype(np.uint8)

    return Scene(noisy(photo), tissues, potentials, noisy(SCAN_COLOURS[scanned]), to_scan)
