"""Cases summed up, each figure with its interval by patient. `Scores` is what `--json` prints."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self, get_args

import numpy as np
from pydantic import BaseModel

from burnnode.api import INDETERMINATE, Mask
from burnnode.dicom.codes import RESEARCH_USE
from burnnode.outcome import Algorithm, Status
from burnnode.research import metrics
from burnnode.research.evaluation.bootstrap import Estimate, estimate
from burnnode.research.evaluation.cases import Case
from burnnode.research.evaluation.comparison import Difference, difference
from burnnode.research.evaluation.laser_doppler import ALL_POTENTIALS, PALETTE
from burnnode.research.evaluation.skin_tone import TONES, UNKNOWN, tone_of
from burnnode.research.manifest import label_key
from burnnode.research.metrics import Floats, Indexes


class Group(BaseModel):
    """Some of the images, and what was measured on them."""

    images: int
    patients: int
    measures: dict[str, Estimate]


class Classification(Group):
    """`confusion` has a row per true class, in the order of `classes`, and a last column for no answer."""

    classes: dict[str, Group]
    confusion: list[list[int]]


class Results(BaseModel):
    """One analyzer under one set of options."""

    analyzer: Algorithm
    statuses: dict[Status, int]
    segmentation: Group | None
    burn_free: Group | None
    classification: Classification | None
    skin_tones: dict[str, Group]
    laser_doppler: dict[str, Group]


class Scores(Results):
    split: str
    images: int
    patients: int
    megapixels: float | None
    seed: int
    warnings: list[str]
    unaligned_scans: dict[str, str]
    baseline: Results | None
    baseline_changes: dict[str, str] = {}
    comparison: dict[str, Difference] = {}
    notice: str = RESEARCH_USE


@dataclass(frozen=True)
class Predictions:
    """The labelled cases as arrays. The analyzer's classes come first, in its own order and spelling."""

    cases: list[Case]
    classes: list[str]
    truth: Indexes
    scores: Floats

    @classmethod
    def of(cls, cases: Sequence[Case]) -> Self | None:
        if not (cases := [case for case in cases if case.reference.label]):
            return None
        labels = [str(case.reference.label) for case in cases]
        names: dict[str, str] = {}
        for name in [*offered_classes(cases), *sorted(labels)]:
            names.setdefault(label_key(name), name)
        keys = list(names)
        truth = np.array([keys.index(label_key(label)) for label in labels])
        scores = np.array([[case.class_scores.get(key, 0.0) for key in keys] for case in cases])
        return cls(cases, list(names.values()), truth, scores)

    @property
    def positives(self) -> Mask:
        return np.eye(len(self.classes), dtype=bool)[self.truth]

    @property
    def right(self) -> Mask:
        return np.asarray(metrics.top_class(self.scores) == self.truth)


def offered_classes(cases: Sequence[Case]) -> list[str]:
    findings = [case.finding for case in cases if case.finding]
    names = (name for finding in findings for name in finding.scores or [finding.value])
    return [name for name in dict.fromkeys(names) if name != INDETERMINATE]


def summarize(name: str, cases: Sequence[Case], seed: int) -> Results:
    algorithms = [case.algorithm for case in cases if case.algorithm]
    statuses = Counter(case.status for case in cases)
    masked = [(case, case.overlap) for case in cases if case.overlap]
    burn_free = [(case, {"no_burn_reported": case.segment is None}) for case in cases if case.burn_free]
    tones = {
        tone: [row for row in masked if tone_of(row[0].reference.skin_angle) == tone]
        for tone in [*TONES, UNKNOWN]
    }
    potentials = {
        potential: [
            (case, case.scan_overlaps[potential]) for case in cases if potential in case.scan_overlaps
        ]
        for potential in [*PALETTE, ALL_POTENTIALS]
    }
    predictions = Predictions.of(cases)
    return Results(
        # A crash leaves only the name and version.
        analyzer=max(
            algorithms, key=lambda it: len(it.model_dump(exclude_defaults=True)), default=Algorithm(name=name)
        ),
        statuses={status: statuses[status] for status in get_args(Status)},
        segmentation=_means(masked, seed) if masked else None,
        burn_free=_means(burn_free, seed) if burn_free else None,
        classification=_classification(predictions, seed) if predictions else None,
        skin_tones={tone: _means(rows, seed) for tone, rows in tones.items() if rows},
        laser_doppler={potential: _means(rows, seed) for potential, rows in potentials.items() if rows},
    )


def compare(cases: Sequence[Case], baseline: Sequence[Case], seed: int) -> dict[str, Difference]:
    """By measure: `dice` where there are masks, and `accuracy` of the class where there are labels."""
    ours, theirs = _per_image(cases), _per_image(baseline)
    return {
        name: difference(values, theirs[name][1], [case.reference.example.patient for case in scored], seed)
        for name, (scored, values) in ours.items()
    }


def _per_image(cases: Sequence[Case]) -> dict[str, tuple[list[Case], list[float]]]:
    measures = {}
    if masked := [case for case in cases if case.overlap]:
        measures["dice"] = masked, [case.overlap["dice"] for case in cases if case.overlap]
    if predictions := Predictions.of(cases):
        measures["accuracy"] = predictions.cases, predictions.right.astype(float).tolist()
    return measures


def _means(rows: Sequence[tuple[Case, Mapping[str, float]]], seed: int) -> Group:
    columns = {name: np.array([values[name] for _, values in rows], float) for name in rows[0][1]}
    patients = [case.reference.example.patient for case, _ in rows]
    measures = estimate(
        lambda weights: {name: metrics.mean(column, weights) for name, column in columns.items()},
        patients,
        seed,
    )
    return Group(images=len(rows), patients=len(set(patients)), measures=measures)


def _classification(predictions: Predictions, seed: int) -> Classification:
    patients = [case.reference.example.patient for case in predictions.cases]
    found = estimate(lambda weights: _class_measures(predictions, weights), patients, seed)

    def group(index: int | None) -> Group:
        members = [
            it for it, truth in zip(patients, predictions.truth, strict=True) if index in (None, truth)
        ]
        measures = {name: value for (name, of), value in found.items() if of == index}
        return Group(images=len(members), patients=len(set(members)), measures=measures)

    return Classification(
        **dict(group(None)),
        classes={name: group(index) for index, name in enumerate(predictions.classes)},
        confusion=metrics.confusion_matrix(predictions.truth, predictions.scores).astype(int).tolist(),
    )


def _class_measures(predictions: Predictions, weights: Floats) -> dict[tuple[str, int | None], Floats]:
    """Keyed by the measure and the class's index, which is None for all classes together."""
    truth, scores, positives = predictions.truth, predictions.scores, predictions.positives
    confusion = metrics.confusion_matrix(truth, scores, weights)
    areas = [
        metrics.auc(positive, score, weights) for positive, score in zip(positives.T, scores.T, strict=True)
    ]
    by_class = metrics.per_class(confusion) | {"auc": np.stack(areas, axis=-1)}
    is_indeterminate = np.array(
        [bool(case.finding and case.finding.value == INDETERMINATE) for case in predictions.cases]
    )
    overall = {
        "accuracy": metrics.accuracy(confusion),
        "macro_f1": metrics.mean(by_class["f1"]),
        "macro_auc": metrics.mean(by_class["auc"]),
        "micro_auc": metrics.auc(positives.ravel(), scores.ravel(), weights.repeat(scores.shape[1], axis=-1)),
        "indeterminate": metrics.mean(is_indeterminate.astype(float), weights),
        "accuracy_of_the_rest": metrics.mean(np.where(is_indeterminate, np.nan, predictions.right), weights),
        "calibration_error": metrics.calibration_error(truth, scores, weights),
    }
    measures: dict[tuple[str, int | None], Floats] = {(name, None): it for name, it in overall.items()}
    for name, values in by_class.items():
        measures |= {(name, index): column for index, column in enumerate(values.T)}
    return measures
