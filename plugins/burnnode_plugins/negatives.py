"""Pictures without a burn, for training: crops of masked photos, drawn documents and a site's own.

A crop is blurrier than its photo once both are at a model's input size. Train on crops that hold a burn
as well, or the model learns that blur means healthy.
"""

import string
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
from numpy.typing import NDArray

import burnnode as bn

Window = tuple[slice, slice]

MIN_WINDOW = 0.16  # of the photo's shorter side
BURN_MARGIN = 0.02  # tracings are not exact, so the skin beside one may be burnt
MAX_SIDE = 672
LETTERS = list(string.ascii_letters + string.digits + "         ")


def healthy_skin(tissues: NDArray[np.uint8], rng: np.random.Generator) -> Window | None:
    """A window of skin alone, to index both the photo and its `bn.Tissue` mask; None if there is no room."""
    return window_within((tissues == bn.Tissue.SKIN) & _clear_of_burn(tissues), rng)


def background(tissues: NDArray[np.uint8], rng: np.random.Generator) -> Window | None:
    """A window that shows no body."""
    return window_within(tissues == bn.Tissue.BACKGROUND, rng)


def burn_free(tissues: NDArray[np.uint8], rng: np.random.Generator) -> Window | None:
    """A window of anything but burn. This kind can be had from a binary mask too."""
    return window_within(_clear_of_burn(tissues), rng)


def window_within(region: bn.Mask, rng: np.random.Generator) -> Window | None:
    """A random square inside the region, most often a large one."""
    room = cv2.distanceTransform(np.pad(region, 1).view(np.uint8), cv2.DIST_C, 3)[1:-1, 1:-1]
    smallest = max(2, MIN_WINDOW * min(region.shape) / 2, 0.6 * room.max())
    centres = np.argwhere(room >= smallest)
    if not len(centres):
        return None
    row, column = rng.choice(centres)
    reach = int(room[row, column])
    return slice(row - reach + 1, row + reach), slice(column - reach + 1, column + reach)


def healed(
    pixels: bn.Pixels, tissues: NDArray[np.uint8], rng: np.random.Generator
) -> tuple[bn.Pixels, NDArray[np.uint8]] | None:
    """The photo and mask with the burn painted over in the skin's colour; None if there is little skin.

    Unlike a crop, this shows a whole healthy limb, sharp and in its surroundings. Shrink a large photo first.
    """
    side = min(tissues.shape)
    painted = ~_clear_of_burn(tissues, 2 * BURN_MARGIN) & (tissues != bn.Tissue.BACKGROUND)
    skin = (tissues == bn.Tissue.SKIN) & ~painted
    if skin.sum() <= painted.sum():
        return None

    def blur(values: NDArray, share: float) -> NDArray:
        return cv2.GaussianBlur(values.astype(np.float32), (0, 0), share * side)

    paint = pixels[skin].mean(axis=0)
    for share in (0.12, 0.05, 0.02):  # nearer skin overrides farther skin, where there is any
        paint = (blur(pixels * skin[..., None], share) + 0.02 * paint) / (blur(skin, share)[..., None] + 0.02)
    grain = np.median(np.abs(pixels - blur(pixels, 0.005))[skin])
    paint += rng.normal(0, 1.5 * grain, (*tissues.shape, 1))
    cover = np.maximum(blur(painted, 0.01) * (tissues != bn.Tissue.BACKGROUND), tissues == bn.Tissue.BURN)
    photo = pixels + cover[..., None] * (paint - pixels)
    return photo.clip(0, 255).astype(np.uint8), np.minimum(tissues, np.uint8(bn.Tissue.SKIN))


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


def from_folder(folder: Path | None) -> tuple[list[bn.Pixels], list[bn.Pixels]]:
    """Those to train on, and the last quarter to score: neighbours by name are often frames of one video."""
    if folder is None:
        return [], []
    pictures = []
    for path in sorted(folder.rglob("[!.]*")):
        if path.suffix.lower() in {".jpg", ".jpeg", ".png"}:
            try:
                with PIL.Image.open(path) as picture:
                    picture.thumbnail((MAX_SIDE, MAX_SIDE))
                    pictures.append(np.array(picture.convert("RGB")))
            except (OSError, PIL.Image.DecompressionBombError) as error:
                raise bn.CannotTrain(f"the negative {path} cannot be read ({error}); remove it") from error
    if not pictures:
        raise bn.CannotTrain(f"{folder} holds no JPEG or PNG pictures to use as negatives")
    kept = len(pictures) - len(pictures) // 4
    return pictures[:kept], pictures[kept:]


def _clear_of_burn(tissues: NDArray[np.uint8], margin: float = BURN_MARGIN) -> bn.Mask:
    distance = cv2.distanceTransform((tissues != bn.Tissue.BURN).view(np.uint8), cv2.DIST_C, 3)
    return distance > margin * min(tissues.shape)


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
