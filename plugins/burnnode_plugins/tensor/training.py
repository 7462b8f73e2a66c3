"""What `burnnode train tensor` runs."""

import burnnode as bn
from burnnode_plugins.tensor import reference


def train(training: bn.Training) -> bn.Model:
    photos = [
        reference.labelled_centres(example.read_image().pixels, example.read_mask())
        for example in training.progress.track(training.examples, "Labelling cluster centres")
        if example.read_mask
    ]
    if not photos:
        raise bn.CannotTrain("tensor learns from masks, and there are none; add a `mask` column")
    return bn.Model("tensor", {}, reference.pooled(photos, training.seed))
