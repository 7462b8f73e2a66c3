"""Training photos, held in memory. What their masks leave unsaid is filled in by the shipped model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

import burnnode as bn
from burnnode_plugins import edges
from burnnode_plugins.bam import SHIPPED_MODEL, Bam
from burnnode_plugins.bam.predictor import Predictor
from burnnode_plugins.bam.samples import Photo

ROOM_TO_ZOOM = 256  # pixels beyond the network's input


def read(example: bn.Example, depths: Sequence[str], side: int) -> Photo:
    pixels, kept = example.read_image().pixels, side + ROOM_TO_ZOOM
    if pixels[..., 0].size > kept**2:
        pixels = edges.resize(pixels, kept, kept)
    tissues = _fitted(example.read_mask(), pixels) if example.read_mask else None
    return Photo(pixels, tissues, depths.index(example.label) if example.label else None)


def to_outline(photos: Sequence[Photo], training: bn.Training) -> list[Photo]:
    """Those with a mask; or all of them, model-labelled, if none has one."""
    return _completed([photo for photo in photos if photo.tissues is not None] or photos, training)


def without_background(photos: Sequence[Photo], training: bn.Training) -> list[Photo]:
    return [
        replace(photo, pixels=photo.pixels * np.asarray(photo.tissues != bn.Tissue.BACKGROUND)[..., None])
        for photo in _completed(photos, training)
    ]


def _completed(photos: Sequence[Photo], training: bn.Training) -> list[Photo]:
    """Each with a mask of background, skin and burn, from the starting model or else the shipped one."""
    completed = list(photos)
    lacking = [i for i, p in enumerate(photos) if p.tissues is None or bn.Tissue.NOT_BURN in p.tissues]
    if lacking:
        labeller = Predictor(training.start or bn.Model.open(SHIPPED_MODEL, Bam.name))
        for index in training.progress.track(lacking, "Completing the masks"):
            photo = photos[index]
            tissues = _fitted(labeller.observe(photo.pixels).tissues.argmax(0).astype(np.uint8), photo.pixels)
            if photo.tissues is not None:
                unsaid = photo.tissues == bn.Tissue.NOT_BURN
                tissues = np.where(unsaid, np.minimum(tissues, np.uint8(bn.Tissue.SKIN)), photo.tissues)
            completed[index] = replace(photo, tissues=tissues)
    return completed


def _fitted(tissues: NDArray[np.uint8], pixels: bn.Pixels) -> NDArray[np.uint8]:
    return edges.resize_tissues(tissues, *pixels.shape[:2])
