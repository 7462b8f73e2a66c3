"""Class activation maps of background, skin and burn, learnt from masks, at an eighth of the input's size."""

from collections.abc import Sequence

import torch
from torch import nn
from torch.nn import functional

import burnnode as bn
from burnnode_plugins.neural.tissue_maps import TISSUES

SCALES = 3
WIDTH = 64


class Attention(nn.Module):
    """A feature pyramid that segments twice: the second stage sees the contrast with this photo's skin."""

    def __init__(self, channels: Sequence[int]) -> None:
        super().__init__()
        # These names are the keys of stored weights.
        self.narrow = nn.ModuleList(nn.Sequential(nn.Dropout2d(0.1), _pointwise(count)) for count in channels)
        self.merge = nn.ModuleList(_ResidualBlock() for _ in channels)
        self.guess = nn.Conv2d(WIDTH, TISSUES, 1)
        self.revise = nn.Sequential(
            _pointwise(2 * (WIDTH + 3)), _ResidualBlock(), nn.Conv2d(WIDTH, TISSUES, 1)
        )

    def forward(self, scales: Sequence[torch.Tensor], pictures: torch.Tensor) -> list[torch.Tensor]:
        """`scales` run from fine to coarse. Gives the logits of both stages."""
        state = scales[-1].new_zeros(1, 1, 1, 1)
        for features, narrow, merge in list(zip(scales, self.narrow, self.merge, strict=True))[::-1]:
            state = merge(
                narrow(features) + functional.interpolate(state, features.shape[2:], mode="bilinear")
            )
        guess = self.guess(state)

        colours = functional.adaptive_avg_pool2d(pictures, (state.shape[2], state.shape[3]))
        grey = colours.mean(1, keepdim=True)
        state = torch.cat([state, grey + 12 * (colours - grey)], 1)  # tints are faint beside brightness
        skin = guess.detach().softmax(1)[:, bn.Tissue.SKIN, None]
        mean_skin = (state * skin).sum((2, 3), keepdim=True) / (skin.sum((2, 3), keepdim=True) + 1)
        return [guess, guess + self.revise(torch.cat([state, state - mean_skin], 1))]


class _ResidualBlock(nn.Sequential):
    def __init__(self) -> None:
        super().__init__(nn.Conv2d(WIDTH, WIDTH, 3, padding=1, groups=WIDTH, bias=False), _pointwise(WIDTH))

    def forward(self, state: torch.Tensor) -> torch.Tensor:
        return state + super().forward(state)


def _pointwise(channels: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(channels, WIDTH, 1, bias=False), nn.BatchNorm2d(WIDTH), nn.ReLU())
