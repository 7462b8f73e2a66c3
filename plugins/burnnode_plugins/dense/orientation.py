"""One standard way up for a picture, so that a turned or mirrored photo gives the very same result."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

import burnnode as bn


@dataclass(frozen=True)
class Orientation:
    """The flips and transposition that put the centre of brightness in one eighth of the frame."""

    row_step: int
    column_step: int
    transposed: bool

    @classmethod
    def of(cls, pixels: bn.Pixels) -> Self:
        green = pixels[..., 1]  # of one channel, so that a colour cast changes nothing
        down, across = (
            np.linspace(-1, 1, len(profile)) @ profile / len(profile)
            for profile in (green.mean(axis=1), green.mean(axis=0))
        )
        return cls(-1 if down > 0 else 1, -1 if across > 0 else 1, bool(abs(across) > abs(down)))

    def apply(self, array: NDArray) -> NDArray:
        flipped = array[:: self.row_step, :: self.column_step]
        return np.ascontiguousarray(flipped.swapaxes(0, 1) if self.transposed else flipped)

    def undo(self, array: NDArray) -> NDArray:
        flipped = array.swapaxes(0, 1) if self.transposed else array
        return np.ascontiguousarray(flipped[:: self.row_step, :: self.column_step])
