"""Removing one patient from the node, at their request."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import ColumnElement, select, true
from sqlalchemy.orm import Session, joinedload

from burnnode.dicom.header import read_header
from burnnode.dicom.patient import Demographics
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.outcome import Role
from burnnode.records import ChangeRefused
from burnnode.records.cohorts import cohort_named
from burnnode.records.patients import identifies, may_be_one
from burnnode.records.removal import Selection, remove, remove_unused_patients
from burnnode.store.cohort_tables import ImportedFile
from burnnode.store.database import Store, among
from burnnode.store.states import DeliveryStatus
from burnnode.store.tables import AuditEvent, Delivery, Image, Patient, Removal, Study, Version


@dataclass(frozen=True)
class Request:
    """None means that it was not given. A `cohort` limits it to that one."""

    patient_id: str
    issuer: str | None = None
    name: str | None = None
    cohort: str | None = None
    with_cohorts: bool = True


@dataclass(frozen=True)
class Erasure:
    """`delivered` and `unsent` count objects by destination and Study Instance UID.

    `cohorts` counts the images in each cohort that holds the patient.
    """

    patients: list[Demographics]
    studies: list[Study]
    images: int
    files: int
    cohorts: Counter[str]
    delivered: dict[tuple[str, str], Counter[Role]]
    unsent: dict[tuple[str, str], Counter[Role]]


def erase(store: Store, request: Request, actor: str, *, dry_run: bool) -> Erasure | None:
    """None if the node holds nothing of that patient. Call `Store.purge` afterwards."""
    without_rows = () if request.cohort else store.files_without_rows()
    strays = {digest: named for digest in without_rows if (named := _named_in(store, digest))}
    with store.reading() if dry_run else store.writing() as session:
        within = _within(session, request)
        patients = session.scalars(
            select(Patient).filter_by(identifier=request.patient_id).where(within)
        ).all()
        meant = _meant(request, [*(it.demographics for it in patients), *strays.values()])
        renamed = _under_other_ids(session, request.patient_id, within)
        if not (meant or renamed):
            return None
        ids = [it.id for it in patients if it.demographics in meant] + [it.id for it in renamed]
        selection = Selection(
            session, session.scalars(select(Study.id).where(among(Study.patient_id, ids))).all(), ids
        )
        unrecorded = [digest for digest, named in strays.items() if named in meant]
        erasure = _described(
            session, selection, [*meant, *(it.demographics for it in renamed)], len(unrecorded)
        )
        if not dry_run:
            _forget_rows(session, selection)
            remove(session, selection, "erased", actor)
            remove_unused_patients(session, ids)
            session.add_all(Removal(digest=digest) for digest in unrecorded)
            session.add(AuditEvent(action="patient erased", actor=actor, detail=f"{erasure.images} images"))
        return erasure


def _within(session: Session, request: Request) -> ColumnElement[bool]:
    if request.cohort is not None:
        return Patient.cohort_id == cohort_named(session, request.cohort).id
    return true() if request.with_cohorts else Patient.cohort_id.is_(None)


def _under_other_ids(session: Session, patient_id: str, within: ColumnElement[bool]) -> Sequence[Patient]:
    """Cohorts' patients whose DICOM files or `mrn` column have that id, while the case list gives another."""
    if not identifies(patient_id):
        return []
    has_id = (ImportedFile.id_in_file == patient_id) | (ImportedFile.record_number == patient_id)
    is_as_listed = ImportedFile.stated["patient"].as_string() == Patient.identifier  # and not moved since
    owners = select(Patient).join(Study).join(Image).join(Image.imported)
    return session.scalars(
        owners.where(has_id, is_as_listed, within, Patient.identifier != patient_id).distinct()
    ).all()


def _forget_rows(session: Session, selection: Selection) -> None:
    """A photo that has been moved to another patient stays, but its file name and row may be this one's."""
    left = select(ImportedFile, Patient.identifier).join(Version, Version.image_id == ImportedFile.image_id)
    for file, patient_id in session.execute(
        left.join(Version.patient).where(among(Version.id, selection.versions))
    ).all():
        if file.id_in_file == patient_id:
            file.id_in_file = ""
        if file.stated["patient"] in ("", patient_id):
            file.name, file.columns, file.record_number = f"image {file.image_id}", {}, ""
            file.stated = file.stated | {"patient": ""}
    session.flush()


def _named_in(store: Store, digest: str) -> Demographics | None:
    with suppress(UnreadableImage):
        return Demographics.of(read_header(store.files.path(digest)))
    return None


def _meant(request: Request, known: list[Demographics]) -> list[Demographics]:
    """An id and its issuer are one patient however the name was spelt, unless the id is a placeholder."""
    named = Demographics(request.patient_id, name=request.name or "")
    namesakes = [it for it in dict.fromkeys(known) if may_be_one(it, named)]
    issuers = sorted({it.issuer for it in namesakes} - {""})
    if request.issuer is None and len(issuers) > 1:
        raise ChangeRefused(f"that id has several issuers: {', '.join(issuers)}; choose one with --issuer")
    if request.issuer is not None and issuers != [request.issuer]:
        namesakes = [it for it in namesakes if it.issuer == request.issuer]
    names = sorted({it.name_in_words for it in namesakes})
    if not identifies(request.patient_id) and request.name is None and len(names) > 1:
        raise ChangeRefused(f"that id is a placeholder for {'; '.join(names)}; choose one with --name")
    return namesakes


def _described(session: Session, selection: Selection, patients: list[Demographics], strays: int) -> Erasure:
    studies = session.scalars(
        select(Study).where(among(Study.id, selection.studies)).order_by(Study.id)
    ).all()
    files = len(selection.versions) + len(selection.files) + strays
    cohorts = Counter(it.patient.cohort.name for it in studies if it.patient.cohort for _ in it.images)
    erasure = Erasure(patients, list(studies), len(selection.images), files, cohorts, {}, {})
    deliveries = select(Delivery).where(among(Delivery.file_id, selection.files)).order_by(Delivery.id)
    for it in session.scalars(deliveries.options(joinedload(Delivery.file), joinedload(Delivery.study))):
        if it.may_have_arrived or it.status is not DeliveryStatus.CANCELLED:
            counts = erasure.delivered if it.may_have_arrived else erasure.unsent
            counts.setdefault((it.destination, it.study.uid), Counter())[it.file.role] += 1
    return erasure
