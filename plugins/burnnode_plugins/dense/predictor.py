"""Inference on one photo."""

from dataclasses import replace

import numpy as np

import burnnode as bn
from burnnode_plugins import edges
from burnnode_plugins.dense.heads import Depth, Endoscopy, OtherWound, Presence
from burnnode_plugins.dense.network import Network, Prediction
from burnnode_plugins.dense.regions import regions
from burnnode_plugins.dense.search import Detection, search
from burnnode_plugins.doubt import outline_doubt
from burnnode_plugins.neural import answers

NO_EDGE = "The skin may be burnt or inflamed, but no edge was found. Include healthy skin in the photo."

MIN_KIND_PROBABILITY = 0.9
EDGE_REACH = 0.03


class Predictor:
    def __init__(self, model: bn.Model) -> None:
        self.network = Network.of(model)
        self.settings = self.network.settings
        self.presence, self.depth = Presence.of(model), Depth.of(model)
        self.endoscopy, self.other_wound = Endoscopy.of(model), OtherWound.of(model)

    def __call__(self, pixels: bn.Pixels) -> bn.Result:
        detections = search(self.network, pixels, self.settings["zooms"], self.settings["fine_grid"])
        result = self._classify(detections, pixels)
        outline = result.segments[0].mask if result.segments else np.zeros(pixels.shape[:2], np.bool_)
        return replace(result, regions=regions(pixels, outline, detections))

    def kind_of(self, pixels: bn.Pixels) -> bn.Kind | None:
        return self._kind(self.network.predict(pixels))

    def _classify(self, detections: list[Detection], pixels: bn.Pixels) -> bn.Result:
        whole = detections[0].prediction
        if self._kind(whole) == "bronchoscopy":
            return bn.Result(notes=[answers.NO_BURN])

        threshold = self.settings["min_presence"]
        wounds = [it for it in detections if it.area and self._presence(it.prediction) >= threshold]
        mask = _outline(wounds, pixels)
        if mask.any():
            largest = max(wounds, key=lambda detection: detection.area).prediction
            label = bn.WOUND if self.other_wound and self.other_wound(largest.embedding) else bn.BURN
            return bn.Result([bn.Segment(label, mask)], findings=self._depth(largest), doubt=_doubt(wounds))
        presence = self._presence(whole)
        if presence < self.settings["min_presence_without_edge"]:
            doubtful = 0.5 <= presence < threshold and detections[0].area
            return bn.Result(notes=[NO_EDGE if doubtful else answers.NO_BURN])
        findings = [replace(finding, value=bn.INDETERMINATE) for finding in self._depth(whole)]
        return bn.Result(findings=findings, notes=[NO_EDGE])

    def _kind(self, prediction: Prediction) -> bn.Kind | None:
        inside = self.endoscopy(prediction.embedding) if self.endoscopy else 0.5
        if max(inside, 1 - inside) < MIN_KIND_PROBABILITY:
            return None
        return "bronchoscopy" if inside > 0.5 else "photo"

    def _presence(self, prediction: Prediction) -> float:
        assert self.presence
        return self.presence(prediction.embedding)

    def _depth(self, prediction: Prediction) -> list[bn.Finding]:
        return [answers.depth(self.depth(prediction.embedding[None])[0], self.settings)] if self.depth else []


def _doubt(wounds: list[Detection]) -> float:
    doubts = [outline_doubt(it.probability, it.probability > 0.5) for it in wounds]
    return float(np.average(doubts, weights=[it.area for it in wounds]))


def _outline(wounds: list[Detection], pixels: bn.Pixels) -> bn.Mask:
    mask = np.zeros(pixels.shape[:2], np.bool_)
    for wound in wounds:
        mask[wound.window] |= edges.refine(wound.probability, pixels[wound.window], EDGE_REACH)
    return mask
