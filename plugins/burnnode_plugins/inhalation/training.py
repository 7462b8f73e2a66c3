"""From graded images to a calibrated model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import burnnode as bn
from burnnode_plugins.inhalation import encoders, samples, ordinal, recipe, scales
from burnnode_plugins.inhalation.options import DEFAULT_BACKBONES
from burnnode_plugins.neural import calibration, loop, weights

FOLDS = 5
UNCALIBRATED = "The model had too few patients to leave any out, so its scores are likely to be too sure."


@dataclass(frozen=True)
class _Task:
    """`classes` index `grades`, and each of `folds` masks the examples to leave out.

    `cautions` say what the data lacked. Every report of the model repeats them.
    """

    examples: Sequence[bn.Example]
    grades: list[str]
    classes: NDArray
    folds: list[NDArray]
    backbone: str
    cautions: list[str]


class _Learnt(NamedTuple):
    """A frozen backbone is stored only as its checksum. `logits` are NaN for an image never left out."""

    arrays: dict[str, NDArray]
    backbone_checksum: str | None
    logits: NDArray


def train(training: bn.Training) -> bn.Model:
    options, task = training.options, _task(training)
    whole = options.fine_tune or task.backbone in encoders.PLAIN_CONVOLUTIONS
    arrays, checksum, logits = _whole(task, training) if whole else _last_layer(task, training)
    scores = _scores(task, logits)
    training.progress.say(
        "Of {images} images left out in folds, {accuracy:.0%} got their grade and {within_one:.0%} were "
        "within one.".format(**scores)
    )
    settings = {
        "scale": options.scale,
        "grades": task.grades,
        "backbone": task.backbone,
        "backbone_checksum": checksum,
        "cautions": task.cautions,
        "options": options.model_dump(mode="json"),
        "images": len(task.examples),
        "patients": len({example.patient for example in task.examples}),
        "left_out": scores,
    }
    return bn.Model("inhalation", settings, arrays)


def _task(training: bn.Training) -> _Task:
    """Folds do the tuning, so only the patients that the user marked `val` are kept from the model."""
    options, say = training.options, training.progress.say
    kept_back = {example.patient for example in training.validation if example.split == "val"}
    examples = [*training.examples, *(it for it in training.validation if it.patient not in kept_back)]
    grades, classes = np.unique([scales.grade_of(it, options.scale) for it in examples], return_inverse=True)
    if len(grades) < 2:
        raise bn.CannotTrain(f"every image has grade {grades[0]}; a model needs at least two grades")
    patients = np.array([example.patient for example in examples])
    say(f"Learning from the {len(examples)} images that are not marked val or test, tuned by folds.")

    absent = []
    for grade in scales.MEANINGS[options.scale]:
        if grade not in grades:
            absent.append(grade)
            say(f"Grade {grade} has no image: never given.")
        elif len(set(patients[grades[classes] == grade])) == 1:
            say(f"Grade {grade} has one patient: too few to score.")
    cautions = []
    if absent:
        cautions.append(f"The model learnt from no image of grade {', '.join(absent)}, and cannot give it.")
    if not (folds := _folds(classes, patients, training.seed)):
        say(UNCALIBRATED)
        cautions.append(UNCALIBRATED)
        folds = _folds(classes, np.arange(len(classes)), training.seed)
    if not folds:
        raise bn.CannotTrain("each grade has only one image; add more")
    backbone = encoders.usual_name(options.backbone or DEFAULT_BACKBONES[options.variant])
    return _Task(examples, grades.tolist(), classes, folds, backbone, cautions)


def _last_layer(task: _Task, training: bn.Training) -> _Learnt:
    encoder = encoders.build(task.backbone)
    described = loop.remembered(
        training,
        "descriptions",
        lambda: samples.describe(encoder, task.examples, training.options.views, training),
    )
    if training.options.variant == "paper":
        _, layer, logits = _by_recipe(task, [list(views) for views in described], None, training)
    else:
        places = [int(grade) for grade in task.grades]
        layer, logits = ordinal.fit_tuned(described.numpy(), task.classes, places, task.folds)
    return _Learnt(_head(layer), encoder.checksum(), logits)


def _whole(task: _Task, training: bn.Training) -> _Learnt:
    side, rng = encoders.build(task.backbone).side, loop.seeded(training, "views")
    images = [
        samples.views_of(example, training.options.views, side, rng)
        for example in training.progress.track(task.examples, "Preparing the images")
    ]
    classifier, layer, logits = _by_recipe(task, images, partial(encoders.build, task.backbone), training)
    assert classifier.encoder is not None
    return _Learnt(weights.to_arrays(classifier.encoder) | _head(layer), None, logits)


def _by_recipe(
    task: _Task, images: Sequence[Sequence[Any]], new_encoder: Any, training: bn.Training
) -> tuple[recipe.Classifier, ordinal.Layer, NDArray]:
    """One run, as it can be long. The largest fold is left out of it, and calibrates the scores."""
    held = max(task.folds, key=np.sum)
    seen = list(compress(images, ~held))
    targets = task.classes[~held].tolist()
    classifier = recipe.fit(new_encoder, seen, targets, len(task.grades), training.options, training)
    logits = np.full((len(images), len(task.grades)), np.nan)
    logits[held] = classifier.logits([views[0] for views in compress(images, held)])
    temperature = calibration.fit_temperature(logits[held], task.classes[held])
    weight, bias = (part.detach().cpu().numpy() / temperature for part in classifier.head.parameters())
    return classifier, (weight, bias), logits


def _head(layer: ordinal.Layer) -> dict[str, NDArray]:
    return {"head.weight": layer[0].astype(np.float32), "head.bias": layer[1].astype(np.float32)}


def _folds(classes: NDArray, patients: NDArray, seed: int) -> list[NDArray]:
    """Patients are dealt out in order of grade. One who alone has some grade is never left out."""
    names = np.random.default_rng(seed).permutation(np.unique(patients))
    folds = [np.zeros(len(classes), bool) for _ in range(FOLDS)]
    for name in sorted(names, key=lambda name: classes[patients == name].max()):
        for fold in sorted(folds, key=lambda fold: len(set(patients[fold]))):
            if set(classes[~fold & (patients != name)]) == set(classes):
                fold |= patients == name
                break
    return [fold for fold in folds if fold.any()]


def _scores(task: _Task, logits: NDArray) -> dict[str, float]:
    held, places = ~np.isnan(logits[:, 0]), np.array(task.grades, int)
    misses = np.abs(places[logits[held].argmax(axis=1)] - places[task.classes[held]])
    return {
        "images": len(misses),
        "accuracy": round(float(np.mean(misses == 0)), 3),
        "within_one": round(float(np.mean(misses <= 1)), 3),
    }
