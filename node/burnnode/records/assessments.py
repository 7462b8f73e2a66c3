"""A patient's signed assessments: which one stands, whether it still holds, and taking one back."""

from collections.abc import Iterator, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from burnnode.api import BURN
from burnnode.dicom.rejection import Rejection
from burnnode.outcome import Role
from burnnode.records.airway import examination
from burnnode.records.changes import plain_reason
from burnnode.records.current import WITH_REVISIONS, airway_grade, current_of
from burnnode.records.versions import retract_assessment
from burnnode.store.assessment_tables import CitedPhoto, SignedAssessment
from burnnode.store.files import Files
from burnnode.store.tables import AirwayGrade, AuditEvent, Patient, ResultFile, Revision, Study


def studies_of(session: Session, patient: Patient) -> Sequence[Study]:
    """The newest first."""
    loaded = selectinload(Study.images).options(*WITH_REVISIONS), selectinload(Study.airway_grades)
    studies = select(Study).filter_by(patient_id=patient.id).options(*loaded)
    return session.scalars(studies.order_by(Study.date.desc(), Study.id.desc())).all()


def bronchoscopies(studies: Sequence[Study]) -> dict[Study, AirwayGrade | None]:
    return {study: airway_grade(study) for study in studies if examination(study)}


def latest_grade(studies: Sequence[Study]) -> AirwayGrade | None:
    """From `studies_of`."""
    return next(filter(None, map(airway_grade, studies)), None)


def assessments_of(session: Session, patient: Patient) -> Sequence[SignedAssessment]:
    """The newest first, withdrawn ones too."""
    cited = selectinload(SignedAssessment.photos).joinedload(CitedPhoto.revision).joinedload(Revision.image)
    return session.scalars(
        select(SignedAssessment)
        .join(Study)
        .where(Study.patient_id == patient.id)
        .order_by(SignedAssessment.id.desc())
        .options(cited, selectinload(SignedAssessment.files))
    ).all()


def current_assessment(session: Session, patient: Patient) -> SignedAssessment | None:
    return next((it for it in assessments_of(session, patient) if it.withdrawal is None), None)


def pdf_of(assessment: SignedAssessment) -> ResultFile | None:
    """None once it has been taken back or erased."""
    return next((it for it in assessment.files if it.role is Role.SUMMARY_PDF and not it.rejection), None)


def why_out_of_date(assessment: SignedAssessment, studies: Sequence[Study], files: Files) -> list[str]:
    """Empty while it holds. `studies` are from `studies_of`."""
    grade, patient = latest_grade(studies), assessment.study.patient
    changes = {
        "the airway grade has changed": assessment.airway_grade_id != (grade and grade.id),
        "the birth date has been corrected": assessment.birth_date != patient.birth_date,
        "the study in which it is filed has gone to another patient": not assessment.study.images,
        "its stored files are damaged": any(files.damage_of(it.digest) for it in assessment.files),
    }
    reasons = [*dict.fromkeys(_photo_changes(assessment)), *(it for it, is_so in changes.items() if is_so)]
    # Restoring an image brings its airway grade back, but not the documents that went with it.
    return reasons or ([] if pdf_of(assessment) else ["something that it rests on was withdrawn for a time"])


def _photo_changes(assessment: SignedAssessment) -> Iterator[str]:
    for cited in assessment.photos:
        if (revision := cited.revision) is None:
            yield "a photo has been removed from the node"
        elif (image := revision.image).study.patient is not assessment.study.patient:
            yield f"image {image.id} has been moved to another patient"
        elif image.withdrawal is not None:
            yield f"image {image.id} has been withdrawn"
        elif current_of(image, BURN).revision is not revision:
            yield f"the result of image {image.id} has changed"


def withdraw(session: Session, assessment: SignedAssessment, reason: str, actor: str) -> None:
    """For one that should never have been signed, as for the wrong patient. Safe to repeat."""
    reason = plain_reason(reason)
    if assessment.withdrawal is None:
        assessment.withdrawal = reason
        retract_assessment(session, assessment, Rejection.PATIENT_SAFETY)
        audit(session, "assessment withdrawn", actor, assessment, reason)


def audit(
    session: Session, action: str, actor: str, assessment: SignedAssessment, reason: str | None = None
) -> None:
    about = {"study_uid": assessment.study.uid, "detail": f"assessment {assessment.id}"}
    session.add(AuditEvent(action=action, actor=actor, reason=reason, **about))
