"""Reviewed cases as manifests that `train` takes, and results as tables.

Of the ward, only pixels, masks, labels, figures and pseudonyms leave. A cohort leaves only when it is named.
"""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from burnnode.api import Progress
from burnnode.records.columns import write_table
from burnnode.records.identifiable import why_identifiable
from burnnode.records.pseudonyms import Pseudonym, identities, pseudonyms
from burnnode.records.spreadsheet import history, standing, write_measurements
from burnnode.research.export import tables
from burnnode.research.export.cases import Case, is_damaged, reviewed_cases
from burnnode.research.export.manifests import write_manifest
from burnnode.research.export.pictures import write_pictures
from burnnode.research.exporting import begin_export, choose_cohort, writer_threads
from burnnode.store.database import Store

RESULTS, ASSESSMENTS = "results.csv", "assessments.csv"
MEASUREMENTS, REVISIONS = "measurements.csv", "revisions.csv"
TABLES = {
    RESULTS: "a row for each image, with its current result",
    ASSESSMENTS: "a row for each signed assessment",
    MEASUREMENTS: "the measurements and findings that stand",
    REVISIONS: "those of every analyzer and review",
}


@dataclass(frozen=True)
class Exported:
    """Each manifest with its number of cases, and the number `held_back` for burned-in annotation.

    `damaged` has the images that are left out because a stored file of theirs is damaged or missing.
    `waiting` counts the images that have no result yet.
    """

    manifests: dict[Path, int]
    held_back: int
    damaged: list[int]
    identifiable: list[int]
    waiting: int
    other_cohorts: list[str]


def export_reviews(store: Store, out: Path, progress: Progress, cohort_name: str | None = None) -> Exported:
    """Fill the new or empty folder `out`. Raises `ChangeRefused` if there is no such cohort."""
    cohort, others = choose_cohort(store, cohort_name)
    cohort_id = cohort.id if cohort else None
    begin_export(store, out, f"cohort {cohort.name}, with its ids" if cohort else "reviews and measurements")
    cases = reviewed_cases(store, cohort_id)
    named = identities(store, cohort) if cohort else pseudonyms(store)
    cases = [case for case in cases if case.image.study_id in named]  # unless it has left meanwhile
    damaged = [case.image.id for case in cases if is_damaged(case, store.files)]
    cases = [case for case in cases if case.image.id not in damaged]
    identifiable = sorted({case.image.id for case in cases if why_identifiable(case.image, store.files)})
    cases = [case for case in cases if case.image.id not in identifiable]
    waiting = _write_tables(store, named, cohort_id, out)

    manifests: defaultdict[Path, list[tuple[Case, dict[str, str]]]] = defaultdict(list)
    with writer_threads() as threads:
        written = threads.map(lambda case: write_pictures(case, store.files, out), cases)
        for case, paths in zip(cases, progress.track(written, "Exporting", len(cases)), strict=True):
            if paths:
                manifests[out / case.manifest].append((case, paths))
    for path, listed in manifests.items():
        write_manifest(path, listed, named)
    counts = {path: len(listed) for path, listed in manifests.items()}
    return Exported(counts, len(cases) - sum(counts.values()), damaged, identifiable, waiting, others)


def _write_tables(store: Store, named: dict[int, Pseudonym], cohort_id: int | None, out: Path) -> int:
    """Gives how many images wait for their result."""

    def opened(name: str) -> TextIO:
        return (out / name).open("w", encoding="utf-8", newline="")

    for name, results in {MEASUREMENTS: standing, REVISIONS: history}.items():
        with opened(name) as file:
            write_measurements(store, named, file, results)
    with store.reading() as session:
        rows, waiting = tables.result_rows(session, named, cohort_id)
        assessed = tables.assessment_rows(session, store.files, named, cohort_id)
    with opened(RESULTS) as file:
        write_table(file, rows, () if rows else ("patient", "image", "status"))
    with opened(ASSESSMENTS) as file:
        write_table(file, assessed, ("patient", "assessment", "tbsa_percent"))
    return waiting
