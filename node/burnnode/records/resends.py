"""An object that the node knows already: the same again, a correction, or an echo that corrects nothing."""

import re
from collections.abc import Mapping, Sequence

from pydicom import Dataset
from sqlalchemy import select
from sqlalchemy.orm import Session

from burnnode.burn.cause import cause_of
from burnnode.config import AnyDestination
from burnnode.dicom.attributes import text
from burnnode.dicom.days import time_taken
from burnnode.dicom.descriptions import descriptions
from burnnode.dicom.rejection import Rejection
from burnnode.dicom.site import Site
from burnnode.outcome import Role
from burnnode.records.arrivals import Arrival, Recorded, correct_from, note_receipt
from burnnode.records.patients import identify, may_be_one
from burnnode.records.revisions import queue_analysis
from burnnode.records.versions import is_reissued, retract
from burnnode.store.states import AnalysisStatus, Conflict, Standing
from burnnode.store.tables import Delivery, Image, Patient, ResultFile, Study, Version, of_cohort

_WORDS = (
    "StudyInstanceUID",
    "SeriesInstanceUID",
    "AccessionNumber",
    "PatientSex",
    "PixelSpacingCalibrationType",
)
_DATES = ("StudyDate", "PatientBirthDate")
_NUMBERS = ("PixelSpacing", "PatientSize", "PatientWeight")


def record_resend(
    session: Session,
    arrival: Arrival,
    image: Image,
    headers: Mapping[int, Dataset],
    destinations: Sequence[AnyDestination],
) -> Recorded:
    """The image has the arrival's UID and pixels. `headers` are its versions' with that UID, by id."""
    note_receipt(session.connection(), arrival)
    patient, standing = _patient_of(session, arrival), image.version
    stated = _statement(arrival.header)
    namesakes = [version for version in image.versions if version.id in headers]
    alike = [it for it in namesakes if it.patient is patient and _statement(headers[it.id]) == stated]
    new = Version(**arrival.version, patient=patient, study=image.study)
    is_other_patient = patient is not standing.patient
    if standing in alike:
        return _recorded(image, _route_again(image, arrival) or "the same again")

    is_replaced = standing not in namesakes or any(it.standing is Standing.REPLACED for it in alike)
    forwarded_to = (
        _forwarded_to(session, image, destinations)
        if arrival.calling_ae != namesakes[0].calling_ae
        else set()
    )
    # A PACS may forward under another title than it answers to, and a DICOMweb archive has none.
    is_echo = (
        bool(forwarded_to) if is_other_patient else not forwarded_to.isdisjoint({arrival.calling_ae, None})
    )
    if not (is_replaced or is_echo or is_reissued(standing)):
        _forget_other_kind(session, image, arrival)
        correct_from(session, image, new, headers[standing.id], arrival.header, arrival.actor)
        _route_again(image, arrival)
        return _recorded(image, "corrected")

    since = [it for it in alike if it.standing is Standing.COPY and (it.id > standing.id or it.conflict)]
    if not (since if is_other_patient else alike):
        new.standing, new.conflict = Standing.COPY, Conflict.OTHER_PATIENT if is_other_patient else None
        image.versions.append(new)
    return _recorded(image, "names another patient" if is_other_patient else "a copy, which corrects nothing")


def record_returned_result(session: Session, arrival: Arrival) -> Recorded | None:
    """None unless the node holds this very result. It is kept again only if it names another patient."""
    files = select(ResultFile).filter_by(sop_instance_uid=arrival.uid).join(ResultFile.study)
    file = session.scalar(files.where(of_cohort(Study, arrival.cohort_id)).limit(1))
    if file is None or file.study.uid != arrival.study["uid"]:
        return None
    note_receipt(session.connection(), arrival)
    image = file.image or next(iter(file.study.images), None)
    if image and not may_be_one(file.study.patient.demographics, arrival.patient):
        patient = _patient_of(session, arrival)
        if not any(version.patient is patient for version in image.versions):
            columns = {"standing": Standing.COPY, "conflict": Conflict.RESULT_UNDER_OTHER_PATIENT}
            image.versions.append(Version(**arrival.version, **columns, patient=patient, study=file.study))
    return Recorded(file.study_id, file.image_id, "a result that came back")


def _recorded(image: Image, what: str) -> Recorded:
    return Recorded(image.study.id, image.id, what)


def _patient_of(session: Session, arrival: Arrival) -> Patient:
    row = identify(session.connection(), arrival.patient, arrival.study["uid"], arrival.cohort_id)
    return session.get_one(Patient, row, populate_existing=True)


def _statement(header: Dataset) -> tuple[object, ...]:
    """All in a header that results depend on, the patient aside, however a PACS on the way has spelt it."""
    return (
        *(text(header, keyword).upper() for keyword in _WORDS),
        *(re.sub(r"\D", "", text(header, keyword)) for keyword in _DATES),
        *([_number(value) for value in text(header, keyword).split("\\")] for keyword in _NUMBERS),
        Site.of(header),
        time_taken(header)[:8],
        cause_of(descriptions(header), patient_has_burn=False),
    )


def _number(value: str) -> str:
    try:
        return f"{float(value or 0):.6g}"
    except ValueError:
        return value


def _forwarded_to(session: Session, image: Image, destinations: Sequence[AnyDestination]) -> set[str | None]:
    """The AE title, if it has one, of each destination that the node has sent the photo itself."""
    photos = select(ResultFile.id).filter_by(image_id=image.id, role=Role.FORWARDED_PHOTO)
    names = select(Delivery.destination).where(Delivery.file_id.in_(photos), Delivery.may_have_arrived)
    titles = {it.name: getattr(it, "ae_title", None) for it in destinations}
    return {titles.get(name) for name in session.scalars(names)}


def _forget_other_kind(session: Session, image: Image, arrival: Arrival) -> None:
    """If the corrected header shows that it is no photo after all, or is one, its analyzers change too."""
    if arrival.route.kind != image.kind and not arrival.route.by_pixels:
        retract(session, image, Rejection.QUALITY, "the image is not of the kind that it was analyzed as.")
        image.kind, image.route_reason = arrival.route.kind, arrival.route.reason
        for analysis in image.analyses:
            analysis.status = AnalysisStatus.SUPERSEDED


def _route_again(image: Image, arrival: Arrival) -> str:
    """Queue and name the analyzers that have not had the image. If none has, it takes the new route."""
    route = arrival.route
    known = {it.analyzer for it in image.analyses if it.status is not AnalysisStatus.SUPERSEDED} - {None}
    if known and route.by_pixels:
        return ""
    if route.analyzers and not known:
        image.kind, image.route_reason = route.kind, route.reason
    tried = {it.analyzer for it in image.analyses} if known else set()
    queued = [name for name in route.analyzers if name not in tried]
    for name in queued:
        queue_analysis(image, name, arrival.urgency, arrival.actor, route.by_pixels)
    return ", ".join(queued)
