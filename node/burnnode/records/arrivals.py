"""The rows that a received object gets, whether it is a new image or a new version of a known one."""

import time
from dataclasses import dataclass
from typing import Any

from pydicom import Dataset
from sqlalchemy import Connection, bindparam, insert, select, update
from sqlalchemy.orm import Session

from burnnode.dicom.attributes import indexable
from burnnode.dicom.days import time_taken
from burnnode.dicom.header import is_own_result
from burnnode.dicom.patient import Demographics
from burnnode.dicom.rejection import rejection_of
from burnnode.dicom.site import Site
from burnnode.dicom.spelling import folded
from burnnode.outcome import Role
from burnnode.records.audit import audit
from burnnode.records.patients import identify
from burnnode.records.turns import Urgency, next_turn
from burnnode.records.versions import replace_version
from burnnode.routing import Route
from burnnode.store.states import Conflict, Standing
from burnnode.store.tables import (
    Analysis,
    AuditEvent,
    Image,
    Patient,
    RejectedUid,
    ResultFile,
    Study,
    Version,
    new_key,
    of_cohort,
)

# A sender is waiting, so these bypass the ORM. Building a statement takes longer than running it.
_HOLD_STUDY = (
    update(Study).filter_by(uid=bindparam("study"), patient_id=bindparam("patient")).returning(Study.id)
)
_NAMESAKES = select(Version.id).filter_by(sop_instance_uid=bindparam("uid")).where(of_cohort(Version, None))
_IS_KNOWN = select(
    _NAMESAKES.exists() | select(RejectedUid.id).filter_by(sop_instance_uid=bindparam("uid")).exists()
)
_ADD_STUDY, _ADD_IMAGE = insert(Study).returning(Study.id), insert(Image).returning(Image.id)
_ADD_VERSION, _ADD_ANALYSIS, _ADD_EVENT = (
    insert(Version),
    insert(Analysis).values(turn=next_turn()),
    insert(AuditEvent),
)


class Arrival:
    """An object whose file is kept. Its header is read here, before the writer's lock is taken."""

    def __init__(
        self,
        header: Dataset,
        digest: str,
        route: Route,
        calling_ae: str,
        address: str,
        trial: bool,
        urgency: Urgency = Urgency.LIVE,
        cohort_id: int | None = None,
    ) -> None:
        self.header, self.digest, self.route, self.calling_ae = header, digest, route, calling_ae
        self.urgency, self.cohort_id = urgency, cohort_id
        self.actor = f"{calling_ae}@{address}"
        self.patient = Demographics.of(header)
        self.uid = indexable(header, "SOPInstanceUID")
        self.is_own_result = is_own_result(header)
        self.rejection = None if self.is_own_result else rejection_of(header)
        self.study: dict[str, Any] = {**_study_columns(header), "trial": trial}
        self.image = {
            **Site.of(header)._asdict(),
            "taken": time_taken(header),
            "kind": route.kind,
            "route_reason": route.reason,
            "sender": calling_ae,
            "is_aside": self.is_own_result or bool(self.rejection),
        }
        self.version = {
            "digest": digest,
            "sop_instance_uid": self.uid,
            "sop_class_uid": indexable(header, "SOPClassUID"),
            "calling_ae": calling_ae,
        }


@dataclass(frozen=True)
class Recorded:
    """`what` says what became of it, for the log."""

    study_id: int
    image_id: int | None
    what: str


def is_known(connection: Connection, arrival: Arrival) -> bool:
    """Whether an image has had its SOP Instance UID, or a rejection note has listed that."""
    return bool(connection.scalar(_IS_KNOWN, {"uid": arrival.uid}))


def namesakes_of(connection: Connection, arrival: Arrival) -> set[int]:
    """The ward's versions that have its SOP Instance UID."""
    return set(connection.scalars(_NAMESAKES, {"uid": arrival.uid}))


def add_image(
    connection: Connection, arrival: Arrival, quiet_at: float, shares_uid: bool = False
) -> Recorded:
    patient = identify(connection, arrival.patient, arrival.study["uid"], arrival.cohort_id)
    known = {"study": arrival.study["uid"], "patient": patient, "quiet_at": quiet_at}
    study = connection.scalar(_HOLD_STUDY, known)
    if study is None:
        new = arrival.study | {"patient_id": patient, "quiet_at": quiet_at}
        study = connection.execute(_ADD_STUDY, new).scalar_one()
    image = connection.execute(_ADD_IMAGE, arrival.image | {"study_id": study}).scalar_one()
    connection.execute(
        _ADD_VERSION, arrival.version | {"image_id": image, "study_id": study, "patient_id": patient}
    )
    if shares_uid:
        twins = update(Version).where(Version.id.in_(namesakes_of(connection, arrival)))
        connection.execute(twins.filter_by(standing=Standing.STANDS).values(conflict=Conflict.OTHER_PIXELS))
    route = arrival.route
    in_line = {"urgency": int(arrival.urgency), "sender": arrival.actor, "turn_of": arrival.actor}
    for analyzer in route.analyzers:
        connection.execute(
            _ADD_ANALYSIS, {"image_id": image, "analyzer": analyzer, "by_pixels": route.by_pixels} | in_line
        )
    note_receipt(connection, arrival)
    return Recorded(study, image, ", ".join(route.analyzers) or "kept without analysis")


def add_own_image(session: Session, arrival: Arrival, corrects_patient: bool) -> Recorded:
    """No destination has seen an image that the node has made, so it goes out with its results."""
    recorded = add_image(session.connection(), arrival, time.time())
    ids = {"study_id": recorded.study_id, "image_id": recorded.image_id, "sop_instance_uid": arrival.uid}
    session.add(ResultFile(role=Role.REISSUED_PHOTO, name="source.dcm", digest=arrival.digest, **ids))
    study = session.get_one(Study, recorded.study_id)
    study.unpublished_change = new_key()
    if corrects_patient:
        _correct_patient(study.patient, arrival.patient)
    return recorded


def note_receipt(connection: Connection, arrival: Arrival) -> None:
    event = {
        "action": "received",
        "actor": arrival.actor,
        "study_uid": arrival.study["uid"],
        "detail": arrival.uid,
    }
    connection.execute(_ADD_EVENT, event)


def study_for(session: Session, uid: str, patient_id: int, date: str, description: str) -> Study:
    study = session.scalar(select(Study).filter_by(uid=uid, patient_id=patient_id))
    if study is None:
        patient = session.get_one(Patient, patient_id)
        study = Study(
            uid=uid, patient=patient, date=date, description=description, quiet_at=time.time(), trial=False
        )
        session.add(study)
        session.flush()
    return study


def correct_from(
    session: Session, image: Image, new: Version, was: Dataset, now: Dataset, actor: str
) -> None:
    """Only what differs between the headers is taken over, so that a person's other corrections stay."""
    columns = _study_columns(now)
    new.study = study_for(session, patient_id=new.patient.id, **columns)
    new.study.date, new.study.description = columns["date"], columns["description"]
    new.study.search_text = folded(new.study.description)
    _correct_patient(new.patient, Demographics.of(now))
    before, after = ((*Site.of(header), time_taken(header)) for header in (was, now))
    for column, old, value in zip(("part", "side", "taken"), before, after, strict=True):
        if value != old:
            setattr(image, column, value)
    if new.study is not image.study:
        audit(session, "moved out", actor, image)
    replace_version(session, image, new)
    audit(session, "corrected", actor, image)


def _correct_patient(patient: Patient, stated: Demographics) -> None:
    patient.birth_date, patient.sex = stated.birth_date or patient.birth_date, stated.sex or patient.sex


def _study_columns(header: Dataset) -> dict[str, str]:
    keywords = {"uid": "StudyInstanceUID", "date": "StudyDate", "description": "StudyDescription"}
    return {column: indexable(header, keyword) for column, keyword in keywords.items()}
