"""The stages put together: as published, as the paper's baseline, and in our improved form."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import expit, logit

import burnnode as bn
from burnnode_plugins import edges
from burnnode_plugins.bam import Variant, grad_cam, noise
from burnnode_plugins.bam.activations import Activations
from burnnode_plugins.bam.combination import Map, combine
from burnnode_plugins.bam.thresholds import best_threshold

BAND_WIDTH = 0.025  # of the map's side, to either side of attention's outline
BLUR_SIGMA = 0.004  # of the map's side
BAM_WEIGHT = 2.0  # the most that the BAM map adds to, or takes from, attention's log-odds
SEED_THRESHOLD = 0.8  # a region must reach this share of attention's peak somewhere


@dataclass(frozen=True, eq=False)
class Outline:
    """`mask` is on the photo's grid. `maps` led to it, and are named for display."""

    mask: bn.Mask
    maps: dict[str, Map]


def gradcam(activations: Activations, pixels: bn.Pixels) -> Outline:
    heat = activations.without_background.grad_cam()
    return Outline(_enlarged(heat > grad_cam.THRESHOLD, pixels), {"Grad-CAM": heat})


def paper(activations: Activations, pixels: bn.Pixels) -> Outline:
    heat = activations.without_background.grad_cam()
    bam_map = combine(activations.without_background.first_layer(), heat, np.ones_like(activations.body))
    threshold = best_threshold(bam_map.ravel(), heat.ravel() > grad_cam.THRESHOLD)
    mask = noise.without_noise((bam_map > threshold) & activations.body)
    return Outline(_enlarged(mask, pixels), {"Grad-CAM": heat, "BAM map": bam_map})


def improved(activations: Activations, pixels: bn.Pixels) -> Outline:
    """Attention locates the burn, and the BAM map decides the pixels where attention is uncertain."""
    attention = activations.attention / activations.attention.max()
    attended = attention > 0.5
    body = activations.body | attended
    near = edges.boundary_band(attended, round(BAND_WIDTH * len(attended))) & body
    if not near.any():  # the burn fills the frame
        near = attended
    bam_map = combine(activations.first_layer(), attention, near)
    bam_map = np.asarray(cv2.GaussianBlur(bam_map, (0, 0), BLUR_SIGMA * activations.side), np.float32)
    bam_map[~body] = bam_map[body].min()
    threshold = best_threshold(bam_map[near], attended[near])
    vote = np.tanh((bam_map - threshold) / max(float(bam_map[near].std()), 1e-6))
    burn = expit(logit(attention.clip(1e-3, 1 - 1e-3)) + BAM_WEIGHT * vote)
    mask = edges.refine(edges.without_strays(burn, attention > SEED_THRESHOLD), pixels)
    return Outline(mask, {"Grad-CAM": activations.grad_cam(), "Attention": attention, "BAM map": bam_map})


VARIANTS: dict[Variant, Callable[[Activations, bn.Pixels], Outline]] = {
    "improved": improved,
    "paper": paper,
    "gradcam": gradcam,
}


def _enlarged(mask: bn.Mask, pixels: bn.Pixels) -> bn.Mask:
    return cv2.resize(mask * np.uint8(255), pixels.shape[1::-1]) > 127
