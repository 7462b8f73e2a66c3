"""Dividing examples so that no patient is on both sides."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from burnnode.api import Example, patient_folds
from burnnode.api.folds import strata
from burnnode.research.manifest import ManifestError

VALIDATION_SHARE = 0.2

Patient = list[Example]
Division = tuple[list[Example], list[Example]]


def split(examples: Sequence[Example], seed: int) -> Division:
    """Examples to learn from and to validate on. Those marked `test` are in neither.

    Patients without a split are divided by the seed, and so are those marked `train` if none is marked
    `val`. Raises `ManifestError` if a patient is in two splits.
    """
    marked: dict[str | None, list[Patient]] = defaultdict(list)
    for patient in _patients(examples):
        marked[_split_of(patient)].append(patient)
    undecided = marked[None] if marked["val"] else marked[None] + marked["train"]
    held = {example for patient in marked["val"] + _hold_out(undecided, seed) for example in patient}
    return _divide(untested(examples), held)


def folds(examples: Sequence[Example], n: int, seed: int) -> list[Division]:
    """`n` pairs of (learn from, score on). Each example is scored once, and labels are spread evenly."""
    patients = _patients(examples)
    if not 2 <= n <= len(patients):
        raise ManifestError(
            f"{n} folds need as many patients, not {len(patients)}; add more, or use fewer folds"
        )
    patient_of = {example: number for number, patient in enumerate(patients) for example in patient}
    fold_of = patient_folds(patient_of.values(), n, labels=map(_target, patient_of), seed=seed)
    return [
        _divide(examples, {example for example in examples if fold_of[patient_of[example]] == fold})
        for fold in range(n)
    ]


def untested(examples: Sequence[Example]) -> list[Example]:
    """Without every row of the patients who have one marked `test`."""
    return without_patients_of(examples, [example for example in examples if example.split == "test"])


def without_patients_of(examples: Sequence[Example], others: Sequence[Example]) -> list[Example]:
    excluded = set(others)
    patients = [patient for patient in _patients([*examples, *others]) if excluded.intersection(patient)]
    return _divide(examples, {example for patient in patients for example in patient})[0]


def head_count(images: int, patients: int) -> str:
    return f"{images} image{'s' * (images != 1)} of {patients} patient{'s' * (patients != 1)}"


def _divide(examples: Sequence[Example], held: set[Example]) -> Division:
    return [each for each in examples if each not in held], [each for each in examples if each in held]


def _patients(examples: Sequence[Example]) -> list[Patient]:
    """Two names are one patient if they share an image, as when two manifests list it."""
    alias: dict[str, str] = {}

    def root(name: str) -> str:
        while name in alias:
            name = alias[name]
        return name

    owners: dict[object, str] = {}
    for example in examples:
        first, second = sorted(
            [root(owners.setdefault(example.path, example.patient)), root(example.patient)]
        )
        if first != second:
            alias[second] = first
    patients: dict[str, Patient] = defaultdict(list)
    for example in examples:
        patients[root(example.patient)].append(example)
    return [patients[name] for name in sorted(patients)]


def _split_of(patient: Patient) -> str | None:
    places = {example.split: example.path for example in patient if example.split}
    if len(places) > 1:
        found = " and ".join(f"{name} ({path})" for name, path in places.items())
        raise ManifestError(
            f"one patient is in {found}, which would flatter the scores; "
            "give all of a patient's images the same split"
        )
    return next(iter(places), None)


def _target(example: Example) -> str:
    return example.label or ""


def _hold_out(patients: Sequence[Patient], seed: int) -> list[Patient]:
    """A share of each stratum, but never the last patient from whom a label can be learnt."""
    targets = {number: set(map(_target, patient)) for number, patient in enumerate(patients)}
    remaining = Counter(target for each in targets.values() for target in each)
    held = []
    for stratum in strata(targets, seed):
        for number in stratum[: max(1, round(VALIDATION_SHARE * len(stratum)))]:
            if all(remaining[target] > 1 for target in targets[number]):
                remaining.subtract(targets[number])
                held.append(patients[number])
    return held
