"""Random views of a picture, as another camera, light or angle would have given it. Needs no torch."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

import burnnode as bn
from burnnode_plugins import edges


@dataclass(frozen=True)
class Augmentation:
    """The limits of each change; a zero turns that change off."""

    zoom: tuple[float, float] = (0.9, 1.5)
    stretch: float = 0.25  # of the aspect ratio, as a logarithm
    degrees: float = 20
    quarter_turns: bool = True
    reflect: bool = True
    cast: float = 0.12  # of each channel's gain, as a logarithm
    tone: float = 0.25  # of exposure, gamma and saturation, as logarithms
    optics: float = 0.3  # the share of views that are blurred, and of those that are sharpened and noisy

    def __call__(self, pixels: bn.Pixels, size: tuple[int, int], rng: np.random.Generator) -> bn.Pixels:
        """A view of `size` (rows, columns)."""
        return self.with_mask(pixels, np.zeros((1, 1), np.uint8), size, rng)[0]

    def with_mask(
        self, pixels: bn.Pixels, mask: NDArray[np.uint8], size: tuple[int, int], rng: np.random.Generator
    ) -> tuple[bn.Pixels, NDArray[np.uint8]]:
        """A view, and the mask moved with it. The mask may cover the picture at another resolution."""
        zoom = np.exp(rng.uniform(*np.log(self.zoom)))
        zooms = zoom * np.exp(rng.uniform(-0.5, 0.5) * self.stretch * np.array([1, -1]))
        turns = int(rng.integers(4)) if self.quarter_turns else 0
        step = -1 if self.reflect and rng.random() < 0.5 else 1
        pixels, mask = (np.ascontiguousarray(np.rot90(array, turns)[:, ::step]) for array in (pixels, mask))

        rows, columns = (max(1, round(side)) for side in size * zooms)
        pixels = edges.resize(pixels, rows, columns)
        mask = edges.resize_tissues(mask, rows, columns)
        angle = rng.uniform(-self.degrees, self.degrees)
        motion = np.asarray(cv2.getRotationMatrix2D(((columns - 1) / 2, (rows - 1) / 2), angle, 1), float)
        motion[:, 2] += np.round(rng.random(2) * (size[1] - columns, size[0] - rows))
        border = cv2.BORDER_REFLECT if self.reflect else cv2.BORDER_CONSTANT

        def move(array: NDArray[np.uint8], method: int) -> NDArray[np.uint8]:
            return np.asarray(cv2.warpAffine(array, motion, size[::-1], flags=method, borderMode=border))

        return self.relight(move(pixels, cv2.INTER_CUBIC), rng), move(mask, cv2.INTER_NEAREST)

    def relight(self, pixels: bn.Pixels, rng: np.random.Generator) -> bn.Pixels:
        """Change colour and sharpness, and move nothing."""
        exposure, gamma, saturation = np.exp(rng.uniform(-self.tone, self.tone, 3))
        gains = np.exp(rng.uniform(-self.cast, self.cast, 3)) * min(exposure, 1.1)
        mixing = (saturation * np.eye(3) + (1 - saturation) / 3) * gains[:, None]
        curve = np.round(255 * np.linspace(0, 1, 256) ** gamma).astype(np.uint8)
        view = cv2.LUT(cv2.transform(pixels, mixing), curve).astype(np.float32)
        lens = rng.random()
        if lens < self.optics:
            view = np.asarray(cv2.GaussianBlur(view, (0, 0), rng.uniform(0.4, 1.5)))
        elif lens < 2 * self.optics:
            view += rng.uniform(0.3, 1.5) * (view - cv2.GaussianBlur(view, (0, 0), 1))
            view += rng.uniform(0, 4) * rng.standard_normal((*view.shape[:2], 1), np.float32)
        return view.clip(0, 255).round().astype(np.uint8)
