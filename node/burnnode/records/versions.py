"""Putting a new version of an image in the place of the old, and taking back what was made of that."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from burnnode.dicom.rejection import Rejection
from burnnode.outcome import Role
from burnnode.records.current import refresh, refresh_grade
from burnnode.records.revisions import queue_analysis
from burnnode.records.turns import CORRECTIONS, Urgency
from burnnode.store.assessment_tables import CitedPhoto, SignedAssessment
from burnnode.store.states import AnalysisStatus, DeliveryStatus, Standing
from burnnode.store.tables import Delivery, Image, Report, ResultFile, Revision, Version, new_key

_COPIED = ("study", "patient", "digest", "sop_instance_uid", "sop_class_uid", "calling_ae")


def copy_of(version: Version, **changes: Any) -> Version:
    return Version(**{column: getattr(version, column) for column in _COPIED} | changes)


def is_reissued(version: Version) -> bool:
    """Whether its UID is one that the node gave the photo, and so may reject."""
    copies = {it.digest for it in version.image.files if it.role is Role.REISSUED_PHOTO}
    return version.sop_instance_uid in {
        it.sop_instance_uid for it in version.image.versions if it.digest in copies
    }


def replace_version(session: Session, image: Image, new: Version) -> None:
    """Every result is made again, under new UIDs. Those in a study that the image leaves are retracted."""
    old = image.version
    if new.study is old.study:
        cancel_deliveries(
            session, [it for it in _files_citing(session, image) if not _is_photo(it, new.digest)]
        )
        _reject_misnamed_pictures(image)
    else:
        whose = "study" if new.study.patient is old.study.patient else "patient"
        retract(session, image, Rejection.PATIENT_SAFETY, f"the image belongs to another {whose}.")
        old.study.unpublished_change = new_key()
    old.standing, new.standing = Standing.REPLACED, Standing.STANDS
    image.versions.append(new)
    image.study = new.study
    if image.withdrawal is None:
        last = {it.analyzer: it.id for it in image.analyses if it.status is not AnalysisStatus.SUPERSEDED}
        for analyzer in sorted(filter(None, last), key=last.__getitem__):  # among equals, the last asked wins
            queue_analysis(image, analyzer, Urgency.LIVE, CORRECTIONS)
    # Also while it is withdrawn, or erasing the patient whom it has left would take its reviews along.
    if any(revision.reviewer for revision in image.revisions):
        queue_analysis(image, None, Urgency.LIVE, CORRECTIONS)
    session.flush()
    refresh(image)
    if new.study is not old.study:
        refresh_grade(old.study)
        if not old.study.images:  # in an archive, that study may now be the other patient's
            for filed in session.scalars(select(SignedAssessment).filter_by(study_id=old.study.id)).all():
                retract_assessment(session, filed, Rejection.PATIENT_SAFETY)


def _reject_misnamed_pictures(image: Image) -> None:
    """A picture that names the wrong site would lie beside the right one, in the same series."""
    for file in image.files:
        if file.role is Role.CAPTURE and file.revision and not file.rejection:
            facts = file.revision.outcome.facts
            if facts.part not in ("", image.part) or facts.side not in ("", image.side):
                file.rejection = Rejection.QUALITY


def retract(session: Session, image: Image, rejection: Rejection, reason: str) -> None:
    """Send no more of what cites the image. Publishing then tells each destination that had any of it."""
    files = _files_citing(session, image)
    made_here = [it for it in files if it.role.is_dicom and it.role is not Role.FORWARDED_PHOTO]
    for file in made_here:
        file.rejection = rejection
    was_sent = any(delivery.file in made_here for delivery in cancel_deliveries(session, files))
    if was_sent or any(it.notice for it in image.versions if it.study is image.study):
        image.version.notice = reason
    showing = select(CitedPhoto.assessment_id).join(Revision).where(Revision.image_id == image.id)
    grades = [it.id for it in image.study.airway_grades if image.id in it.image_ids]
    resting_on_it = SignedAssessment.id.in_(showing) | SignedAssessment.airway_grade_id.in_(grades)
    for assessment in session.scalars(select(SignedAssessment).where(resting_on_it)).all():
        retract_assessment(session, assessment, rejection)


def retract_assessment(session: Session, assessment: SignedAssessment, rejection: Rejection) -> None:
    if files := [it for it in assessment.files if it.rejection is None]:
        for file in files:
            file.rejection = rejection
        cancel_deliveries(session, files)
        assessment.study.unpublished_change = new_key()


def cancel_deliveries(session: Session, files: Sequence[ResultFile]) -> list[Delivery]:
    """Gives those that it may be too late for."""
    deliveries = session.scalars(select(Delivery).where(Delivery.file_id.in_([it.id for it in files]))).all()
    for delivery in deliveries:
        if not delivery.may_have_arrived:
            session.delete(delivery)
        elif delivery.status is not DeliveryStatus.DELIVERED:
            delivery.status, delivery.reason = DeliveryStatus.CANCELLED, None
    return [delivery for delivery in deliveries if delivery.may_have_arrived]


def _files_citing(session: Session, image: Image) -> list[ResultFile]:
    reports = select(Report.id).join(Report.revisions).where(Revision.image_id == image.id)
    citing = (ResultFile.image_id == image.id) | ResultFile.report_id.in_(reports)
    query = select(ResultFile).filter_by(study_id=image.study_id, rejection=None).where(citing)
    return list(session.scalars(query))


def _is_photo(file: ResultFile, digest: str) -> bool:
    """A photo that the node reissued is the destinations' only copy, so it goes out all the same."""
    return file.role is Role.REISSUED_PHOTO or file.digest == digest
