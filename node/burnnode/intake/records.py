"""The rows that a received object gets. Its sender is waiting, so they bypass the ORM."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from pydicom import Dataset
from sqlalchemy import Connection, bindparam, insert, select, update

from burnnode.dicom.patient import field, patient_of
from burnnode.network.listener import Origin
from burnnode.routing import Route
from burnnode.store.tables import Analysis, AuditEvent, ReceivedImage, Study

SAME_UID = "a different object came with the same SOP Instance UID; both are kept"

# Building a statement takes longer than running it.
_HOLD_STUDY = (
    update(Study)
    .filter_by(uid=bindparam("study"), patient_key=bindparam("patient"), name_key=bindparam("name"))
    .returning(Study.id)
)
_NAMESAKES = select(ReceivedImage.id, ReceivedImage.study_id, ReceivedImage.digest).filter_by(
    sop_instance_uid=bindparam("uid")
)
_ADD_STUDY, _ADD_IMAGE = insert(Study).returning(Study.id), insert(ReceivedImage).returning(ReceivedImage.id)
_ADD_ANALYSIS, _ADD_EVENT = insert(Analysis), insert(AuditEvent)


@dataclass(frozen=True)
class Arrival:
    """Columns for its study and its image, read before the writer's lock is taken."""

    study: dict[str, Any]
    image: dict[str, str]
    routing: dict[str, str]
    analyzers: tuple[str, ...]
    sender: str

    @classmethod
    def of(cls, header: Dataset, digest: str, origin: Origin, route: Route) -> Self:
        patient = patient_of(header)
        study = {
            "uid": field(header, "StudyInstanceUID"),
            "patient_key": patient.key,
            "name_key": patient.name,
            "patient_id": field(header, "PatientID"),
            "patient_name": field(header, "PatientName"),
            "date": field(header, "StudyDate"),
            "description": field(header, "StudyDescription"),
            "trial": origin.trial,
        }
        image = {
            "digest": digest,
            "sop_instance_uid": field(header, "SOPInstanceUID"),
            "sop_class_uid": field(header, "SOPClassUID"),
            "body_part": _body_part(header),
            "taken": _taken(header),
        }
        routing = {"calling_ae": origin.calling_ae, "kind": route.kind, "route_reason": route.reason}
        return cls(study, image, routing, route.analyzers, f"{origin.calling_ae}@{origin.address}")


@dataclass(frozen=True)
class Recorded:
    """For an image that came before, `digest` is the earlier copy's, and `queued` only the new analyzers."""

    study_id: int
    image_id: int
    digest: str
    queued: list[str]


def record(
    connection: Connection, arrival: Arrival, quiet_at: float, is_same_as: Callable[[str], bool]
) -> Recorded:
    """`is_same_as` is asked about the digest of each earlier object with this one's UID and study."""
    study_id = _hold_study(connection, arrival.study, quiet_at)
    uid, digest = arrival.image["sop_instance_uid"], arrival.image["digest"]
    namesakes = connection.execute(_NAMESAKES, {"uid": uid}).all()
    for earlier in sorted(namesakes, key=lambda earlier: earlier.digest != digest):
        if earlier.digest == digest or (earlier.study_id == study_id and is_same_as(earlier.digest)):
            recorded = Recorded(
                study_id, earlier.id, earlier.digest, _reroute(connection, arrival, earlier.id)
            )
            break
    else:
        added = connection.execute(_ADD_IMAGE, arrival.image | arrival.routing | {"study_id": study_id})
        recorded = Recorded(study_id, added.scalar_one(), digest, list(arrival.analyzers))
        if namesakes:
            connection.execute(update(ReceivedImage).filter_by(sop_instance_uid=uid).values(warning=SAME_UID))
    for analyzer in recorded.queued:
        connection.execute(_ADD_ANALYSIS, {"image_id": recorded.image_id, "analyzer": analyzer})
    event = {"action": "received", "actor": arrival.sender, "study_uid": arrival.study["uid"], "detail": uid}
    connection.execute(_ADD_EVENT, event)
    return recorded


def _hold_study(connection: Connection, study: dict[str, Any], quiet_at: float) -> int:
    identity = {"study": study["uid"], "patient": study["patient_key"], "name": study["name_key"]}
    known = connection.scalar(_HOLD_STUDY, identity | {"quiet_at": quiet_at})
    return known or connection.execute(_ADD_STUDY, study | {"quiet_at": quiet_at}).scalar_one()


def _reroute(connection: Connection, arrival: Arrival, image_id: int) -> list[str]:
    """The analyzers that have not had the image yet. If it had gone to none, it takes the new route."""
    known = connection.scalars(select(Analysis.analyzer).filter_by(image_id=image_id)).all()
    if arrival.analyzers and not known:
        connection.execute(update(ReceivedImage).filter_by(id=image_id).values(arrival.routing))
    return [name for name in arrival.analyzers if name not in known]


def _body_part(header: Dataset) -> str:
    side = field(header, "ImageLaterality") or field(header, "Laterality")
    return f"{field(header, 'BodyPartExamined')} {side}".strip().upper()


def _taken(header: Dataset) -> str:
    for level in ("Acquisition", "Content", "Series", "Study"):
        date = re.sub(r"\D", "", field(header, f"{level}Date"))
        if len(date) == 8 and int(date):
            return date + re.sub(r"\D", "", field(header, f"{level}Time"))[:6]
    return ""
