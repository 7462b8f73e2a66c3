"""A decoded frame with the values that it stores, and its way to 8-bit RGB."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydicom.dataset import Dataset
from pydicom.pixels import apply_color_lut

from burnnode.api import Pixels
from burnnode.imaging.colour import ybr_to_rgb

RGB, YBR, PALETTE = "RGB", "YBR_FULL", "PALETTE COLOR"
GAMUT_MARGIN = 16  # levels of 255, for what lossy compression adds
MAX_SHARE_OUT_OF_GAMUT = 0.02


@dataclass(frozen=True, eq=False)
class Samples:
    """`model` is what the values are, whatever a header says. `profile` is the stream's own."""

    values: NDArray[Any]
    bits: int
    model: str
    profile: bytes | None = None

    def as_ybr_if_possible(self) -> Self:
        """For a stream and a header that disagree on RGB and YCbCr, either of which may be the wrong one.

        Three quarters of all triples, light skin and black among them, are no colour if read as YCbCr.
        """
        step = max(1, min(self.values.shape[:2]) // 64)
        probe = _to_8_bits(self.values[::step, ::step], self.bits).astype(np.float32) - [0, 128, 128]
        colours = probe @ [[1, 1, 1], [0, -0.344, 1.772], [1.402, -0.714, 0]]
        outside = (np.abs(colours - 127.5) > 127.5 + GAMUT_MARGIN).any(axis=-1)
        return replace(self, model=YBR if outside.mean() <= MAX_SHARE_OUT_OF_GAMUT else RGB)

    def to_rgb(self, header: Dataset) -> Pixels:
        """May overwrite `values`. `header` has the palette."""
        if self.model == PALETTE:
            indices = np.arange(1 << 8 * self.values.itemsize, dtype=np.uint16)
            colours = apply_color_lut(indices, header)[:, :3]
            # Some writers put 8-bit colours in entries that they declare as 16-bit.
            palette = _to_8_bits(colours, 16 if colours.max() > 255 else 8)
            return palette[self.values.reshape(self.values.shape[:2])]
        pixels = _to_8_bits(self.values, self.bits)
        return ybr_to_rgb(pixels) if self.model == YBR else pixels


def _to_8_bits(samples: NDArray[Any], bits: int) -> Pixels:
    if bits > 8:
        samples = samples >> (bits - 8)
    elif bits < 8:
        samples = samples.astype(np.uint16) * 255 // ((1 << bits) - 1)
    return np.require(samples, np.uint8, ["C", "W"])
