"""A trained model at work on one photo."""

import burnnode as bn
from burnnode_plugins.bam import Variant
from burnnode_plugins.bam.figure import side_by_side
from burnnode_plugins.bam.network import Network
from burnnode_plugins.bam.observation import Observation
from burnnode_plugins.bam.variants import VARIANTS
from burnnode_plugins.neural import answers

FAINT = "The burn is faint, so its outline is uncertain."

MIN_PRESENCE = 0.2  # low, because attention must agree, and a missed burn is the worse mistake
MIN_PEAK = 0.1  # of attention; below it, nothing is outlined


class Predictor:
    def __init__(self, model: bn.Model, variant: Variant = "improved") -> None:
        self.network = Network.of(model)
        self.settings = model.settings
        self.outline = VARIANTS[variant]

    def observe(self, pixels: bn.Pixels) -> Observation:
        return Observation(self.network, pixels, self.settings["side"])

    def __call__(self, pixels: bn.Pixels) -> bn.Result:
        seen = self.observe(pixels)
        peak = seen.attention.max()
        if seen.presence < MIN_PRESENCE or peak < MIN_PEAK:
            return bn.Result(notes=[answers.NO_BURN])
        outline = self.outline(seen, pixels)
        if not outline.mask.any():
            return bn.Result(notes=[answers.NO_BURN])
        return bn.Result(
            [bn.Segment(bn.BURN, outline.mask)],
            findings=[self._finding(seen)] if self.network.depth else [],
            pictures=[side_by_side(pixels, outline)],
            notes=[FAINT] if peak < 0.5 else [],
        )

    def _finding(self, seen: Observation) -> bn.Finding:
        """The classifier is shown what it was trained and calibrated on, whatever the variant."""
        shown = seen.without_background if self.settings["preset"] == "paper" else seen
        return answers.depth(shown.depth_logits(), self.settings)
