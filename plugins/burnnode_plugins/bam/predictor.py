"""Inference on one photo."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import burnnode as bn
from burnnode_plugins.bam import Variant
from burnnode_plugins.bam.activations import Activations
from burnnode_plugins.bam.figure import side_by_side
from burnnode_plugins.bam.network import Network
from burnnode_plugins.bam.variants import VARIANTS
from burnnode_plugins.doubt import outline_doubt
from burnnode_plugins.negatives import Window
from burnnode_plugins.neural import answers

FAINT = "The burn is faint, so its outline is uncertain."

MIN_PEAK = 0.1  # of attention; below it, nothing is outlined
MIN_PEAK_TO_ZOOM = 0.001
# For a model that did not learn from wide shots. `max_zoom_area` is a window's share of the photo.
DEFAULT_SETTINGS = {"min_presence": 0.2, "max_zoom_area": 0.0}
WHOLE = np.s_[:, :]


class View(NamedTuple):
    window: Window
    activations: Activations


class Predictor:
    def __init__(self, model: bn.Model, variant: Variant = "improved") -> None:
        self.network = Network.of(model)
        self.settings = {**DEFAULT_SETTINGS, **model.settings}
        self.variant = variant

    def activations(self, pixels: bn.Pixels) -> Activations:
        return Activations(self.network, pixels, self.settings["side"])

    def __call__(self, pixels: bn.Pixels) -> bn.Result:
        whole, closest = self._views(pixels)
        peak, presence = (
            closest.activations.attention.max(),
            max(whole.activations.presence, closest.activations.presence),
        )
        if presence < self.settings["min_presence"] or peak < MIN_PEAK:
            return bn.Result(notes=[answers.NO_BURN])
        window, activations = closest if self.variant == "improved" else whole
        outline = VARIANTS[self.variant](activations, pixels[window])
        if not outline.mask.any():
            return bn.Result(notes=[answers.NO_BURN])
        mask = np.zeros(pixels.shape[:2], np.bool_)
        mask[window] = outline.mask
        return bn.Result(
            [bn.Segment(bn.BURN, mask)],
            findings=[answers.depth(self._logits(closest.activations), self.settings)]
            if self.network.depth
            else [],
            pictures=[side_by_side(pixels[window], outline)],
            notes=[FAINT] if peak < 0.5 else [],
            doubt=outline_doubt(activations.attention, outline.mask),
        )

    def depth_logits(self, pixels: bn.Pixels) -> NDArray[np.float32]:
        return self._logits(self._views(pixels)[1].activations)

    def _views(self, pixels: bn.Pixels) -> tuple[View, View]:
        """The whole photo; and a zoom on a small burn, or else the whole photo again."""
        whole = View(WHOLE, self.activations(pixels))
        if whole.activations.attention.max() < MIN_PEAK_TO_ZOOM:
            return whole, whole
        window = whole.activations.window(pixels)
        if pixels[window].size >= self.settings["max_zoom_area"] * pixels.size:
            return whole, whole
        zoomed = View(window, self.activations(pixels[window]))
        return whole, zoomed if zoomed.activations.attention.max() >= MIN_PEAK else whole

    def _logits(self, activations: Activations) -> NDArray[np.float32]:
        """The classifier is shown what it was trained and calibrated on, whatever the variant."""
        return (
            activations.without_background if self.settings["preset"] == "paper" else activations
        ).depth_logits()
