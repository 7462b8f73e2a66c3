"""What the airway check learns from and is scored on: endoscopy, also badly damaged, and all else."""

import csv
from itertools import cycle

import cv2
import numpy as np
import PIL.Image

from burnnode_plugins import documents
from tests.support.airway import injured, on_screen, real_frames
from tests.support.requirements import real_data

ENDOSCOPY = ("larynx", "colon")
LAST_LARYNX_LEARNT = 42  # neighbouring frames look alike
COATINGS = [(20, 17, 15), (70, 62, 58), (170, 165, 150), (205, 185, 120), (90, 10, 15)]  # soot to blood


def for_training():
    """Each as (source, pixels). Half of the endoscopy is damaged."""
    rng = np.random.default_rng(0)
    burns = cycle(list(_photos("burn-depth", "train"))[::-1])
    for source, frames in _endoscopy("train").items():
        for frame in frames:
            for view in range(8):
                seen = _part(frame, rng) if view else frame
                seen = _damaged(seen, next(burns), rng) if view % 2 else seen
                yield source, _as_recorded(seen, rng, 0.5) if view else seen
    for source, pictures in _others("train", rng).items():
        for picture in list(pictures)[:200]:
            yield source, _as_recorded(picture, rng, 0.15)
            if source in ("face", "wound"):
                yield source, _as_recorded(_part(picture, rng), rng, 0.15)


def for_scoring():
    """Other pictures, and damage that is drawn in another way. Each as (source, state, pixels)."""
    for source, frames in _endoscopy("val").items():
        for seed, frame in enumerate(frames):
            grey = frame.mean(axis=2, keepdims=True)
            yield source, "as recorded", frame
            yield source, "60% soot", injured(frame, 6, seed)
            yield source, "96% soot", injured(frame, 9, seed)
            yield source, "dark", injured(frame, 4, seed) // 4
            yield source, "pale", (0.15 * frame + 0.85 * grey + (30, 28, 15)).clip(0, 255).astype(np.uint8)
    for source, pictures in _others("val", np.random.default_rng(1)).items():
        for picture in list(pictures)[:75]:
            yield source, "as recorded", picture


def _endoscopy(split):
    larynx = real_frames()[:LAST_LARYNX_LEARNT] if split == "train" else real_frames()[LAST_LARYNX_LEARNT:]
    return {"larynx": larynx, "colon": list(_photos("colonoscopy", split))}


def _others(split, rng):
    faces = list(_photos("healthy-faces", split))
    limbs = list(_photos("burn-masks", split))
    return {
        "burn": [*limbs[::3], *list(_photos("burn-depth", split))[:: 2 if split == "train" else 1]],
        "skin": [_part(picture, rng, 0.3, 0.5) for picture in [*faces[::2], *limbs[1::2]]],
        "wound": [
            *list(_photos("other-wounds", split))[::6],
            *list(_photos("other-wounds", split, "close-ups.csv"))[::2],
        ],
        "face": faces,
        "scene": _photos("scenes", split),
        "document": [draw(rng) for _ in range(20) for draw in (documents.form, documents.screenshot)],
    }


def _photos(name, split, manifest="manifest.csv"):
    with (real_data(name) / manifest).open() as table:
        rows = [row for row in csv.DictReader(table) if row["split"] == split]
    for row in rows:
        with PIL.Image.open(real_data(name) / row["image"]) as photo:
            photo.thumbnail((768, 768))
            yield np.array(photo.convert("RGB"))


def _part(picture, rng, least=0.55, most=0.9):
    """A square from near the middle, turned."""
    side = int(min(picture.shape[:2]) * rng.uniform(least, most))
    top, left = (int((room - side) * rng.uniform(0.25, 0.75)) for room in picture.shape[:2])
    return np.rot90(picture[top : top + side, left : left + side], rng.integers(4)).copy()


def _damaged(frame, burn, rng):
    """Patches of a coating, or of a real burn's surface, under the frame's own light."""
    frame = cv2.resize(frame, (384, 384)).astype(np.float32)
    light = (frame.mean(axis=2, keepdims=True) / frame.mean()).clip(0, 2)
    for _ in range(rng.integers(1, 3)):
        noise = sum(
            cv2.resize(rng.normal(size=(cells, cells)), (384, 384), interpolation=cv2.INTER_CUBIC)
            / cells**0.5
            for cells in rng.integers((3, 12, 50), (8, 40, 120))
        )
        cover = ((np.quantile(noise, rng.uniform(0.2, 0.95)) - noise) * rng.uniform(3, 30)).clip(0, 1)
        coating = np.array(COATINGS[rng.integers(len(COATINGS))]) * light
        if rng.random() < 0.25:
            coating = cv2.resize(_part(burn, rng, 0.2, 0.35), (384, 384)) * light * 0.7
        frame += cover[..., None] * rng.uniform(0.7, 1) * (coating - frame)
    return frame.clip(0, 255).astype(np.uint8)


def _as_recorded(picture, rng, share_in_a_scope):
    """Light, colour, sharpness and the field's shape vary in both classes, so that they decide little."""
    grey = picture.mean(axis=2, keepdims=True)
    tinted = (grey + (picture - grey) * rng.uniform(0.4, 1.2)) * rng.uniform(0.9, 1.1, 3)
    picture = (tinted * rng.choice([0.3, 0.6, 1, 1, 1])).clip(0, 255).astype(np.uint8)
    zoom = min(1, rng.uniform(160, 700) / min(picture.shape[:2]))
    picture = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    if rng.random() < share_in_a_scope:
        return on_screen(picture, rng.choice(["circle", "octagon"]))[0]
    return picture
