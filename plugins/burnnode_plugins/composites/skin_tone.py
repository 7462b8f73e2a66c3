"""Darker and lighter skin, for burnt and healthy pictures alike, so that tone is no sign of a burn."""

import cv2
import numpy as np

import burnnode as bn
from burnnode_plugins.composites.framing import Traced

LIGHT, DARK = np.array([225, 180, 155]), np.array([72, 48, 40])  # typical skin, in sRGB


def retoned(traced: Traced, rng: np.random.Generator) -> Traced:
    """Unchanged if the mask does not tell skin from background."""
    skin = traced.tissues == bn.Tissue.SKIN
    if not skin.any():
        return traced
    own = np.array(cv2.mean(traced.pixels, skin.view(np.uint8))[:3]) + 1
    wanted = LIGHT * (DARK / LIGHT) ** rng.uniform(-0.05, 1) * np.exp(rng.normal(0, 0.035, 3))
    change = np.log(wanted / own).clip(-1.5, 0.6).astype(np.float32)
    # A raw wound has lost its pigment and stays pink; a closed one keeps it.
    pigment = skin + np.float32(min(1, rng.uniform(0.3, 1.5))) * traced.wound
    gains = np.exp(cv2.GaussianBlur(pigment, (0, 0), 1.5)[..., None] * change)
    # Glints are the light's colour, and so stand out more on dark skin.
    glints = (traced.pixels.min(axis=2, keepdims=True) - np.float32(own.min() + 25)).clip(0)
    pixels = (traced.pixels - glints) * gains + glints
    return Traced(pixels.clip(0, 255).astype(np.uint8), traced.tissues)
