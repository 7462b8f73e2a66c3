"""Signing an assessment: what the clinician saw is checked against the record, written, and recorded."""

import time
from collections.abc import Set
from dataclasses import dataclass

from sqlalchemy.orm import Session

from burnnode.burn.assessment import Assessment, checked
from burnnode.outcome import Role
from burnnode.records import ChangeRefused, validating
from burnnode.records.assessments import audit, current_assessment, latest_grade, studies_of
from burnnode.records.frames import FrameResult
from burnnode.records.particulars import born_on
from burnnode.records.photos import photo_results
from burnnode.records.revisions import keep_files
from burnnode.results.assessment import contents
from burnnode.runner.pool import AnalyzerPool
from burnnode.runner.process import WorkFailed
from burnnode.store.assessment_tables import CitedPhoto, SignedAssessment
from burnnode.store.database import Store
from burnnode.store.files import Files
from burnnode.store.tables import AirwayGrade, Image, Patient, new_key


@dataclass(frozen=True)
class Signing:
    """`typed` is the clinician's part. The rest is what the page showed, so that nothing else is signed.

    `revision_ids` are the cited photos' results, and `after` is the assessment that stood.
    """

    patient_id: int
    typed: Assessment
    reviewer: str
    revision_ids: Set[int]
    after: int | None = None
    airway_grade_id: int | None = None
    birth_date: str = ""


@dataclass(frozen=True)
class _Plan:
    """The documents are filed in the study of `filed_with`, under its header."""

    assessment: Assessment
    photos: list[FrameResult]
    filed_with: Image
    grade: AirwayGrade | None
    last: SignedAssessment | None


def sign(store: Store, pool: AnalyzerPool, signing: Signing, actor: str) -> None:
    """Safe to repeat. Publishing the study then delivers it."""
    with store.reading() as session:
        if (plan := _plan(session, signing)) is None:
            return
        said, header_id = _contents(plan, signing, store.files), plan.filed_with.version.id
    with store.files.scratch() as out:
        try:
            files = keep_files(store.files, out, pool.assessment(said, out, new_key()))
        except WorkFailed as error:
            raise ChangeRefused(
                f"nothing was signed, as its documents could not be written: {error}"
            ) from None
    with store.recording([file.digest for file in files]) as session:
        if (plan := _plan(session, signing)) is None:
            return
        if plan.filed_with.version.id != header_id:
            raise ChangeRefused("this patient's studies have changed meanwhile; sign again")
        study = plan.filed_with.study
        for file in files:
            file.study = study
        signed = SignedAssessment(
            created_at=said.signed_at,
            study=study,
            reviewer=signing.reviewer,
            stored=plan.assessment.model_dump(mode="json"),
            birth_date=signing.birth_date,
            airway_grade_id=signing.airway_grade_id,
            follows_id=signing.after,
            photos=[CitedPhoto(revision=it.revision) for it in plan.photos],
            files=files,
        )
        session.add(signed)
        session.flush()
        study.unpublished_change = new_key()
        audit(session, "assessment signed", actor, signed)


def _plan(session: Session, signing: Signing) -> _Plan | None:
    """None if this very assessment is already recorded."""
    patient = session.get(Patient, signing.patient_id)
    studies = studies_of(session, patient) if patient else []
    images = [it for study in studies for it in reversed(study.images) if not it.is_aside]
    if not (patient and images):
        raise ChangeRefused("this patient has no study left in which to file an assessment")
    if patient.birth_date != signing.birth_date:
        raise ChangeRefused("the birth date has been corrected meanwhile. Check the age, and sign again")
    grade = latest_grade(studies)
    if (grade and grade.id) != signing.airway_grade_id:
        raise ChangeRefused("the airway grade has changed meanwhile. Check it below, and sign again")
    with validating():
        assessment = checked(signing.typed, born_on(patient))
    assessment = assessment.model_copy(update={"ais_grade": grade and grade.grade})
    photos = _cited(session, patient, signing)
    last = current_assessment(session, patient)
    if (last and last.id) != signing.after:
        if last and _is_repeat(last, signing, assessment):
            return None
        raise ChangeRefused(_overtaken(last, signing))
    cited = {it.revision.image for it in photos}
    filed_with = min(images, key=lambda it: (it not in cited, it.withdrawal is not None, it.kind != "photo"))
    return _Plan(assessment, photos, filed_with, grade, last)


def _cited(session: Session, patient: Patient, signing: Signing) -> list[FrameResult]:
    results = photo_results(session, patient)
    cited = [it for it in results if it.revision.id in signing.revision_ids and it.can_be_reviewed]
    if len(cited) < len(signing.revision_ids):
        raise ChangeRefused("a photo has changed meanwhile. Check the photos below, and sign again")
    return cited


def _is_repeat(last: SignedAssessment, signing: Signing, assessment: Assessment) -> bool:
    recorded = last.reviewer, last.follows_id, last.stated, {it.revision_id for it in last.photos}
    return recorded == (signing.reviewer, signing.after, assessment, signing.revision_ids)


def _overtaken(last: SignedAssessment | None, signing: Signing) -> str:
    if last is None or last.id < (signing.after or 0):
        return "the assessment that this one started from has been withdrawn. Check the chart, and sign again"
    return (
        f"{last.reviewer} has signed an assessment meanwhile, and nothing of yours is signed. "
        "Your entries are kept below: sign again to put yours after theirs"
    )


def _contents(plan: _Plan, signing: Signing, files: Files) -> contents.AssessmentContents:
    return contents.AssessmentContents(
        assessment=plan.assessment,
        header=files.checked(plan.filed_with.version.digest),
        birth_date=signing.birth_date,
        signer=signing.reviewer,
        signed_at=time.time(),
        photos=[
            contents.CitedPhoto(
                source=files.checked(it.revision.version.digest),
                site=it.revision.image.site,
                taken=it.revision.image.taken,
                outcome=it.revision.outcome,
                segs=it.paths(files, Role.SEG),
                frame=it.frame,
            )
            for it in plan.photos
        ],
        airway_signer=plan.grade.reviewer if plan.grade else None,
        predecessors=[
            files.path(it.digest)
            for it in (plan.last.files if plan.last else [])
            if it.role is Role.ASSESSMENT and not (it.rejection or files.damage_of(it.digest))
        ],
    )
