"""What `burnnode train tensor` runs: one model for both variants, with a checkpoint after each part."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import burnnode as bn
from burnnode_plugins import documents, negatives, validation
from burnnode_plugins.tensor.improved import Improved, appearance, lessons, views
from burnnode_plugins.tensor.improved.forest import FOLDS, Forest, Samples
from burnnode_plugins.tensor.improved.lessons import Picture
from burnnode_plugins.tensor.merging import Arrays
from burnnode_plugins.tensor.options import TensorOptions
from burnnode_plugins.tensor.paper import Paper, reference

MOST_VARIED_PHOTOS = 300  # a larger set varies only some of its photos, which bounds the time and memory
VIEWS_OF_A_NEGATIVE = 4
BURNS_MISSED = 1.5  # per cent of unseen training photos that may be taken for healthy

TOO_FEW_MASKS = "tensor needs masks of several patients' burns; add a `mask` column, or more rows"

ROUNDS = {"first guesses": lessons.guesses, "blocks in context": lessons.blocks, "outlines": lessons.verdicts}
_BLOCKS = {"depth": 5, "min_samples_leaf": 100, "max_features": 0.2, "l2_regularization": 10}
_LEVELS = {"depth": 4, "min_samples_leaf": 40, "max_features": 0.3}
_PICTURES = {"depth": 3, "min_samples_leaf": 10, "max_features": 0.1}
FORESTS: dict[str, dict[str, Any]] = {
    "body_guess": {**_BLOCKS, "max_iter": 48, "learning_rate": 0.2},
    "burn_guess": {**_BLOCKS, "max_iter": 80, "learning_rate": 0.12},
    "body": {**_BLOCKS, "max_iter": 24, "learning_rate": 0.25},
    "burn": {**_BLOCKS, "max_iter": 96, "learning_rate": 0.1},
    "level": {**_LEVELS, "max_iter": 120, "learning_rate": 0.05},
    "presence": {**_PICTURES, "max_iter": 240, "learning_rate": 0.08},
}


def train(training: bn.Training) -> bn.Model:
    if len({example.patient for example in training.examples if example.read_mask}) < 2:
        raise bn.CannotTrain(TOO_FEW_MASKS)
    others, held_back = negatives.from_folder(training.options.negatives)
    # The arrays are small, so threads gain little, and on a busy machine they mostly wait for each other.
    with threadpool_limits(1):
        model = _Run(training, others).model()
    _validate(Improved(model, TensorOptions()), training, held_back)
    return model


def extend(model: bn.Model, training: bn.Training) -> bn.Model:
    """The paper's way of learning from corrections: more labelled centres to be nearest to."""
    if not any(example.read_mask for example in training.examples):
        raise bn.CannotTrain("only photos with masks can join the reference; add a `mask` column")
    training.progress.say("Only variant=paper uses the reference. For the default, train without `extend`.")
    grown = {name: np.concatenate([model.arrays[name], new]) for name, new in _reference(training).items()}
    model = bn.Model(model.analyzer, model.settings, {**model.arrays, **grown})
    _validate(Paper(model, TensorOptions(variant="paper")), training, [])
    return model


def _validate(method: Improved | Paper, training: bn.Training, held_back: Sequence[bn.Pixels]) -> None:
    def outline(pixels: bn.Pixels) -> bn.Result:
        return bn.Result([bn.Segment(bn.BURN, method.segment(pixels).burn)])

    validation.report(outline, training, held_back, gives_depth=False)


def _reference(training: bn.Training) -> Arrays:
    photos = [
        reference.labelled_centres(example.read_image().pixels, example.read_mask())
        for example in training.progress.track(training.examples, "Labelling centres")
        if example.read_mask
    ]
    return reference.pooled(photos, training.seed)


@dataclass
class _Run:
    training: bn.Training
    others: Sequence[bn.Pixels]

    def model(self) -> bn.Model:
        arrays: Arrays = {}
        forests: dict[str, Forest] = {}
        for title in ROUNDS:
            learnt = self._resumed(title, partial(self._round, title, forests))
            forests |= {
                name: Forest.from_arrays(learnt, name) for name in FORESTS if f"{name}.leaf" in learnt
            }
            arrays |= learnt
        arrays |= self._resumed("reference centres", partial(_reference, self.training))
        settings = {
            "rank": self.training.options.rank,
            "forests": list(forests),
            "least_presence": arrays.pop("least_presence").item(),
        }
        return bn.Model("tensor", settings, arrays)

    def _resumed(self, title: str, learn: Callable[[], Arrays]) -> Arrays:
        folder = self.training.checkpoints / title
        try:
            return dict(bn.Model.open(folder, "tensor").arrays)
        except bn.Unavailable:
            arrays = learn()
        bn.Model("tensor", {}, arrays).save(folder)
        return arrays

    def _round(self, title: str, forests: dict[str, Forest]) -> Arrays:
        seed, track = self.training.seed, self.training.progress.track
        rng = np.random.default_rng([seed, len(forests)])
        drawn = defaultdict(list)
        for picture in track(self._pictures, f"Sampling {title}"):
            for name, some in ROUNDS[title](picture, forests, rng).items():
                drawn[name].append(some)
        arrays: Arrays = {}
        for name in track(list(drawn), f"Learning {title}"):
            samples = Samples(*(np.concatenate(part, axis=-1) for part in zip(*drawn[name], strict=True)))
            forest = Forest.fit(samples, max_bins=63, random_state=seed, **FORESTS[name])
            arrays |= forest.to_arrays(name)
            if name == "presence":
                arrays["least_presence"] = self._least_presence(forest, drawn[name])
        return arrays

    def _least_presence(self, forest: Forest, samples: Sequence[Samples]) -> np.ndarray:
        odds = [
            forest.predict(sample.features, picture.fold)
            for picture, sample in zip(self._pictures, samples, strict=True)
            if picture.kind == "original" and picture.teaches_outline
        ]
        return np.minimum(np.percentile(odds, [BURNS_MISSED]), 0)

    @cached_property
    def _pictures(self) -> list[Picture]:
        tables = appearance.estimated_tensors(self.training.options.rank)
        pictures = [
            Picture(
                appearance.describe(view.pixels, tables), lessons.block_tissues(view.tissues), fold, view.kind
            )
            for view, fold in self._views()
        ]
        if len({picture.fold for picture in pictures if picture.teaches_outline}) < 2:
            raise bn.CannotTrain(TOO_FEW_MASKS)
        return pictures

    def _views(self) -> Iterator[tuple[views.View, int]]:
        """Each with its fold. All the views of one patient share a fold."""
        examples, track = self.training.examples, self.training.progress.track
        rng = np.random.default_rng(self.training.seed)
        masked = [example for example in examples if example.read_mask]
        patients = dict.fromkeys(example.patient for example in [*masked, *examples])
        folds = {patient: place % FOLDS for place, patient in enumerate(patients)}
        for example in track(examples, "Describing the photos"):
            pixels, fold = example.read_image().pixels, folds[example.patient]
            if not example.read_mask:
                yield views.of_unmasked(pixels), fold
                continue
            photo = views.of_photo(pixels, example.read_mask(), rng)
            yield next(photo), fold
            if rng.random() < MOST_VARIED_PHOTOS / len(masked):
                yield from ((view, fold) for view in photo)
                document = (documents.form, documents.screenshot)[rng.integers(2)](rng)
                yield views.of_other_subject(document, rng), fold
        if not self.others:
            return
        for place, pixels in enumerate(track(self.others, "Describing the negatives")):
            for _ in range(VIEWS_OF_A_NEGATIVE):
                yield views.of_other_subject(pixels, rng), place % FOLDS
