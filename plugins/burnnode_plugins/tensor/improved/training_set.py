"""Every picture that one training run learns from, described, and with its fold."""

from collections.abc import Iterator, Sequence

import numpy as np

import burnnode as bn
from burnnode_plugins.composites import Composer, Kind
from burnnode_plugins.composites.framing import Traced
from burnnode_plugins.extra_data import Extras
from burnnode_plugins.tensor.improved import appearance, sampling, views
from burnnode_plugins.tensor.improved.boosting import FOLDS
from burnnode_plugins.tensor.improved.sampling import Picture

MAX_AUGMENTED_PHOTOS = 300  # of a larger set, only some are augmented, to bound time and memory
COMPOSITES: dict[Kind, float] = {  # for each augmented photo
    "close_up": 1.5,
    "wide_shot": 0.7,
    "healthy_skin": 0.8,
    "burnt_face": 2.5,
    "healthy_face": 3,
    "other_wound": 0.7,
    "scene": 3,
    "endoscopy": 1.7,
    "document": 2,
}


def pictures(training: bn.Training, extras: Extras, rank: int) -> list[Picture]:
    tables = appearance.estimated_tensors(rank)
    return [
        Picture(
            appearance.describe(view.pixels, tables), sampling.block_tissues(view.tissues), fold, view.kind
        )
        for view, fold in _views(training, extras)
    ]


def _views(training: bn.Training, extras: Extras) -> Iterator[tuple[views.View, int]]:
    """All the views of one patient share a fold, and a composite is made within one fold."""
    examples, track = training.examples, training.progress.track
    rng = np.random.default_rng(training.seed)
    masked = [example for example in examples if example.read_mask]
    # Masked photos come first, so that every fold gets its share of them.
    folds = bn.patient_folds([example.patient for example in [*masked, *examples]], FOLDS)
    augmented: list[list[Traced]] = [[] for _ in range(FOLDS)]
    for example in track(examples, "Describing the photos"):
        pixels, fold = example.read_image().pixels, folds[example.patient]
        if not example.read_mask:
            yield views.of_unmasked(pixels), fold
            continue
        photo = views.of_photo(pixels, example.read_mask(), rng)
        original = next(photo)
        yield original, fold
        if rng.random() < MAX_AUGMENTED_PHOTOS / len(masked):
            yield from ((view, fold) for view in photo)
            augmented[fold].append(Traced(original.pixels, original.tissues))

    plan = []
    for fold, burns in enumerate(augmented):
        composer = Composer(burns, Extras(**{name: _part(its, fold) for name, its in vars(extras).items()}))
        plan += [(composer, kind, fold) for kind in composer.repeated(COMPOSITES)]
    for composer, kind, fold in track(plan, "Describing the composites"):
        pixels, tissues = composer(kind, appearance.SIDE, rng)
        yield views.View(kind, views.relit(pixels, rng), tissues), fold


def _part[T](extras: Sequence[T], fold: int) -> Sequence[T]:
    """A contiguous slice, because consecutive files often show the same person."""
    return extras[fold * len(extras) // FOLDS : (fold + 1) * len(extras) // FOLDS]
