"""Removing one patient from the node, at their request."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session, joinedload

from burnnode.dicom.header import read_header
from burnnode.dicom.patient import Demographics
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.outcome import Role
from burnnode.records import ChangeRefused
from burnnode.records.patients import identifies, may_be_one
from burnnode.records.removal import Selection, remove, remove_unused_patients
from burnnode.store.database import Store, among
from burnnode.store.states import DeliveryStatus
from burnnode.store.tables import AuditEvent, Delivery, Patient, Removal, Study


@dataclass(frozen=True)
class Request:
    """None means that it was not given."""

    patient_id: str
    issuer: str | None = None
    name: str | None = None


@dataclass(frozen=True)
class Erasure:
    """`delivered` and `unsent` count objects by destination and Study Instance UID."""

    patients: list[Demographics]
    studies: list[Study]
    images: int
    files: int
    delivered: dict[tuple[str, str], Counter[Role]]
    unsent: dict[tuple[str, str], Counter[Role]]


def erase(store: Store, request: Request, actor: str, *, dry_run: bool) -> Erasure | None:
    """None if the node holds nothing of that patient. Call `Store.purge` afterwards."""
    strays = {digest: named for digest in store.files_without_rows() if (named := _named_in(store, digest))}
    with store.reading() if dry_run else store.writing() as session:
        patients = session.scalars(select(Patient).filter_by(identifier=request.patient_id)).all()
        meant = _meant(request, [*(it.demographics for it in patients), *strays.values()])
        if not meant:
            return None
        ids = [patient.id for patient in patients if patient.demographics in meant]
        selection = Selection(
            session, session.scalars(select(Study.id).where(among(Study.patient_id, ids))).all(), ids
        )
        unrecorded = [digest for digest, named in strays.items() if named in meant]
        erasure = _described(session, selection, meant, len(unrecorded))
        if not dry_run:
            remove(session, selection, "erased", actor)
            remove_unused_patients(session, ids)
            session.add_all(Removal(digest=digest) for digest in unrecorded)
            session.add(AuditEvent(action="patient erased", actor=actor, detail=f"{erasure.images} images"))
        return erasure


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
    erasure = Erasure(patients, list(studies), len(selection.images), files, {}, {})
    deliveries = select(Delivery).where(among(Delivery.file_id, selection.files)).order_by(Delivery.id)
    for it in session.scalars(deliveries.options(joinedload(Delivery.file), joinedload(Delivery.study))):
        if it.may_have_arrived or it.status is not DeliveryStatus.CANCELLED:
            counts = erasure.delivered if it.may_have_arrived else erasure.unsent
            counts.setdefault((it.destination, it.study.uid), Counter())[it.file.role] += 1
    return erasure
