"""A trained model at work on one photo."""

from dataclasses import replace

import numpy as np

import burnnode as bn
from burnnode_plugins import edges
from burnnode_plugins.dense.heads import Depth, Endoscopy, OtherWound, Presence
from burnnode_plugins.dense.network import Look, Network
from burnnode_plugins.dense.regions import regions
from burnnode_plugins.dense.search import Sighting, search
from burnnode_plugins.doubt import outline_doubt
from burnnode_plugins.neural import answers

NO_EDGE = "The skin may be burnt or inflamed, but no edge was found. Include healthy skin in the photo."

SURE_OF_KIND = 0.9
EDGE_REACH = 0.03


class Predictor:
    def __init__(self, model: bn.Model) -> None:
        self.network = Network.of(model)
        self.settings = self.network.settings
        self.presence, self.depth = Presence.of(model), Depth.of(model)
        self.endoscopy, self.other_wound = Endoscopy.of(model), OtherWound.of(model)

    def __call__(self, pixels: bn.Pixels) -> bn.Result:
        sightings = search(self.network, pixels, self.settings["zooms"], self.settings["fine_grid"])
        result = self._judge(sightings, pixels)
        outline = result.segments[0].mask if result.segments else np.zeros(pixels.shape[:2], np.bool_)
        return replace(result, regions=regions(pixels, outline, sightings))

    def kind_of(self, pixels: bn.Pixels) -> bn.Kind | None:
        return self._kind(self.network.look(pixels))

    def _judge(self, sightings: list[Sighting], pixels: bn.Pixels) -> bn.Result:
        whole = sightings[0].look
        if self._kind(whole) == "bronchoscopy":
            return bn.Result(notes=[answers.NO_BURN])

        least = self.settings["min_presence"]
        wounds = [it for it in sightings if it.area and self._presence(it.look) >= least]
        mask = _outline(wounds, pixels)
        if mask.any():
            largest = max(wounds, key=lambda sighting: sighting.area).look
            label = bn.WOUND if self.other_wound and self.other_wound(largest.description) else bn.BURN
            return bn.Result([bn.Segment(label, mask)], findings=self._depth(largest), doubt=_doubt(wounds))
        presence = self._presence(whole)
        if presence < self.settings["min_presence_without_edge"]:
            doubtful = 0.5 <= presence < least and sightings[0].area
            return bn.Result(notes=[NO_EDGE if doubtful else answers.NO_BURN])
        findings = [replace(finding, value=bn.INDETERMINATE) for finding in self._depth(whole)]
        return bn.Result(findings=findings, notes=[NO_EDGE])

    def _kind(self, look: Look) -> bn.Kind | None:
        inside = self.endoscopy(look.description) if self.endoscopy else 0.5
        if max(inside, 1 - inside) < SURE_OF_KIND:
            return None
        return "bronchoscopy" if inside > 0.5 else "photo"

    def _presence(self, look: Look) -> float:
        assert self.presence
        return self.presence(look.description)

    def _depth(self, look: Look) -> list[bn.Finding]:
        return [answers.depth(self.depth(look.description[None])[0], self.settings)] if self.depth else []


def _doubt(wounds: list[Sighting]) -> float:
    doubts = [outline_doubt(it.probability, it.probability > 0.5) for it in wounds]
    return float(np.average(doubts, weights=[it.area for it in wounds]))


def _outline(wounds: list[Sighting], pixels: bn.Pixels) -> bn.Mask:
    mask = np.zeros(pixels.shape[:2], np.bool_)
    for wound in wounds:
        mask[wound.window] |= edges.refine(wound.probability, pixels[wound.window], EDGE_REACH)
    return mask
