"""Drawn pictures of a burnt limb, for demos and benchmarks. They show no real person."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from burnnode.api import Mask, Pixels
from burnnode.measure.marker import tags

DRAWING_SIZE = 1024  # a larger picture is drawn at this size, enlarged, and given grain
GRAIN_TILE = 509
MARKER_MM, PIXELS_PER_MM = 20, 8  # makes the forearm about 9 cm wide

DRAPE = (44, 112, 104)
SKIN, FLUSHED_SKIN, FRECKLE = (222, 180, 152), (220, 150, 130), (160, 112, 84)
RAW, DEEP_RED, MOIST, SLOUGH = (196, 92, 82), (146, 52, 48), (222, 136, 122), (226, 186, 146)
PEELED_EDGE, WHITE = (132, 78, 64), (255, 250, 245)
INK, PAPER = (34, 32, 34), (240, 237, 230)

Field = NDArray[Any]


def draw_burn(rows: int, columns: int, seed: int = 0) -> tuple[Pixels, Mask]:
    """The picture, marked "synthetic" in a corner, and where its burn is. One seed gives one scene."""
    shrink = min(1.0, DRAWING_SIZE / max(rows, columns))
    canvas = _Canvas(max(1, round(rows * shrink)), max(1, round(columns * shrink)), seed)
    colours, burn_depth = _draw_scene(canvas)
    pixels = cv2.resize(
        colours.clip(0, 255).astype(np.uint8), (columns, rows), interpolation=cv2.INTER_LINEAR
    )
    _add_grain(pixels, canvas.random)
    _sign(pixels)
    level = (128 + 1000 * burn_depth).clip(0, 255).astype(np.uint8)
    return np.asarray(pixels, np.uint8), cv2.resize(level, (columns, rows)) >= 128


def draw_burn_with_marker() -> tuple[Pixels, Mask]:
    """The demo's picture: a printed marker lies on the arm, beside the burn."""
    pixels, burn = draw_burn(1200, 1600)
    _lay_marker(pixels, MARKER_MM, top=400, left=1310)
    return pixels, burn


def draw_leg_with_marker(seed: int, marker_mm: int) -> tuple[Pixels, Mask]:
    """Upright, with the marker above the burn. The larger the marker, the thicker the leg."""
    pixels, burn = draw_burn(1200, 900, seed)
    _lay_marker(pixels, marker_mm, top=30, left=300)
    return pixels, burn


def _lay_marker(pixels: Pixels, side_mm: int, top: int, left: int) -> None:
    cell = MARKER_MM * PIXELS_PER_MM // tags.CELLS  # every marker is drawn at one size
    white = tags.pattern(side_mm).repeat(cell, axis=0).repeat(cell, axis=1)
    pixels[top : top + len(white), left : left + len(white)] = np.where(white[..., None], PAPER, INK)


class _Canvas:
    """Coordinates along and across the arm, in units of the picture's shorter side."""

    def __init__(self, rows: int, columns: int, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.size = columns, rows
        y, x = np.indices((rows, columns), np.float32)
        x, y = (x - columns / 2) / min(self.size), (y - rows / 2) / min(self.size)
        angle = self.random.uniform(-0.3, -0.1) + (np.pi / 2 if rows > columns else 0)
        cos, sin = float(np.cos(angle)), float(np.sin(angle))
        self.along, self.across = x * cos + y * sin, y * cos - x * sin

    def noise(self, cells: int, octaves: int = 1, stretch: int = 1) -> Field:
        """Smooth blotches of about unit strength, `cells` of them across, with finer ones on top."""
        total = np.zeros(self.size[::-1], np.float32)
        for octave in range(octaves):
            count = cells * 2**octave
            coarse = self.random.standard_normal((count, max(2, count * 4 // 3 // stretch)), np.float32)
            coarse = coarse.T if self.size[1] > self.size[0] else coarse
            total += cv2.resize(coarse, self.size, interpolation=cv2.INTER_CUBIC) * 0.55**octave
        return total


def _draw_scene(canvas: _Canvas) -> tuple[Field, Field]:
    """The colours, and how far inside the burn each pixel is (negative outside)."""
    half_width = 0.32 - 0.075 * np.tanh(2.2 * canvas.along) + 0.004 * canvas.noise(4)
    offset = (canvas.across - 0.02 * np.sin(3 * canvas.along)) / half_width
    facing = np.sqrt((1 - offset**2).clip(0, 1))

    burn_depth = np.minimum(_burn_shape(canvas), (0.86 - np.abs(offset)) * half_width)
    arm = _skin(canvas)
    _paint(arm, FLUSHED_SKIN, 0.6 * _ramp(burn_depth, -0.035, 0))
    _paint(arm, _wound(canvas, burn_depth), _ramp(burn_depth, -0.004, 0.004))
    arm *= (0.58 + 0.44 * facing - 0.09 * offset.clip(-1, 1))[..., None] ** np.array(
        [0.85, 1.05, 1.15], np.float32
    )
    _paint(arm, WHITE, 0.12 * np.exp(-(((offset + 0.35) / 0.25) ** 2)))

    shadow = 1 - 0.6 * _ramp(np.abs(offset - 0.12), 1.35, 0.9)
    folds = 1 + 0.09 * canvas.noise(7, 3, stretch=4) + 0.03 * canvas.noise(300)
    scene = np.array(DRAPE, np.float32) * (shadow * folds)[..., None]
    _paint(scene, arm, _ramp(np.abs(offset), 1.0, 0.985))
    return scene, burn_depth


def _burn_shape(canvas: _Canvas) -> Field:
    """A scald: one main patch, and a smaller one where the liquid ran."""
    along, across = canvas.along + 0.025 * canvas.noise(5, 2), canvas.across + 0.02 * canvas.noise(5, 2)
    patch = 0.17 - np.hypot((along + 0.1) / 1.55, across + 0.03)
    run = 0.085 - np.hypot((along - 0.19) / 1.7, across - 0.07)
    return np.asarray(np.maximum(patch, run) + 0.007 * canvas.noise(16, 3))


def _skin(canvas: _Canvas) -> Field:
    skin = (
        np.array(SKIN, np.float32) * (1 + 0.012 * canvas.noise(8, 4) + 0.016 * canvas.noise(260))[..., None]
    )
    _paint(skin, FLUSHED_SKIN, 0.25 * _ramp(canvas.noise(10, 3), -0.5, 2.5))
    _paint(skin, FRECKLE, 0.4 * _ramp(canvas.noise(110), 2.5, 3.2))
    return skin


def _wound(canvas: _Canvas, depth: Field) -> Field:
    wound = np.array(RAW, np.float32) * (1 + 0.04 * canvas.noise(90, 2))[..., None]
    _paint(wound, DEEP_RED, 0.7 * _ramp(canvas.noise(12, 5) - 8 * depth, -0.8, 1.6))
    _paint(wound, MOIST, 0.75 * _ramp(canvas.noise(9, 5) + 9 * depth, 0.3, 2.4))
    _paint(wound, SLOUGH, 0.55 * _ramp(canvas.noise(16, 5), 0.6, 2.2) * _ramp(depth, 0.03, 0.08))
    _paint(wound, PEELED_EDGE, 0.8 * _ramp(depth, 0.014, 0.004) * _ramp(canvas.noise(14, 4), -0.4, 0.8))
    _paint(wound, WHITE, 0.75 * _ramp(canvas.noise(130), 1.3, 2.3) * _ramp(canvas.noise(9), -0.3, 1))
    return wound


def _ramp(field: Field, start: float, end: float) -> Field:
    """Rises smoothly from 0 at `start` to 1 at `end`."""
    share = ((field - start) / (end - start)).clip(0, 1)
    return np.asarray(share * share * (3 - 2 * share))


def _paint(picture: Field, colour: Field | tuple[int, int, int], opacity: Field) -> None:
    picture += (np.asarray(colour, np.float32) - picture) * opacity[..., None]


def _add_grain(pixels: Field, random: np.random.Generator) -> None:
    """A sensor's noise, without which an enlarged picture would compress far better than a photo."""
    tile = random.integers(0, 7, (GRAIN_TILE, GRAIN_TILE, 1), np.uint8).repeat(3, axis=2)
    strip = np.tile(tile, (1, pixels.shape[1] // GRAIN_TILE + 1, 1))[:, : pixels.shape[1]]
    for top in range(0, len(pixels), GRAIN_TILE):
        band = pixels[top : top + GRAIN_TILE]
        cv2.subtract(band, strip[: len(band)], band)


def _sign(pixels: Field) -> None:
    side = min(pixels.shape[:2])
    corner = side // 40, len(pixels) - side // 40
    thickness = max(1, side // 500)
    cv2.putText(
        pixels, "synthetic", corner, cv2.FONT_HERSHEY_SIMPLEX, side / 1000, WHITE, thickness, cv2.LINE_AA
    )
