"""Graded images, as the views and embeddings that a network learns from."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
import torch

import burnnode as bn
from burnnode_plugins.inhalation import field, nclahe, views
from burnnode_plugins.inhalation.encoders import Encoder
from burnnode_plugins.neural import hardware, loop

BATCH = 8


def enhanced(example: bn.Example) -> field.Field:
    return nclahe.enhance(field.without_lettering(field.crop(example.read_image().pixels)))


def views_of(example: bn.Example, count: int, side: int, rng: np.random.Generator) -> list[field.Field]:
    """The plain view, as in grading, and then augmented ones. They all stay with the image's patient."""
    whole = enhanced(example)
    return [views.resized(whole, side), *(views.augmented(whole, side, rng) for _ in range(count - 1))]


@torch.no_grad()
def embed(
    encoder: Encoder, examples: Sequence[bn.Example], count: int, training: bn.Training
) -> torch.Tensor:
    """Shape (examples, views, features). A frozen encoder sees each view once, whatever the epochs."""
    rng = loop.seeded(training, "views")
    tracked = training.progress.track(examples, "Describing the images")
    fields = (view for example in tracked for view in views_of(example, count, encoder.side, rng))
    embedded = []
    while batch := list(islice(fields, BATCH)):
        with hardware.fast_precision():
            embedded.append(encoder(batch).float().cpu())
    return torch.cat(embedded).unflatten(0, (len(examples), count))
