"""The network's maps and scores for one photo. Every map is square, and is stretched over the photo."""

from functools import cached_property

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

import burnnode as bn
from burnnode_plugins import edges
from burnnode_plugins.bam.grad_cam import grad_cam
from burnnode_plugins.bam.network import Network
from burnnode_plugins.negatives import Window

ROTATIONS = 4
WINDOW_THRESHOLD = 0.2  # of attention's peak
CONTEXT = 2.0  # a window's side, as a multiple of the bounding box's
MIN_WINDOW = 0.2  # of the photo's shorter side


class Activations:
    """Outputs are averaged over the four 90 degree rotations, so they do not depend on orientation."""

    @torch.no_grad()
    def __init__(self, network: Network, pixels: bn.Pixels, side: int) -> None:
        self.network, self.side = network, side
        self.picture = edges.resize(pixels, side, side)
        rotated = network.as_input([np.rot90(self.picture, rotation) for rotation in range(ROTATIONS)])
        self._last_layer, scales = network(rotated)
        stage_logits = network.attention(scales, rotated)[-1]
        upright = torch.stack([each.rot90(-rotation, (1, 2)) for rotation, each in enumerate(stage_logits)])
        logits = functional.interpolate(upright.mean(0, keepdim=True), (side, side), mode="bilinear")[0]
        self.tissues: NDArray[np.float32] = logits.softmax(0).cpu().numpy()
        self.presence = float(network.presence(self._last_layer).mean().sigmoid())

    @property
    def attention(self) -> NDArray[np.float32]:
        """The probability of burn."""
        return self.tissues[bn.Tissue.BURN]

    @property
    def body(self) -> bn.Mask:
        return self.tissues[bn.Tissue.BACKGROUND] < 0.5

    def window(self, pixels: bn.Pixels) -> Window:
        """The bounding box of the attended pixels, widened to include some skin."""
        attended = self.attention >= WINDOW_THRESHOLD * self.attention.max()
        left, top, width, height = cv2.boundingRect(attended.view(np.uint8))
        shape = np.array(pixels.shape[:2])
        corner, size = np.array([[top, left], [height, width]]) * shape / self.side
        extents = np.minimum(max(CONTEXT * size.max(), MIN_WINDOW * shape.min()), shape)
        first = np.clip(corner + (size - extents) / 2, 0, shape - extents).round().astype(int)
        last = first + np.ceil(extents).astype(int)
        return np.s_[first[0] : last[0], first[1] : last[1]]

    @cached_property
    def without_background(self) -> Activations:
        """Section 2.4.1."""
        return Activations(self.network, self.picture * self.body[..., None], self.side)

    @torch.no_grad()
    def depth_logits(self) -> NDArray[np.float32]:
        assert self.network.depth
        return self.network.depth(self._last_layer).mean(0).cpu().numpy()

    def grad_cam(self) -> NDArray[np.float32]:
        """For the likeliest depth; or for "burn", if the network knows no depths."""
        return grad_cam(self._last_layer[0], self.network.depth or self.network.presence, self.side)

    @torch.no_grad()
    def first_layer(self) -> NDArray[np.float32]:
        """Shape (channels, side, side). The layer halves its input, so the picture is doubled first."""
        doubled = self.network.as_input([edges.resize(self.picture, 2 * self.side, 2 * self.side)])
        return self.network.first_layer(doubled)[0].contiguous().cpu().numpy()
