"""What `burnnode train tensor` runs: one model for both variants, with a checkpoint after each part."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import burnnode as bn
from burnnode_plugins import validation
from burnnode_plugins.extra_data import Extras
from burnnode_plugins.tensor.improved import Improved, sampling, training_set
from burnnode_plugins.tensor.improved.boosting import BoostedTrees, Samples
from burnnode_plugins.tensor.improved.sampling import Picture
from burnnode_plugins.tensor.merging import Arrays
from burnnode_plugins.tensor.options import TensorOptions
from burnnode_plugins.tensor.paper import Paper, reference

MISS_PERCENTILE = 2  # per cent of training photos that may be taken for healthy, out of fold
MAX_PRESENCE_THRESHOLD = -0.5  # log odds; below even, because a missed burn is the worse mistake

TOO_FEW_MASKS = (
    "tensor needs masks of several patients, or of one with --from; add a `mask` column, or more patients"
)

STAGES = {
    "first guesses": sampling.first_stage_samples,
    "blocks in context": sampling.second_stage_samples,
    "outlines": sampling.picture_samples,
}
_BLOCKS = {"depth": 5, "min_samples_leaf": 100, "max_features": 0.2, "l2_regularization": 10}
_LEVELS = {"depth": 4, "min_samples_leaf": 40, "max_features": 0.3}
_PICTURES = {"depth": 4, "min_samples_leaf": 10, "max_features": 0.1}
BOOSTERS: dict[str, dict[str, Any]] = {
    "body_guess": {**_BLOCKS, "max_iter": 48, "learning_rate": 0.2},
    "burn_guess": {**_BLOCKS, "max_iter": 80, "learning_rate": 0.12},
    "body": {**_BLOCKS, "max_iter": 24, "learning_rate": 0.25},
    "burn": {**_BLOCKS, "max_iter": 128, "learning_rate": 0.1},
    "wound": {**_BLOCKS, "depth": 6, "max_features": 0.15, "max_iter": 128, "learning_rate": 0.12},
    "level": {**_LEVELS, "max_iter": 120, "learning_rate": 0.05},
    "presence": {**_PICTURES, "max_iter": 300, "learning_rate": 0.08},
}
# In fine-tuning, the weight of the starting model's leaves. Blocks give far more samples than pictures.
PRIORS = {
    "body_guess": 3e4,
    "burn_guess": 3e4,
    "wound": 3e4,
    "body": 3e4,
    "burn": 3e3,
    "level": 3e3,
    "presence": 1e3,
}
# Only these are refitted when there are no negatives. The others would learn to take faces for burns.
OUTLINE_BOOSTERS = ("burn", "level")


def train(training: bn.Training) -> bn.Model:
    options, start = training.options, training.start
    if len({example.patient for example in training.examples if example.read_mask}) < (1 if start else 2):
        raise bn.CannotTrain(TOO_FEW_MASKS)
    if start and "rank" in options.model_fields_set and options.rank != start.settings["rank"]:
        raise bn.CannotTrain(
            f"--from keeps the starting model's rank, {start.settings['rank']}; leave out `rank`"
        )
    extras, held_out = Extras.read(options)
    settings = dict(start.settings) if start else {"rank": options.rank, "forests": list(BOOSTERS)}
    # The arrays are small, so threads gain little, and on a busy machine they mostly wait for each other.
    with threadpool_limits(1):
        model = _TrainingRun(training, extras, settings).model()
    _validate(Improved(model, TensorOptions()), training, held_out.without_wounds)
    return model


def extend(model: bn.Model, training: bn.Training) -> bn.Model:
    """The paper's way of learning from corrections: more labelled centres to be nearest to."""
    if training.start:
        raise bn.CannotTrain("`extend` and --from both name a model to start from; give one of them")
    if not any(example.read_mask for example in training.examples):
        raise bn.CannotTrain("only photos with masks can join the reference; add a `mask` column")
    training.progress.say("Only variant=paper uses the reference. To teach the default too, use --from.")
    model = bn.Model(model.analyzer, model.settings, {**model.arrays, **_reference(training, model)})
    _validate(Paper(model, TensorOptions(variant="paper")), training, [])
    return model


def _validate(method: Improved | Paper, training: bn.Training, held_out: Sequence[bn.Pixels]) -> None:
    def outline(pixels: bn.Pixels) -> bn.Result:
        return bn.Result([bn.Segment(bn.BURN, method.segment(pixels).burn)])

    validation.report(outline, training, held_out, gives_depth=False)


def _reference(training: bn.Training, start: bn.Model | None) -> Arrays:
    photos = [
        reference.labelled_centres(example.read_image().pixels, example.read_mask())
        for example in training.progress.track(training.examples, "Labelling centres")
        if example.read_mask
    ]
    pooled = reference.pooled(photos, training.seed)
    return {name: np.concatenate([start.arrays[name], new]) if start else new for name, new in pooled.items()}


@dataclass
class _TrainingRun:
    training: bn.Training
    extras: Extras
    settings: dict[str, Any]

    def model(self) -> bn.Model:
        start = self.training.start
        arrays: Arrays = dict(start.arrays) if start else {}
        for title in STAGES:
            arrays |= self._checkpointed(title, partial(self._fit_stage, title, arrays))
        arrays |= self._checkpointed("reference centres", partial(_reference, self.training, start))
        if not start:
            self.settings["least_presence"] = arrays.pop("least_presence").item()
        return bn.Model("tensor", self.settings, arrays)

    def _checkpointed(self, title: str, learn: Callable[[], Arrays]) -> Arrays:
        folder = self.training.checkpoints / f"{title} {self.extras.digest()}"
        try:
            return dict(bn.Model.open(folder, "tensor").arrays)
        except bn.Unavailable:
            arrays = learn()
        bn.Model("tensor", {}, arrays).save(folder)
        return arrays

    def _fit_stage(self, title: str, known: Arrays) -> Arrays:
        """Trees that are `known` already come from the starting model, and are refitted."""
        seed, track = self.training.seed, self.training.progress.track
        boosters = {
            name: BoostedTrees.from_arrays(known, name) for name in BOOSTERS if f"{name}.leaf" in known
        }
        rng = np.random.default_rng([seed, list(STAGES).index(title)])
        drawn = defaultdict(list)
        for picture in track(self._pictures, f"Sampling {title}"):
            for name, some in STAGES[title](picture, boosters, rng).items():
                drawn[name].append(some)
        arrays: Arrays = {}
        for name in track([name for name in drawn if name in self._trainable], f"Learning {title}"):
            samples = Samples(*(np.concatenate(part, axis=-1) for part in zip(*drawn[name], strict=True)))
            if name in boosters:
                arrays |= boosters[name].refit(samples, PRIORS[name]).to_arrays(name)
                continue
            booster = BoostedTrees.fit(samples, max_bins=63, random_state=seed, **BOOSTERS[name])
            arrays |= booster.to_arrays(name)
            if name == "presence":
                arrays["least_presence"] = self._min_presence(booster, drawn[name])
        return arrays

    def _min_presence(self, booster: BoostedTrees, samples: Sequence[Samples]) -> np.ndarray:
        odds = [
            booster.predict(sample.features, picture.fold)
            for picture, sample in zip(self._pictures, samples, strict=True)
            if picture.kind == "original" and picture.has_outline
        ]
        return np.minimum(np.percentile(odds, [MISS_PERCENTILE]), MAX_PRESENCE_THRESHOLD)

    @cached_property
    def _trainable(self) -> Sequence[str]:
        originals = (picture for picture in self._pictures if picture.kind == "original")
        has_negatives = self.extras.without_wounds or not all(picture.burn.any() for picture in originals)
        return self.settings["forests"] if has_negatives or not self.training.start else OUTLINE_BOOSTERS

    @cached_property
    def _pictures(self) -> list[Picture]:
        pictures = training_set.pictures(self.training, self.extras, self.settings["rank"])
        folds = {picture.fold for picture in pictures if picture.has_outline}
        if len(folds) < 2 and not self.training.start:
            raise bn.CannotTrain(TOO_FEW_MASKS)
        return pictures
