"""Scores in words and tables, the same in the terminal and in the report."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from burnnode.research.evaluation.bootstrap import Estimate
from burnnode.research.evaluation.scores import Group, Results, Scores
from burnnode.research.splits import head_count

NAMES = {
    "ppv": "PPV",
    "f1": "F1",
    "auc": "AUC",
    "macro_f1": "Macro-F1",
    "macro_auc": "Macro AUC",
    "micro_auc": "Micro AUC",
}
POTENTIALS = {"under-14": "under 14 days", "14-21": "14 to 21 days", "over-21": "over 21 days"}


@dataclass(frozen=True)
class Table:
    title: str
    note: str
    header: list[str]
    rows: list[list[str]]


def measure_name(key: str) -> str:
    return NAMES.get(key, key.replace("_", " ").capitalize())


def scope(scores: Scores) -> str:
    rows = "every row" if scores.split == "all" else f"the {scores.split} split"
    size = f", at {scores.megapixels:g} megapixels" if scores.megapixels else ""
    statuses = ", ".join(f"{count} {status}" for status, count in scores.statuses.items())
    return f"Scored on {rows}{size}: {head_count(scores.images, scores.patients)} ({statuses})."


def tables(scores: Scores, *, narrow: bool = False) -> Iterator[Table]:
    """To fit a terminal, `narrow` leaves the intervals out of tables with a column per measure."""
    stacked = partial(_stacked, narrow)
    runs: dict[str, Results] = {scores.analyzer.name: scores}
    if baseline := scores.baseline:
        changed = [f"{key}={value or 'default'}" for key, value in scores.baseline_changes.items()]
        runs[" ".join(["baseline", *changed])] = baseline

    if scores.comparison:
        rows = [[measure_name(key), str(difference)] for key, difference in scores.comparison.items()]
        yield Table("Against the baseline", "Paired, image by image.", ["", "Comparison"], rows)
    if outlines := {name: run.segmentation for name, run in runs.items() if run.segmentation}:
        yield _side_by_side("Outlines", "Means per photo.", outlines)
    if burn_free := {name: run.burn_free for name, run in runs.items() if run.burn_free}:
        yield _side_by_side("Photos without a burn", "The share with nothing outlined.", burn_free)
    if classes := {name: run.classification for name, run in runs.items() if run.classification}:
        yield _side_by_side("Classes", "By the top score, even where it is too low to state.", classes)
    if scores.classification:
        yield stacked("Each class", "Each against the rest.", scores.classification.classes)
    if scores.skin_tones:
        note = (
            "An estimate from the colour of the mask's healthy skin, which lighting and white balance shift. "
            "A group of few patients says little."
        )
        yield stacked(
            "Outlines by estimated skin tone", note, scores.skin_tones, "dice", "sensitivity", "ppv"
        )
    for name, run in runs.items():
        if run.laser_doppler:
            yield stacked(
                f"Laser Doppler: {name}",
                "The whole outline against each healing potential, on the photos that show it.",
                {POTENTIALS.get(key, key): group for key, group in run.laser_doppler.items()},
                *("accuracy", "sensitivity", "specificity", "jaccard"),
            )
    if scores.unaligned_scans:
        rows = [list(row) for row in scores.unaligned_scans.items()]
        yield Table("Scans that were not scored", "Their photos are scored as usual.", ["Image", "Why"], rows)


def _side_by_side(title: str, note: str, groups: Mapping[str, Group]) -> Table:
    first = next(iter(groups.values()))
    rows = [[measure_name(key), *(f"{it.measures[key]}" for it in groups.values())] for key in first.measures]
    return Table(title, f"{note} {head_count(first.images, first.patients)}.", ["", *groups], rows)


def _stacked(narrow: bool, title: str, note: str, groups: Mapping[str, Group], *only: str) -> Table:
    def cell(found: Estimate) -> str:
        return f"{Estimate(value=found.value) if narrow else found:.2f}"

    keys = only or list(next(iter(groups.values())).measures)
    rows = [
        [name, str(group.images), str(group.patients), *(cell(group.measures[key]) for key in keys)]
        for name, group in groups.items()
    ]
    return Table(title, note, ["", "Images", "Patients", *map(measure_name, keys)], rows)
