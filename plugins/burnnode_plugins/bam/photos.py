"""Training photos, held in memory. Missing and binary masks are completed with pseudo-labels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

import burnnode as bn
from burnnode_plugins import edges
from burnnode_plugins.bam import SHIPPED_MODEL, Bam
from burnnode_plugins.bam.predictor import Predictor
from burnnode_plugins.bam.samples import Photo

ZOOM_MARGIN = 256  # pixels beyond the network's input


def read(example: bn.Example, depths: Sequence[str], side: int) -> Photo:
    pixels, kept = example.read_image().pixels, side + ZOOM_MARGIN
    if pixels[..., 0].size > kept**2:
        pixels = edges.resize(pixels, kept, kept)
    tissues = _resized_like(example.read_mask(), pixels) if example.read_mask else None
    return Photo(pixels, tissues, depths.index(example.label) if example.label else None)


def to_outline(photos: Sequence[Photo], training: bn.Training) -> list[Photo]:
    """Those with a mask; or all of them, model-labelled, if none has one."""
    return _pseudo_labelled([photo for photo in photos if photo.tissues is not None] or photos, training)


def without_background(photos: Sequence[Photo], training: bn.Training) -> list[Photo]:
    return [
        replace(photo, pixels=photo.pixels * np.asarray(photo.tissues != bn.Tissue.BACKGROUND)[..., None])
        for photo in _pseudo_labelled(photos, training)
    ]


def _pseudo_labelled(photos: Sequence[Photo], training: bn.Training) -> list[Photo]:
    """Each with a mask of background, skin and burn, from the starting model or else the shipped one."""
    completed = list(photos)
    incomplete = [i for i, p in enumerate(photos) if p.tissues is None or bn.Tissue.NOT_BURN in p.tissues]
    if incomplete:
        labeller = Predictor(training.start or bn.Model.open(SHIPPED_MODEL, Bam.name))
        for index in training.progress.track(incomplete, "Completing the masks"):
            photo = photos[index]
            tissues = _resized_like(
                labeller.activations(photo.pixels).tissues.argmax(0).astype(np.uint8), photo.pixels
            )
            if photo.tissues is not None:
                unspecified = photo.tissues == bn.Tissue.NOT_BURN
                tissues = np.where(unspecified, np.minimum(tissues, np.uint8(bn.Tissue.SKIN)), photo.tissues)
            completed[index] = replace(photo, tissues=tissues)
    return completed


def _resized_like(tissues: NDArray[np.uint8], pixels: bn.Pixels) -> NDArray[np.uint8]:
    return edges.resize_tissues(tissues, *pixels.shape[:2])
