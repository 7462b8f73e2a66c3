"""Cohorts: finding, counting and removing them, and what a case list's row does to an image."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from burnnode.dicom.patient import Demographics
from burnnode.dicom.site import Site
from burnnode.records import BadValue, ChangeRefused
from burnnode.records.changes import correct
from burnnode.records.moves import Move, move
from burnnode.records.removal import Selection, remove, remove_unused_patients
from burnnode.store.cohort_tables import Cohort, ImportedFile
from burnnode.store.database import Store
from burnnode.store.states import ReviewState
from burnnode.store.tables import AuditEvent, Image, Patient, Study, of_cohort

MAX_NAME_LENGTH = 64


@dataclass(frozen=True)
class CaseRow:
    """A case list's row. What it leaves empty is taken from the file. `columns` is the row as typed."""

    patient: str
    day: date | None
    site: Site
    columns: dict[str, str]
    record_number: str = ""

    @property
    def stated(self) -> dict[str, str]:
        return {"patient": self.patient, "day": str(self.day or ""), **self.site._asdict()}


class CohortCounts(NamedTuple):
    id: int
    name: str
    patients: int
    images: int
    analyzed: int
    signed: int


def cohort_named(session: Session, name: str) -> Cohort:
    """In any case of letters. Raises `ChangeRefused`."""
    if cohort := _find(session, name):
        return cohort
    names = ", ".join(session.scalars(select(Cohort.name).order_by(Cohort.name)))
    raise ChangeRefused(f"there is no cohort named {name!r}; the node has: {names or 'none'}")


def open_cohort(session: Session, name: str) -> Cohort:
    """The one of that name, which is made if need be."""
    if not (name := name.strip()) or len(name) > MAX_NAME_LENGTH or not name.isprintable():
        raise BadValue(f"give the cohort a name, in plain text of up to {MAX_NAME_LENGTH} characters")
    session.add(cohort := _find(session, name) or Cohort(name=name))
    session.flush()
    return cohort


def _find(session: Session, name: str) -> Cohort | None:
    cohorts = session.scalars(select(Cohort))
    return next((it for it in cohorts if it.name.casefold() == name.strip().casefold()), None)


def cohorts_with_images(session: Session) -> Sequence[Cohort]:
    has_images = select(ImportedFile.id).where(ImportedFile.cohort_id == Cohort.id).exists()
    return session.scalars(select(Cohort).where(has_images).order_by(Cohort.name)).all()


def cohort_counts(session: Session) -> list[CohortCounts]:
    """Of the cohorts that hold an image, by name."""
    counts = (
        func.count(Patient.id.distinct()),
        func.count(Image.id),
        func.count(Image.review),
        func.count(Image.id).filter(Image.review == ReviewState.SIGNED),
    )
    query = select(Cohort.id, Cohort.name, *counts).join_from(Cohort, Patient).join(Study).join(Image)
    return [CohortCounts(*row) for row in session.execute(query.group_by(Cohort.id).order_by(Cohort.name))]


def remove_cohort(store: Store, name: str, actor: str, *, dry_run: bool) -> CohortCounts:
    """Gives what it held. Call `Store.purge` afterwards."""
    with store.reading() if dry_run else store.writing() as session:
        cohort = cohort_named(session, name)
        empty = CohortCounts(cohort.id, cohort.name, 0, 0, 0, 0)
        counts = next((it for it in cohort_counts(session) if it.id == cohort.id), empty)
        if not dry_run:
            studies = session.scalars(select(Study.id).where(of_cohort(Study, cohort.id))).all()
            patients = session.scalars(select(Patient.id).filter_by(cohort_id=cohort.id)).all()
            remove(session, Selection(session, studies, patients), "removed with its cohort", actor)
            remove_unused_patients(session, patients)
            session.execute(delete(Cohort).filter_by(id=cohort.id))
            session.add(AuditEvent(action="cohort removed", actor=actor, detail=cohort.name))
        return counts


def relist(store: Store, file_id: int, name: str, case_row: CaseRow, actor: str) -> bool:
    """Apply what has changed in the row since its last import, so that corrections in the console stay.

    False if nothing has. The row is stored last, so an interrupted change is made again.
    """
    with store.reading() as session:
        file = session.get_one(ImportedFile, file_id)
    if (file.name, file.stated, file.columns) == (name, case_row.stated, case_row.columns):
        return False
    changed = {key for key, value in case_row.stated.items() if value and value != file.stated.get(key)}
    with store.writing() as session:
        image = session.get_one(Image, file.image_id)
        site = image.site._replace(**{it: case_row.stated[it] for it in changed.intersection(Site._fields)})
        correct(session, image, site, case_row.day if "day" in changed else None, actor)
    if "patient" in changed:
        move(store, Move(image.study_id, Demographics(case_row.patient), [image.id]), actor)
    with store.writing() as session:
        file = session.get_one(ImportedFile, file_id)
        file.name, file.stated, file.columns = name, case_row.stated, case_row.columns
        file.record_number = case_row.record_number
    return True
