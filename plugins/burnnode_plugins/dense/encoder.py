"""The frozen backbone: a picture in, a grid of features out."""

import math
from typing import TypedDict

import torch

import burnnode as bn
from burnnode_plugins import edges
from burnnode_plugins.neural import backbones, hardware

BACKBONE = "vit_small_patch14_dinov2.lvd142m"
BLOCKS = [2, 5, 7, 9, 11]  # early ones hold colour and texture, late ones meaning
BLOCK_FEATURES = 384
FEATURES = BLOCK_FEATURES * len(BLOCKS)
PATCH = 14
GRID = 24  # patches along a square photo's side; other shapes get as many in all
MAX_ASPECT = 3
CELLS = 2  # along a patch's side, for colour and for the decoder's map


class Encoded(TypedDict):
    patches: torch.Tensor  # (rows, columns, FEATURES)
    summary: torch.Tensor  # (FEATURES,), the class tokens
    colours: torch.Tensor  # (CELLS * rows, CELLS * columns, 3), from 0 to 255


def working_size(pixels: bn.Pixels, grid: int = GRID) -> tuple[int, int]:
    """Rows and columns that keep the photo's shape, whatever its resolution."""
    stretch = math.sqrt(min(max(pixels.shape[0] / pixels.shape[1], 1 / MAX_ASPECT), MAX_ASPECT))
    return PATCH * round(grid * stretch), PATCH * round(grid / stretch)


class Encoder:
    def __init__(self, checksum: str | None = None) -> None:
        self.backbone = backbones.pretrained(
            BACKBONE,
            checksum,
            num_classes=0,
            img_size=GRID * PATCH,
            dynamic_img_size=True,
            weight_init="skip",
        )

    @torch.no_grad()
    def __call__(self, picture: bn.Pixels) -> Encoded:
        """The picture's sides must be multiples of `PATCH`."""
        with hardware.fast_precision():
            blocks = self.backbone.forward_intermediates(
                backbones.as_input([picture], self.backbone),
                indices=BLOCKS,
                norm=True,
                return_prefix_tokens=True,
                output_fmt="NLC",
                intermediates_only=True,
            )
        patches, summary = (torch.cat(tokens, dim=-1)[0].half() for tokens in zip(*blocks, strict=True))
        rows, columns = (side // PATCH for side in picture.shape[:2])
        colours = torch.from_numpy(edges.resize(picture, CELLS * rows, CELLS * columns))
        return Encoded(patches=patches.view(rows, columns, -1), summary=summary[0], colours=colours)
