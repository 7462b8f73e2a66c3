"""From the backbone's features to a map of background, skin and burn.

A burn shows best against the same person's skin in the same light. So each round compares every position
with the mean skin and mean burn of the previous prediction, and predicts again.
"""

import torch
from torch import nn
from torch.nn import functional

import burnnode as bn
from burnnode_plugins.dense.encoder import FEATURES, Encoded
from burnnode_plugins.neural.tissue_maps import TISSUES

WIDTH = 96
ROUNDS = 2
FEATURE_DROPOUT = 0.3
OPPONENT_COLOURS = [[1 / 3, 1 / 3, 1 / 3], [2, -2, 0], [1, 1, -2]]


class Decoder(nn.Module):
    mean: torch.Tensor
    deviation: torch.Tensor

    def __init__(self, cells: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(FEATURES))
        self.register_buffer("deviation", torch.ones(FEATURES))
        self.embed = nn.Sequential(nn.Conv2d(FEATURES, WIDTH, 1), _Block(), _Block())
        self.guess = nn.Conv2d(WIDTH, TISSUES, 1)
        self.rounds = nn.ModuleList(_Round(cells) for _ in range(ROUNDS))

    def forward(self, encoded: Encoded) -> list[torch.Tensor]:
        """The logits of the first prediction and of each round, as (pictures, TISSUES, rows, columns)."""
        patches, _, colours = encoded
        kept = functional.dropout(
            self.mean.new_ones(len(patches), 1, 1, FEATURES), FEATURE_DROPOUT, self.training
        )
        state = self.embed(((patches - self.mean) * (kept / self.deviation)).permute(0, 3, 1, 2))
        colours = functional.linear(colours / 64 - 2, self.mean.new_tensor(OPPONENT_COLOURS)).permute(
            0, 3, 1, 2
        )
        logits = [self.guess(state)]
        for step in self.rounds:
            state, guess = step(state, colours, logits[-1].detach())
            logits.append(guess)
        return logits


class _Block(nn.Sequential):
    def __init__(self) -> None:
        super().__init__(
            nn.Conv2d(WIDTH, WIDTH, 5, padding=2, groups=WIDTH),
            nn.GroupNorm(1, WIDTH),
            nn.Conv2d(WIDTH, 2 * WIDTH, 1),
            nn.GELU(),
            nn.Conv2d(2 * WIDTH, WIDTH, 1),
        )

    def forward(self, state: torch.Tensor) -> torch.Tensor:
        return state + super().forward(state)


class _Round(nn.Module):
    def __init__(self, cells: int) -> None:
        super().__init__()
        self.cells = cells
        inputs = 3 * (WIDTH + 3 * cells**2)
        self.compare = nn.Sequential(nn.Conv2d(inputs, WIDTH, 1), nn.GELU(), nn.Conv2d(WIDTH, WIDTH, 1))
        self.block = _Block()
        self.guess = nn.Sequential(nn.Conv2d(WIDTH, TISSUES * cells**2, 1), nn.PixelShuffle(cells))

    def forward(
        self, state: torch.Tensor, colours: torch.Tensor, guess: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        shares = functional.adaptive_avg_pool2d(guess.softmax(1), (state.shape[2], state.shape[3]))
        differences = [(state - mean).abs() for mean in _skin_and_burn(state, shares)]
        tints = [
            colours - mean for mean in _skin_and_burn(functional.avg_pool2d(colours, self.cells), shares)
        ]
        evidence = torch.cat(
            [state, *differences, functional.pixel_unshuffle(torch.cat([colours, *tints], 1), self.cells)], 1
        )
        state = self.block(state + self.compare(evidence.contiguous(memory_format=torch.channels_last)))
        return state, self.guess(state)


def _skin_and_burn(values: torch.Tensor, shares: torch.Tensor) -> tuple[torch.Tensor, ...]:
    """The mean of the values over each of the two tissues, fading to zero for one that is absent."""
    shares = shares[:, bn.Tissue.SKIN :]
    means = torch.einsum("btyx,bcyx->btc", shares, values) / (shares.sum((2, 3))[..., None] + 1)
    return means[..., None, None].unbind(1)
