"""A trained model at work on one photo."""

from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

import burnnode as bn
from burnnode_plugins import edges
from burnnode_plugins.dense.decoder import Decoder
from burnnode_plugins.dense.encoder import Encoder, working_size
from burnnode_plugins.dense.heads import Depth, Presence, describe
from burnnode_plugins.dense.pose import Pose
from burnnode_plugins.neural import answers, hardware, weights

NO_EDGE = "The skin may be burnt or inflamed, but no edge was found. Include healthy skin in the photo."

LIKELY = 0.8  # the probability of a burn at which the lack of an outline is reported as doubt
SURE = 0.9  # a region must reach this share of the map's peak somewhere
EDGE_REACH = 0.03


class Predictor:
    def __init__(self, model: bn.Model) -> None:
        self.settings = model.settings
        self.encoder = Encoder(model.settings["backbone_checksum"])
        self.decoder = decoder_of(model)
        self.presence = Presence.of(model)
        self.depth = Depth.of(model) if model.settings["depths"] else None

    def __call__(self, pixels: bn.Pixels) -> bn.Result:
        picture = edges.resize(pixels, *working_size(pixels))
        pose = Pose.of(picture)
        encoded = self.encoder(pose.apply(picture))
        first_guess, *_, last_guess = self.decoder.guesses(encoded)
        description = describe(encoded, first_guess)
        presence = self.presence(description)
        if presence < 0.5:
            return bn.Result(notes=[answers.NO_BURN])

        burn = pose.undo(_burn_probability(last_guess))
        mask = edges.refine(edges.without_strays(burn, burn > SURE * burn.max()), pixels, reach=EDGE_REACH)
        findings = [answers.depth(self.depth(description[None])[0], self.settings)] if self.depth else []
        if mask.any():
            return bn.Result([bn.Segment(bn.BURN, mask)], findings=findings)
        if presence < LIKELY:
            return bn.Result(notes=[answers.NO_BURN])
        return bn.Result(findings=[replace(f, value=bn.INDETERMINATE) for f in findings], notes=[NO_EDGE])


def decoder_of(model: bn.Model) -> Decoder:
    decoder = Decoder()
    own = {
        name.removeprefix("decoder."): array
        for name, array in model.arrays.items()
        if name.startswith("decoder.")
    }
    weights.restore(decoder, own)
    return decoder.to(hardware.device()).eval()


def _burn_probability(logits: torch.Tensor) -> NDArray[np.float32]:
    """Enlarging logits, and not probabilities, keeps an edge where it lies within its cell."""
    enlarged = functional.interpolate(logits[None], scale_factor=4, mode="bilinear")[0]
    return enlarged.softmax(0)[bn.Tissue.BURN].numpy()
