"""From graded images to a calibrated model."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import burnnode as bn
from burnnode_plugins.inhalation import encoders, fine_tuning, ordinal, recipe, samples, scales
from burnnode_plugins.inhalation.airway_check import REFERENCES, AirwayCheck
from burnnode_plugins.inhalation.task import Task, task_of
from burnnode_plugins.neural import calibration, loop, weights


class _Fitted(NamedTuple):
    """A frozen backbone is stored only as its checksum. `logits` are NaN for an image never left out."""

    arrays: dict[str, NDArray]
    backbone_checksum: str | None
    logits: NDArray


def train(training: bn.Training) -> bn.Model:
    if start := training.start:
        training = replace(training, options=fine_tuning.options_from(start, training.options))
    training = scales.with_scale(training)
    options, task = training.options, task_of(training)
    encoder = encoders.of_model(start) if start else encoders.build(task.backbone)
    check = AirwayCheck(encoder, start)
    check.learn(task.examples, task.classes)
    all_layers = not start and (options.fine_tune or task.backbone in encoders.PLAIN_CONVOLUTIONS)
    arrays, checksum, logits = (_fit_all_layers if all_layers else _fit_head)(encoder, task, training)
    if scores := _scores(task, logits) if task.folds else None:
        training.progress.say(
            "Of {images} images left out in folds, {accuracy:.0%} got their grade and {within_one:.0%} were "
            "within one.".format(**scores)
        )
    settings = {
        "scale": options.scale,
        "grades": task.grades,
        "backbone": task.backbone,
        "backbone_checksum": checksum,
        "airway_limit": check.limit,
        "cautions": task.cautions,
        "options": options.model_dump(mode="json"),
        "images": len(task.examples),
        "patients": len({example.patient for example in task.examples}),
        "left_out": scores,
    }
    return bn.Model("inhalation", settings, arrays | {REFERENCES: check.references})


def _fit_head(encoder: encoders.Encoder, task: Task, training: bn.Training) -> _Fitted:
    embedded = loop.checkpointed(
        training,
        "descriptions",
        lambda: samples.embed(encoder, task.examples, training.options.views, training),
    )
    grade_values = [int(grade) for grade in task.grades]
    if start := training.start:
        layer, logits = fine_tuning.fit(start, embedded.numpy(), task.classes, grade_values, task.folds)
        return _Fitted(encoders.own_arrays(start) | _head(layer), start.settings["backbone_checksum"], logits)
    if training.options.variant == "paper":
        _, layer, logits = _by_recipe(task, [list(views) for views in embedded], None, training)
    else:
        layer, logits = ordinal.fit_tuned(embedded.numpy(), task.classes, grade_values, task.folds)
    return _Fitted(_head(layer), encoder.checksum(), logits)


def _fit_all_layers(encoder: encoders.Encoder, task: Task, training: bn.Training) -> _Fitted:
    side, rng = encoder.side, loop.seeded(training, "views")
    images = [
        samples.views_of(example, training.options.views, side, rng)
        for example in training.progress.track(task.examples, "Preparing the images")
    ]
    classifier, layer, logits = _by_recipe(task, images, partial(encoders.build, task.backbone), training)
    assert classifier.encoder is not None
    return _Fitted(weights.to_arrays(classifier.encoder) | _head(layer), None, logits)


def _by_recipe(
    task: Task, images: Sequence[Sequence[Any]], new_encoder: Any, training: bn.Training
) -> tuple[recipe.Classifier, ordinal.Layer, NDArray]:
    """One run, as it can be long. The largest fold is left out of it, and calibrates the scores."""
    held_out = max(task.folds, key=np.sum)
    train_images = list(compress(images, ~held_out))
    targets = task.classes[~held_out].tolist()
    classifier = recipe.fit(new_encoder, train_images, targets, len(task.grades), training.options, training)
    logits = np.full((len(images), len(task.grades)), np.nan)
    logits[held_out] = classifier.logits([views[0] for views in compress(images, held_out)])
    temperature = calibration.fit_temperature(logits[held_out], task.classes[held_out])
    weight, bias = (part.detach().cpu().numpy() / temperature for part in classifier.head.parameters())
    return classifier, (weight, bias), logits


def _head(layer: ordinal.Layer) -> dict[str, NDArray]:
    return {name: part.astype(np.float32) for name, part in zip(encoders.HEAD, layer, strict=True)}


def _scores(task: Task, logits: NDArray) -> dict[str, float]:
    held_out, grade_values = ~np.isnan(logits[:, 0]), np.array(task.grades, int)
    misses = np.abs(grade_values[logits[held_out].argmax(axis=1)] - grade_values[task.classes[held_out]])
    return {
        "images": len(misses),
        "accuracy": round(float(np.mean(misses == 0)), 3),
        "within_one": round(float(np.mean(misses <= 1)), 3),
    }
