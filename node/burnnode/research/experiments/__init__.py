"""An analyzer's experiments, cross-validated by patient within a budget of time."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from burnnode.api import Analyzer, CannotTrain, Example, Experiment, Progress, Training
from burnnode.research import metrics, splits
from burnnode.research.manifest import read_manifests
from burnnode.runner.plugins import check_options, kind_for

MIN_PATIENTS = 2  # of a class: one to learn from, and one to score


@dataclass(frozen=True)
class Choice:
    """The best setting so far within one fold, and the scores that it gave the fold's unseen images."""

    inner_score: float
    setting: Mapping[str, Any]
    scores: Mapping[Example, Mapping[str, float]]


@dataclass
class Row:
    experiment: Experiment
    choices: dict[int, Choice] = field(default_factory=dict)
    trials: int = 0


@dataclass(frozen=True)
class Results:
    """`patients` counts them for each class. `examples` are those that can be scored."""

    rows: Sequence[Row]
    examples: Sequence[Example]
    patients: Mapping[str, int]
    folds: int

    def predictions_of(self, row: Row) -> tuple[metrics.Indexes, metrics.Floats]:
        """Over the folds together. The row must have had a trial."""
        scores = {example: it for choice in row.choices.values() for example, it in choice.scores.items()}
        return self.predictions(self.examples, [scores[example] for example in self.examples])

    def predictions(
        self, examples: Sequence[Example], scores: Sequence[Mapping[str, float]]
    ) -> tuple[metrics.Indexes, metrics.Floats]:
        classes = list(self.patients)
        truth = np.array([classes.index(str(example.label)) for example in examples])
        return truth, np.array([[each.get(name, 0.0) for name in classes] for each in scores])


class OutOfTime(Exception):
    """Ends an experiment from within its own loops."""


@dataclass(frozen=True)
class _Budgeted:
    deadline: float
    shown: Progress | None = None

    def track[T](self, items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
        for item in self.shown.track(items, description, total) if self.shown else items:
            if time.monotonic() > self.deadline:
                raise OutOfTime
            yield item

    def say(self, message: str) -> None:
        if self.shown:
            self.shown.say(message)


def run_study(
    analyzer: type[Analyzer],
    manifests: Sequence[Path],
    options: Mapping[str, Any],
    minutes: float,
    folds: int,
    seed: int,
    progress: Progress,
) -> Results:
    """Every row gets its first setting before any gets a second, so a short budget still fills the tables.

    Raises `CannotTrain`, `ManifestError`, or `Unavailable` for a wrong option.
    """
    budgeted = _Budgeted(time.monotonic() + 60 * minutes, progress)
    checked = check_options(analyzer.StudyOptions, options)
    examples = [
        replace(example, label=analyzer.label_of(example), split=None)
        for example in splits.untested(read_manifests(manifests, kind_for(analyzer)))
    ]
    labelled = [example for example in examples if example.label]
    divisions = splits.folds(labelled, folds, seed)
    patients = {
        label: len({example.patient for example in labelled if example.label == label})
        for label in sorted({str(example.label) for example in labelled})
    }
    scorable = [example for example in labelled if patients[str(example.label)] >= MIN_PATIENTS]
    if not scorable:
        raise CannotTrain(f"no class has the {MIN_PATIENTS} patients that scoring it takes; add more")
    if len(labelled) < len(examples):
        progress.say(
            f"Left out for want of a label: {len(examples) - len(labelled)} of {len(examples)} images."
        )

    with TemporaryDirectory() as folder:
        training = Training(labelled, [], checked, seed, Path(folder), budgeted)
        results = Results(
            [Row(it) for it in analyzer.study(training, 60 * minutes)], scorable, patients, folds
        )
        quiet = replace(training, progress=replace(budgeted, shown=None))
        with suppress(OutOfTime):
            for trial in range(max(len(row.experiment.settings) for row in results.rows)):
                for row in budgeted.track(results.rows, f"Setting {trial + 1}"):
                    if trial < len(row.experiment.settings):
                        _try_next(row, divisions, results, quiet)
                progress.say(f"Every row has tried setting {trial + 1}.")
    return results


def _try_next(row: Row, divisions: Sequence[splits.Division], results: Results, training: Training) -> None:
    """Nested cross-validation: a fold chooses among settings on its own training patients."""
    setting, choices = row.experiment.settings[row.trials], dict(row.choices)

    def scores(division: splits.Division, setting: Mapping[str, Any]) -> Sequence[Mapping[str, float]]:
        with TemporaryDirectory(dir=training.checkpoints) as folder:
            fold = replace(training, examples=division[0], validation=division[1], checkpoints=Path(folder))
            return row.experiment.score(setting, fold)

    def inner_score(train: Sequence[Example], setting: Mapping[str, Any]) -> float:
        """The mean score of the true class, which has fewer ties than accuracy."""
        if not (inner := splits.split(train, training.seed))[1]:
            return 0.0
        truth, found = results.predictions(inner[1], scores(inner, setting))
        return float(found[np.arange(len(truth)), truth].mean())

    for number, (train, held_out) in enumerate(divisions):
        value = np.nan  # the first setting has nothing to be compared with yet
        if best := choices.get(number):
            if np.isnan(best.inner_score):
                best = choices[number] = replace(best, inner_score=inner_score(train, best.setting))
            if (value := inner_score(train, setting)) <= best.inner_score:
                continue
        choices[number] = Choice(
            value, setting, dict(zip(held_out, scores((train, held_out), setting), strict=True))
        )
    row.choices, row.trials = choices, row.trials + 1
