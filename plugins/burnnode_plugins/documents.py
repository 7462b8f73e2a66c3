"""Drawn forms and screens, for training: pictures that a camera may send and that hold no burn."""

import string

import cv2
import numpy as np

import burnnode as bn

LETTERS = list(string.ascii_letters + string.digits + "         ")


def form(rng: np.random.Generator) -> bn.Pixels:
    """A printed page on white or tinted paper, with text, boxes and stamps."""
    rows, columns = rng.integers(500, 900, 2)
    page = np.full((rows, columns, 3), 255 - rng.integers(0, rng.choice([8, 70]), 3), np.uint8)
    spacing = int(rng.integers(18, 50))
    for top in range(spacing, rows, spacing):
        left = int(rng.integers(10, 60))
        ink = _colour(rng) if rng.random() < 0.2 else (30, 30, 30)
        if rng.random() < 0.8:
            _write(page, (left, top), spacing, ink, rng)
        if rng.random() < 0.4:
            cv2.rectangle(page, (left - 4, top + 5 - spacing), (int(columns) - left, top + 5), ink)
    for _ in range(rng.integers(4)):
        axes = rng.integers(15, 110, 2).tolist()
        cv2.ellipse(page, _point(page, rng), axes, 0, 0, 360, _colour(rng), int(rng.choice([-1, 2, 4])))
    return page


def screenshot(rng: np.random.Generator) -> bn.Pixels:
    """A light or dark screen, with coloured panels, text and a trace."""
    rows, columns = rng.integers(400, 700), rng.integers(500, 1000)
    screen = np.full((rows, columns, 3), rng.choice([0, 35, 200, 245]), np.uint8)
    for _ in range(rng.integers(2, 10)):
        cv2.rectangle(
            screen, _point(screen, rng), _point(screen, rng), _colour(rng), int(rng.choice([-1, 2]))
        )
    for _ in range(rng.integers(4, 25)):
        _write(screen, _point(screen, rng), int(rng.integers(16, 50)), _colour(rng), rng)
    steps = np.arange(0, columns, 6)
    trace = np.column_stack([steps, rng.integers(rows) + rng.normal(0, 8, len(steps)).cumsum()])
    cv2.polylines(screen, [trace.astype(np.int32)], False, _colour(rng), 2)
    return screen


def _write(
    page: bn.Pixels, start: tuple[int, int], height: int, ink: tuple[int, ...], rng: np.random.Generator
) -> None:
    text = "".join(rng.choice(LETTERS, rng.integers(5, 60)))
    cv2.putText(page, text, start, cv2.FONT_HERSHEY_SIMPLEX, height / 50, ink, 1, cv2.LINE_AA)


def _point(page: bn.Pixels, rng: np.random.Generator) -> tuple[int, int]:
    return int(rng.integers(page.shape[1])), int(rng.integers(page.shape[0]))


def _colour(rng: np.random.Generator) -> tuple[int, ...]:
    """Half are reds and pinks, which are the ones that could pass for a burn."""
    if rng.random() < 0.5:
        return tuple(rng.integers((170, 20, 20), (256, 170, 170)).tolist())
    return tuple(rng.integers(0, 256, 3).tolist())
