"""The stages put together: as published, as the paper's baseline, and in our improved form."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import expit, logit

import burnnode as bn
from burnnode_plugins import edges
from burnnode_plugins.bam import Variant, grad_cam, noise
from burnnode_plugins.bam.combination import Map, combine
from burnnode_plugins.bam.observation import Observation
from burnnode_plugins.bam.thresholds import best_threshold

NEAR = 0.025  # of the map's side, to either side of attention's outline
GRAIN = 0.004  # of the map's side
BAM_WEIGHT = 2.0  # the most that the BAM map adds to, or takes from, attention's log-odds
SURE = 0.8  # a region must reach this share of attention's peak somewhere


@dataclass(frozen=True, eq=False)
class Outline:
    """`mask` is on the photo's grid. `maps` led to it, and are named for display."""

    mask: bn.Mask
    maps: dict[str, Map]


def gradcam(seen: Observation, pixels: bn.Pixels) -> Outline:
    heat = seen.without_background.grad_cam()
    return Outline(_enlarged(heat > grad_cam.THRESHOLD, pixels), {"Grad-CAM": heat})


def paper(seen: Observation, pixels: bn.Pixels) -> Outline:
    heat = seen.without_background.grad_cam()
    fine = combine(seen.without_background.first_layer(), heat, np.ones_like(seen.body))
    threshold = best_threshold(fine.ravel(), heat.ravel() > grad_cam.THRESHOLD)
    mask = noise.without_noise((fine > threshold) & seen.body)
    return Outline(_enlarged(mask, pixels), {"Grad-CAM": heat, "BAM map": fine})


def improved(seen: Observation, pixels: bn.Pixels) -> Outline:
    """Attention says where the burn is; the BAM map's vote decides the pixels that attention doubts."""
    attention = seen.attention / seen.attention.max()
    attended = attention > 0.5
    body = seen.body | attended
    near = _near_outline(attended) & body
    if not near.any():  # the burn fills the frame
        near = attended
    fine = combine(seen.first_layer(), attention, near)
    fine = np.asarray(cv2.GaussianBlur(fine, (0, 0), GRAIN * seen.side), np.float32)
    fine[~body] = fine[body].min()
    threshold = best_threshold(fine[near], attended[near])
    vote = np.tanh((fine - threshold) / max(fine[near].std(), 1e-6))
    burn = expit(logit(attention.clip(1e-3, 1 - 1e-3)) + BAM_WEIGHT * vote)
    mask = edges.refine(edges.without_strays(burn, attention > SURE), pixels)
    return Outline(mask, {"Grad-CAM": seen.grad_cam(), "Attention": attention, "BAM map": fine})


VARIANTS: dict[Variant, Callable[[Observation, bn.Pixels], Outline]] = {
    "improved": improved,
    "paper": paper,
    "gradcam": gradcam,
}


def _near_outline(mask: bn.Mask) -> bn.Mask:
    reach = np.ones((2 * round(NEAR * len(mask)) + 1,) * 2, np.uint8)
    return cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_GRADIENT, reach) > 0


def _enlarged(mask: bn.Mask, pixels: bn.Pixels) -> bn.Mask:
    return cv2.resize(mask * np.uint8(255), pixels.shape[1::-1]) > 127
