"""Every measurement and finding as CSV, with no name, patient id, UID or date."""

import csv
from collections.abc import Iterator
from datetime import datetime
from typing import Any, TextIO

from sqlalchemy import null, select
from sqlalchemy.orm import Session

from burnnode.outcome import Conclusion, Outcome
from burnnode.review.cells import as_text
from burnnode.review.days import parse_day
from burnnode.review.pseudonyms import Pseudonym
from burnnode.store.database import Store
from burnnode.store.review_tables import Review
from burnnode.store.tables import Analysis, ReceivedImage, Study

COLUMNS = (
    *("patient", "day", "site", "study", "image", "trial", "analysis", "review", "analyzer", "version"),
    *("frame", "status", "name", "value", "unit", "scale"),
)
BATCH = 500


def write_measurements(store: Store, named: dict[int, Pseudonym], file: TextIO) -> None:
    file.write("\N{BYTE ORDER MARK}")  # without it, Excel does not read UTF-8
    writer = csv.writer(file)
    writer.writerow(COLUMNS)
    writer.writerows([_cell(cell) for cell in row] for row in _rows(store, named))


def _rows(store: Store, named: dict[int, Pseudonym]) -> Iterator[tuple[Any, ...]]:
    cases = select(Study, ReceivedImage, Analysis.id).select_from(Study).join(ReceivedImage).join(Analysis)
    cases = cases.execution_options(yield_per=BATCH)
    analyzed = cases.add_columns(null(), Analysis.outcome).where(Analysis.outcome.is_not(None))
    reviewed = cases.add_columns(Review.id, Review.outcome).join(Review)
    with store.reading() as session:
        first_days = _first_days(session, named)
        for query in (analyzed.order_by(Analysis.id), reviewed.order_by(Review.id)):
            for study, image, analysis, review, stored in session.execute(query):
                if study.id not in named:  # it has arrived meanwhile
                    continue
                outcome, person = Outcome.model_validate(stored), named[study.id].person
                first, taken = first_days.get(person), parse_day(image.taken)
                day = (taken - first).days if first and taken and not study.trial else None
                case = (person, day, image.body_part, study.id, image.id, int(study.trial), analysis, review)
                for statement in _statements(outcome):
                    yield (*case, outcome.algorithm.name, outcome.algorithm.version, *statement)


def _first_days(session: Session, named: dict[int, Pseudonym]) -> dict[str, datetime]:
    """By person. A trial is left out, as its date is that of the upload and not of the photo."""
    images = select(Study.id, ReceivedImage.taken).join(ReceivedImage).where(~Study.trial)
    first_days: dict[str, datetime] = {}
    for study_id, taken in session.execute(images.order_by(ReceivedImage.taken)):
        if study_id in named and (day := parse_day(taken)):
            first_days.setdefault(named[study_id].person, day)
    return first_days


def _statements(outcome: Outcome) -> Iterator[tuple[Any, ...]]:
    """A clip's conclusion comes before its frames'. A conclusion that states nothing still gets its row."""
    parts: dict[int | None, Conclusion] = {frame.number: frame for frame in outcome.frames}
    if None not in parts and outcome.review is None:
        parts = {None: outcome, **parts}
    for frame, part in parts.items():
        stated: list[tuple[Any, ...]] = [(it.name, it.value, it.unit) for it in part.measurements]
        stated += [(finding.name, finding.value, None) for finding in part.findings]
        for cells in stated or [(None, None, None)]:
            yield (frame, part.status, *cells, part.scale_source)


def _cell(cell: object) -> object:
    return as_text(cell) if isinstance(cell, str) else cell
