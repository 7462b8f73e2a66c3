"""DINOv2's small vision transformer (Oquab et al., 2024), with timm's weights, names and arithmetic.

It is written out because importing timm takes a third of a cold start.
"""

from collections.abc import Mapping, Sequence

import torch
from torch import nn
from torch.nn import functional

WIDTH, HEADS, DEPTH, PATCH = 384, 6, 12, 14
PUBLISHED_GRID = 37


class VisionTransformer(nn.Module):
    """Takes pictures of any size in whole patches. Its positions are resampled once, for `grid` squared."""

    def __init__(self, weights: Mapping[str, torch.Tensor], grid: int, fused_attention: bool) -> None:
        super().__init__()
        self.grid = grid
        self.pretrained_cfg = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}
        self.patch_embed = nn.ModuleDict({"proj": nn.Conv2d(3, WIDTH, PATCH, PATCH)})
        self.cls_token = nn.Parameter(torch.empty(1, 1, WIDTH))
        self.pos_embed = nn.Parameter(torch.empty(1, 1 + grid**2, WIDTH))
        self.blocks = nn.ModuleList(_Block(fused_attention) for _ in range(DEPTH))
        self.norm = _layer_norm()
        positions = _resampled(weights["pos_embed"], PUBLISHED_GRID, (grid, grid))
        self.load_state_dict({**weights, "pos_embed": positions}, assign=True)

    def forward(self, pictures: torch.Tensor, blocks: Sequence[int]) -> list[torch.Tensor]:
        """What those blocks give, normalized, as (pictures, 1 + patches, WIDTH). The class token is first."""
        patches = self.patch_embed["proj"](pictures)
        tokens = torch.cat([self.cls_token.expand(len(patches), 1, WIDTH), patches.flatten(2).mT], 1)
        tokens = tokens + _resampled(self.pos_embed, self.grid, patches.shape[2:])
        taken = []
        for number, block in enumerate(self.blocks):
            tokens = block(tokens)
            if number in blocks:
                taken.append(self.norm(tokens))
        return taken


class _Linear(nn.Linear):
    def reset_parameters(self) -> None:
        """Its weights are loaded. Drawing random ones, even on the meta device, takes 0.25 s."""


class _Block(nn.Module):
    def __init__(self, fused_attention: bool) -> None:
        super().__init__()
        self.fused_attention = fused_attention
        self.norm1, self.norm2 = _layer_norm(), _layer_norm()
        self.attn = nn.ModuleDict({"qkv": _Linear(WIDTH, 3 * WIDTH), "proj": _Linear(WIDTH, WIDTH)})
        self.mlp = nn.ModuleDict({"fc1": _Linear(WIDTH, 4 * WIDTH), "fc2": _Linear(4 * WIDTH, WIDTH)})
        self.ls1, self.ls2 = (nn.ParameterDict({"gamma": torch.empty(WIDTH)}) for _ in range(2))

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        tokens = tokens + self._attend(self.norm1(tokens)) * self.ls1["gamma"]
        hidden = functional.gelu(self.mlp["fc1"](self.norm2(tokens)))
        return tokens + self.mlp["fc2"](hidden) * self.ls2["gamma"]

    def _attend(self, tokens: torch.Tensor) -> torch.Tensor:
        query, key, value = self.attn["qkv"](tokens).unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        if self.fused_attention:
            heads = functional.scaled_dot_product_attention(query, key, value)
        else:
            heads = (query * query.shape[-1] ** -0.5 @ key.mT).softmax(-1) @ value
        return self.attn["proj"](heads.transpose(1, 2).flatten(2))


def _layer_norm() -> nn.LayerNorm:
    return nn.LayerNorm(WIDTH, eps=1e-6)


def _resampled(positions: torch.Tensor, grid: int, shape: Sequence[int]) -> torch.Tensor:
    """The class token's embedding, and those of `grid` squared patches stretched to that shape."""
    patches = positions[:, 1:].unflatten(1, (grid, grid)).permute(0, 3, 1, 2)
    patches = functional.interpolate(patches, tuple(shape), mode="bicubic", antialias=True)
    return torch.cat([positions[:, :1], patches.flatten(2).mT], 1)
