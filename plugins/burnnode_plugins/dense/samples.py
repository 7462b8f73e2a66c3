"""What the heads learn from: views of the training pictures, each embedded as the predictor would."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Literal, NamedTuple, TypedDict

import cv2
import numpy as np
import torch

import burnnode as bn
from burnnode_plugins import negatives
from burnnode_plugins.composites import Composer, Kind, Traced, framing, skin_tone
from burnnode_plugins.dense import search
from burnnode_plugins.dense.encoder import PATCH, working_size
from burnnode_plugins.dense.fitting import MAX_VIEWS_EACH
from burnnode_plugins.dense.network import Network
from burnnode_plugins.extra_data import Extra
from burnnode_plugins.neural import loop
from burnnode_plugins.neural.augment import Augmentation

Content = Literal["burn", "other wound", "endoscopy", "nothing"]

AUGMENTATION = Augmentation(zoom=(1, 1.25), stretch=0.15, degrees=5, cast=0.1, tone=0.15, optics=0.25)
WITHOUT_WOUNDS: dict[Kind, float] = {"healthy_skin": 3, "healthy_face": 2, "scene": 2, "document": 0.5}
TIGHT_VIEWS = 8  # of each burn, and half as many of its skin, which other views show too
SIDE = 2  # of a composite, in the network's sides, which leaves detail to zoom into


class Photo(NamedTuple):
    example: bn.Example
    picture: Extra


class View(NamedTuple):
    """`label` is set only on a view that teaches depth."""

    pixels: bn.Pixels
    content: Content
    label: str | None = None


class Sample(TypedDict):
    """`embedding` is of the view that shows most of the wound, and `overview` of the whole picture."""

    embedding: torch.Tensor
    overview: torch.Tensor
    outlined: bool
    content: Content
    label: str | None
    patient: str


Source = tuple[str, Callable[[np.random.Generator], Iterable[View]]]  # a patient, and their views


def labelled(photos: Sequence[Photo], total: int) -> list[Source]:
    """Each photo as it is, and then changed."""
    photos = [photo for photo in photos if photo.example.label]
    count = np.clip(round(total / max(1, len(photos))), 1, MAX_VIEWS_EACH)

    def views(photo: Photo, rng: np.random.Generator) -> Iterator[View]:
        augmented = [_augmented(photo.picture.pixels, rng) for _ in range(count - 1)]
        return (View(pixels, "burn", photo.example.label) for pixels in [photo.picture.pixels, *augmented])

    return [(photo.example.patient, partial(views, photo)) for photo in photos]


def burns(photos: Sequence[Photo], composer: Composer, grid: int) -> list[Source]:
    """Each traced burn in the forms that other wounds tend to have: cropped, far away and on darker skin."""
    side = SIDE * PATCH * grid

    def views(burn: Traced, rng: np.random.Generator) -> Iterator[View]:
        kind: Kind = "burnt_face" if composer.faces and rng.random() < 0.5 else "wide_shot"
        made = [burn, skin_tone.retoned(burn, rng), composer.of([burn])(kind, side, rng)]
        window = negatives.window_within(burn.wound, rng) if rng.random() < 0.4 else None
        made.append(burn.cropped(window) if window else framing.zoom(burn, side, rng))
        return (View(_augmented(it.pixels, rng), "burn") for it in made if it.wound.any())

    traced = [(example, Traced(pixels, it)) for example, (pixels, it) in photos if it is not None]
    return [(example.patient, partial(views, burn)) for example, burn in traced]


def other_wounds(wounds: Sequence[Extra], grid: int) -> list[Source]:
    """A traced wound is shown close up, since the clinic around it is no sign of its cause."""

    def views(wound: Extra, rng: np.random.Generator) -> Iterator[View]:
        pixels, tissues = wound
        if tissues is None:
            yield from (View(it, "other wound") for it in (pixels, _augmented(pixels, rng)))
        elif (traced := Traced(pixels, tissues)).wound.any():
            yield View(_augmented(framing.zoom(traced, SIDE * PATCH * grid, rng).pixels, rng), "other wound")

    return [(f"other wound {number}", partial(views, wound)) for number, wound in enumerate(wounds)]


def without_wounds(composer: Composer, grid: int) -> list[Source]:
    def views(kind: Kind, rng: np.random.Generator) -> Iterator[View]:
        view = composer(kind, PATCH * grid, rng)
        if not view.wound.any():
            yield View(_augmented(view.pixels, rng), "endoscopy" if kind == "endoscopy" else "nothing")

    kinds = composer.plan(WITHOUT_WOUNDS, 3 * len(composer.burns))
    kinds += ["endoscopy"] * (3 * len(composer.frames))
    return [(f"{kind} {number}", partial(views, kind)) for number, kind in enumerate(kinds)]


def tight_close_ups(photos: Sequence[Photo]) -> list[Source]:
    """Crops that are all burn and crops that are all skin, so that a missing edge or blur tells nothing."""

    def views(photo: Traced, rng: np.random.Generator) -> Iterator[View]:
        for number in range(TIGHT_VIEWS):
            windows: dict[Content, negatives.Window | None] = {
                "burn": negatives.window_within(photo.wound, rng),
                "nothing": negatives.healthy_skin(photo.tissues, rng) if number % 4 < 2 else None,
            }
            for content, window in windows.items():
                if window:
                    crop = photo.pixels[window]
                    yield View(_augmented(crop, rng) if number else crop, content)

    traced = [(example, Traced(pixels, it)) for example, (pixels, it) in photos if it is not None]
    return [(example.patient, partial(views, photo)) for example, photo in traced]


def embed(training: bn.Training, network: Network, sources: Sequence[Source], stage: str) -> list[Sample]:
    def samples() -> Iterator[Sample]:
        for number, (patient, views) in enumerate(training.progress.track(sources, stage)):
            for pixels, content, label in views(loop.seeded(training, stage, number)):
                detections = search.search(network, pixels, zooms=min(1, network.settings["zooms"]))
                largest = max(detections, key=lambda detection: detection.area)
                yield Sample(
                    embedding=torch.from_numpy(largest.prediction.embedding),
                    overview=torch.from_numpy(detections[0].prediction.embedding),
                    outlined=largest.area > 0,
                    content=content,
                    label=label,
                    patient=patient,
                )

    return loop.checkpointed(training, stage, lambda: list(samples())) if sources else []


def _augmented(pixels: bn.Pixels, rng: np.random.Generator) -> bn.Pixels:
    """Pictures of every class may be small or have a round black frame, so neither is a shortcut."""
    view = AUGMENTATION(pixels, working_size(pixels, int(rng.choice([8, 14, 20, 32]))), rng)
    if rng.random() < 0.08:
        rows, columns = view.shape[:2]
        field = np.zeros((rows, columns, 1), np.uint8)
        cv2.circle(
            field, (columns // 2, rows // 2), int(min(rows, columns) * rng.uniform(0.48, 0.62)), (1,), -1
        )
        view *= field
    return view
