"""The training set: images, grades, folds, and cautions about what the data lacks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

import burnnode as bn
from burnnode_plugins.inhalation import encoders, scales
from burnnode_plugins.inhalation.options import DEFAULT_BACKBONES

FOLDS = 5
UNCALIBRATED = "The model had too few patients to leave any out, so its scores are likely to be too sure."


@dataclass(frozen=True)
class Task:
    """`classes` index `grades`, and each of `folds` masks the examples to leave out.

    `cautions` say what the data lacked. Every report of the model repeats them.
    """

    examples: Sequence[bn.Example]
    grades: list[str]
    classes: NDArray
    folds: list[NDArray]
    backbone: str
    cautions: list[str]


def task_of(training: bn.Training) -> Task:
    """Folds do the tuning, so only the patients that the user marked `val` are kept from the model."""
    options, start, say = training.options, training.start, training.progress.say
    held_out = {example.patient for example in training.validation if example.split == "val"}
    examples = [*training.examples, *(it for it in training.validation if it.patient not in held_out)]
    labels = [scales.grade_of(example, options.scale) for example in examples]
    known = start.settings["grades"] if start else []
    grades = np.unique([*labels, *known])
    classes = np.searchsorted(grades, labels)
    if len(grades) < 2:
        raise bn.CannotTrain(f"every image has grade {grades[0]}; a model needs at least two grades")
    patients = np.array([example.patient for example in examples])
    say(f"Learning from the {len(examples)} images that are not marked val or test, tuned by folds.")

    absent = []
    for grade in scales.MEANINGS[options.scale]:
        if grade not in grades:
            absent.append(grade)
            say(f"Grade {grade} has no image: never given.")
        elif grade not in known and len(set(patients[grades[classes] == grade])) == 1:
            say(f"Grade {grade} has one patient: too few to score.")
    cautions = []
    if absent:
        cautions.append(f"The model learnt from no image of grade {', '.join(absent)}, and cannot give it.")
    if start:  # it knows the grades that a fold lacks, and its calibration is kept
        folds = _folds(0 * classes, patients, training.seed)
        cautions += [caution for caution in start.settings["cautions"] if caution == UNCALIBRATED]
    elif not (folds := _folds(classes, patients, training.seed)):
        say(UNCALIBRATED)
        cautions.append(UNCALIBRATED)
        if not (folds := _folds(classes, np.arange(len(classes)), training.seed)):
            raise bn.CannotTrain("each grade has only one image; add more")
    backbone = encoders.canonical_name(options.backbone or DEFAULT_BACKBONES[options.variant])
    return Task(examples, grades.tolist(), classes, folds, backbone, cautions)


def _folds(classes: NDArray, patients: NDArray, seed: int) -> list[NDArray]:
    """A mask of the images that each fold holds out. Every grade keeps at least one patient to learn from."""
    folds = np.zeros((FOLDS, len(classes)), bool)
    for patient, fold in bn.patient_folds(patients.tolist(), FOLDS, labels=classes, seed=seed).items():
        held_out = folds[fold] | (patients == patient)
        if set(classes[~held_out]) == set(classes):
            folds[fold] = held_out
    return [fold for fold in folds if fold.any()]
