"""Cross-validation folds that keep each patient's images together."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Set
from typing import Any


def patient_folds[Patient: (str, int)](
    patients: Iterable[Patient], count: int, *, labels: Iterable[Any] | None = None, seed: int | None = None
) -> dict[Patient, int]:
    """Each patient's fold, from 0 to `count - 1`. `patients` and `labels` have one item for each image.

    Patients are assigned to the folds in turn, one stratum after another, so every label is spread evenly.
    Without a `seed` they are taken in the order given.
    """
    patients = list(patients)
    labels_of: dict[Patient, set[Any]] = defaultdict(set)
    for patient, label in zip(patients, [0] * len(patients) if labels is None else labels, strict=True):
        labels_of[patient].add(label)
    ordered = [patient for stratum in strata(labels_of, seed) for patient in stratum]
    return {patient: position % count for position, patient in enumerate(ordered)}


def strata[Patient: (str, int)](
    labels_of: Mapping[Patient, Set[Any]], seed: int | None
) -> list[list[Patient]]:
    """Patients, grouped by the rarest label that each has, and shuffled if there is a `seed`."""
    counts = Counter(label for labels in labels_of.values() for label in labels)
    patients = list(labels_of)
    if seed is not None:
        patients = random.Random(seed).sample(sorted(patients), len(patients))
    groups = defaultdict(list)
    for patient in patients:
        groups[min(labels_of[patient], key=lambda label: (counts[label], label))].append(patient)
    return [groups[label] for label in sorted(groups)]
