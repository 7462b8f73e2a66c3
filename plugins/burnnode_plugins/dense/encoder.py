"""The backbone: pictures in, grids of features out. Training adjusts it by LoRA (Hu et al., 2022)."""

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import numpy as np
import torch
from safetensors.torch import load_file
from torch import nn

import burnnode as bn
from burnnode_plugins import edges
from burnnode_plugins.dense import vit
from burnnode_plugins.neural import backbones, hardware

BACKBONE = "vit_small_patch14_dinov2.lvd142m"
BLOCKS = [2, 5, 7, 9, 11]  # early ones hold colour and texture, late ones meaning
BLOCK_FEATURES = vit.WIDTH
FEATURES = BLOCK_FEATURES * len(BLOCKS)
PATCH = vit.PATCH
MAX_ASPECT = 3
FIRST_ADAPTED_BLOCK = 3
RANK = 16


class Encoded(NamedTuple):
    patches: torch.Tensor  # (pictures, rows, columns, FEATURES)
    summary: torch.Tensor  # (pictures, FEATURES), the class tokens
    colours: torch.Tensor  # (pictures, cells * rows, cells * columns, 3), from 0 to 255


def working_size(pixels: bn.Pixels, grid: int) -> tuple[int, int]:
    """Rows and columns for about `grid` squared patches in the photo's shape, whatever its resolution."""
    stretch = math.sqrt(min(max(pixels.shape[0] / pixels.shape[1], 1 / MAX_ASPECT), MAX_ASPECT))
    return PATCH * round(grid * stretch), PATCH * round(grid / stretch)


class Encoder:
    """`grid` counts patches along a square photo's side, and `cells` the colours along a patch's side."""

    def __init__(self, grid: int, cells: int, checksum: str | None = None) -> None:
        self.grid, self.cells = grid, cells
        is_cpu_bfloat16 = hardware.has_bfloat16() and hardware.device().type == "cpu"
        with backbones.opening(BACKBONE, checksum) as path:
            # With bfloat16 on a CPU, torch's fused attention takes twice as long.
            backbone = vit.VisionTransformer(load_file(path), grid, fused_attention=not is_cpu_bfloat16)
        self.backbone = backbone.to(hardware.device()).eval().requires_grad_(False)
        if is_cpu_bfloat16:
            for layer in self.backbone.blocks.modules():
                if isinstance(layer, nn.Linear):
                    layer.bfloat16()  # once, and not in every pass

    def __call__(self, pictures: Sequence[bn.Pixels]) -> Encoded:
        """The pictures have one size, in multiples of `PATCH`."""
        with hardware.fast_precision():
            blocks = self.backbone(backbones.as_input(pictures, self.backbone), BLOCKS)
        tokens = torch.cat(blocks, dim=-1).float()
        summary, patches = tokens[:, 0], tokens[:, 1:]
        rows, columns = (side // PATCH for side in pictures[0].shape[:2])
        colours = np.stack([edges.resize(it, self.cells * rows, self.cells * columns) for it in pictures])
        return Encoded(
            patches.unflatten(1, (rows, columns)), summary, torch.from_numpy(colours).to(patches.device)
        )


class Adapters(nn.ModuleList):
    """A change of low rank to each linear layer of the later blocks. It starts at none."""

    def __init__(self, encoder: Encoder) -> None:
        blocks = encoder.backbone.blocks[FIRST_ADAPTED_BLOCK:]
        self.layers = [layer for layer in blocks.modules() if isinstance(layer, nn.Linear)]
        super().__init__(_Adapter(layer) for layer in self.layers)

    @contextmanager
    def attached(self) -> Iterator[None]:
        """For training."""
        with ExitStack() as hooks:
            for layer, adapter in zip(self.layers, self, strict=True):
                hooks.enter_context(layer.register_forward_hook(adapter))
            yield

    @torch.no_grad()
    def merge(self) -> None:
        """For good, after which they cost no time."""
        for layer, adapter in zip(self.layers, self, strict=True):
            assert isinstance(adapter, _Adapter)
            layer.weight += adapter.change().to(layer.weight.device)


class _Adapter(nn.Module):
    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.down = nn.Parameter(torch.randn(layer.in_features, RANK) / math.sqrt(3 * layer.in_features))
        self.up = nn.Parameter(torch.zeros(RANK, layer.out_features))

    def change(self) -> torch.Tensor:
        return self.up.T @ self.down.T

    def forward(self, _: nn.Linear, inputs: tuple[torch.Tensor], output: torch.Tensor) -> torch.Tensor:
        return output + inputs[0] @ self.down @ self.up
