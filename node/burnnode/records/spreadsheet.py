"""Measurements and findings as CSV, with no name, patient id, UID or date."""

from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any, TextIO

from sqlalchemy import select
from sqlalchemy.orm import Session

from burnnode.dicom.days import parse_day
from burnnode.outcome import Conclusion, Outcome
from burnnode.records.columns import write_rows
from burnnode.records.current import WITH_REVISIONS, current
from burnnode.records.pseudonyms import Pseudonym
from burnnode.records.publication import without_signed
from burnnode.store.database import Store
from burnnode.store.tables import Image, Revision, Study

COLUMNS = (
    *("patient", "day", "site", "study", "image", "trial", "analysis", "review", "analyzer", "version"),
    *("frame", "status", "name", "value", "unit", "scale", "model"),
)
BATCH = 500

Results = Callable[[Image], Iterator[tuple[Revision, Outcome]]]


def standing(image: Image) -> Iterator[tuple[Revision, Outcome]]:
    """What the study's report says of the image."""
    for it in current(image):
        yield from ((best, without_signed(best.outcome, it)) for best in it.unsigned[:1])
        yield from ((revision, revision.outcome) for revision in (*it.signed.values(), *it.failures))


def history(image: Image) -> Iterator[tuple[Revision, Outcome]]:
    """Every analyzer's and reviewer's result on the image as it stands, also those that are superseded."""
    for revision in image.revisions:
        if revision.version_id == image.version.id and not revision.is_draft:
            yield revision, revision.outcome


def write_measurements(
    store: Store, named: dict[int, Pseudonym], file: TextIO, results: Results = standing
) -> None:
    write_rows(file, COLUMNS, _rows(store, named, results))


def _rows(store: Store, named: dict[int, Pseudonym], results: Results) -> Iterator[tuple[Any, ...]]:
    images = select(Image, Study.trial).join(Study).where(Image.withdrawal.is_(None)).order_by(Image.id)
    with store.reading() as session:
        first_days = first_days_of(session, named)
        for image, trial in session.execute(
            images.options(*WITH_REVISIONS).execution_options(yield_per=BATCH)
        ):
            if image.study_id not in named:  # it has arrived meanwhile
                continue
            person = named[image.study_id].person
            first, taken = first_days.get(person), parse_day(image.taken)
            day = (taken - first).days if first and taken and not trial else None
            case = (person, day, " ".join(image.site).strip(), image.study_id, image.id, int(trial))
            for revision, outcome in results(image):
                algorithm = outcome.algorithm
                for is_unconfirmed, cells in _statements(outcome):
                    review = revision.id if revision.reviewer and not is_unconfirmed else None
                    maker = (revision.analysis_id, review, algorithm.name, algorithm.version)
                    yield (*case, *maker, *cells, algorithm.model_name)


def first_days_of(session: Session, named: dict[int, Pseudonym]) -> dict[str, datetime]:
    """By person. A trial is left out, as its date is that of the upload and not of the photo."""
    images = (
        select(Study.id, Image.taken)
        .join(Image)
        .where(~Study.trial, ~Image.is_aside, Image.withdrawal.is_(None))
    )
    first_days: dict[str, datetime] = {}
    for study_id, taken in session.execute(images.order_by(Image.taken)):
        if study_id in named and (day := parse_day(taken)):
            first_days.setdefault(named[study_id].person, day)
    return first_days


def _statements(outcome: Outcome) -> Iterator[tuple[bool, tuple[Any, ...]]]:
    """Each row's cells, after whether it is a finding that the reviewer did not confirm.

    A clip's conclusion comes before its frames'. A conclusion that states nothing still gets its row.
    """
    parts: dict[int | None, Conclusion] = {frame.number: frame for frame in outcome.frames}
    if None not in parts and outcome.review is None:
        parts = {None: outcome, **parts}
    for frame, part in parts.items():
        stated: list[tuple[Any, ...]] = [(False, it.name, it.value, it.unit) for it in part.measurements]
        stated += [(outcome.is_unconfirmed(it), it.name, it.value, None) for it in part.findings]
        for is_unconfirmed, *cells in stated or [(False, None, None, None)]:
            yield is_unconfirmed, (frame, part.status, *cells, part.scale_source)
