"""The encoder and the decoder together, and what they make of one picture."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn import functional

import burnnode as bn
from burnnode_plugins import edges
from burnnode_plugins.dense.decoder import Decoder
from burnnode_plugins.dense.encoder import Adapters, Encoded, Encoder, working_size
from burnnode_plugins.dense.pose import Pose
from burnnode_plugins.neural import hardware, weights

MAP_CELLS = 8  # along a patch's side
# Models of release 0.2.0 name none of these.
DEFAULT_SETTINGS = {
    "grid": 24,
    "cells": 2,
    "adapted": False,
    "zooms": 0,
    "min_presence": 0.5,
    "min_presence_without_edge": 0.8,
    "fine_grid": None,
    "backbone_checksum": None,
}


@dataclass(frozen=True, eq=False)
class Look:
    """`probability` maps the wound and `body` any skin. `description` is what the heads judge by."""

    probability: NDArray[np.float32]
    body: NDArray[np.float32]
    description: NDArray[np.float32]


class Network(nn.Module):
    def __init__(self, settings: Mapping[str, Any]) -> None:
        super().__init__()
        self.settings = settings = {**DEFAULT_SETTINGS, **settings}
        self.encoder = Encoder(settings["grid"], settings["cells"], settings["backbone_checksum"])
        self.adapters = Adapters(self.encoder) if settings["adapted"] else None
        self.decoder = Decoder(settings["cells"])

    @classmethod
    def of(cls, model: bn.Model) -> Self:
        network = cls(model.settings)
        own = {name: it for name, it in model.arrays.items() if name.startswith(("adapters.", "decoder."))}
        weights.restore(network, own)
        if network.adapters:
            network.adapters.merge()
        return network.to(hardware.device()).eval()

    def forward(self, pictures: Sequence[bn.Pixels]) -> list[torch.Tensor]:
        return self.decoder(self.encoder(pictures))

    @torch.no_grad()
    def look(self, pixels: bn.Pixels, grid: int | None = None) -> Look:
        picture = edges.resize(pixels, *working_size(pixels, grid or self.encoder.grid))
        pose = Pose.of(picture)
        encoded = self.encoder([pose.apply(picture)])
        first_guess, *_, last_guess = self.decoder(encoded)
        # Enlarging logits, and not probabilities, keeps an edge where it lies within its cell.
        logits = functional.interpolate(
            last_guess, scale_factor=MAP_CELLS / self.encoder.cells, mode="bilinear"
        )
        shares = logits[0].softmax(0).cpu().numpy()
        wound, body = shares[bn.Tissue.BURN], 1 - shares[bn.Tissue.BACKGROUND]
        return Look(pose.undo(wound), pose.undo(body), _describe(encoded, first_guess[0]))


def _describe(encoded: Encoded, first_guess: torch.Tensor) -> NDArray[np.float32]:
    """The class tokens, then the mean features of the likeliest wound.

    The first guess is softer than the last, and still points somewhere when a burn is faint.
    """
    wound = first_guess.log_softmax(0)[bn.Tissue.BURN].flatten().softmax(0)
    return torch.cat([encoded.summary[0], wound @ encoded.patches[0].flatten(0, 1)]).cpu().numpy()
