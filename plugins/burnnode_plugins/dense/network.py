"""The encoder and the decoder together, and their prediction for one picture."""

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
from burnnode_plugins.dense.orientation import Orientation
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
class Prediction:
    """`probability` maps the wound and `body` any skin. `embedding` is the heads' input."""

    probability: NDArray[np.float32]
    body: NDArray[np.float32]
    embedding: NDArray[np.float32]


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
    def predict(self, pixels: bn.Pixels, grid: int | None = None) -> Prediction:
        picture = edges.resize(pixels, *working_size(pixels, grid or self.encoder.grid))
        orientation = Orientation.of(picture)
        encoded = self.encoder([orientation.apply(picture)])
        first_logits, *_, last_logits = self.decoder(encoded)
        # Enlarging logits, and not probabilities, keeps an edge where it lies within its cell.
        logits = functional.interpolate(
            last_logits, scale_factor=MAP_CELLS / self.encoder.cells, mode="bilinear"
        )
        shares = logits[0].softmax(0).cpu().numpy()
        wound, body = shares[bn.Tissue.BURN], 1 - shares[bn.Tissue.BACKGROUND]
        return Prediction(orientation.undo(wound), orientation.undo(body), _embed(encoded, first_logits[0]))


def _embed(encoded: Encoded, first_logits: torch.Tensor) -> NDArray[np.float32]:
    """The class tokens, then the mean features of the likeliest wound.

    The first prediction is softer than the last, and still points somewhere when a burn is faint.
    """
    wound = first_logits.log_softmax(0)[bn.Tissue.BURN].flatten().softmax(0)
    return torch.cat([encoded.summary[0], wound @ encoded.patches[0].flatten(0, 1)]).cpu().numpy()
