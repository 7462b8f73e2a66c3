"""Deleting rows for good, for erasure and retention alike. `Store.purge` then clears files and traces."""

from collections.abc import Collection, Sequence

from sqlalchemy import ColumnElement, delete, insert, or_, select, update
from sqlalchemy.orm import Session

from burnnode.store.assessment_tables import CitedPhoto, assessment_files
from burnnode.store.database import among
from burnnode.store.states import Standing
from burnnode.store.tables import (
    Analysis,
    AuditEvent,
    Delivery,
    Image,
    Patient,
    Removal,
    Report,
    ResultFile,
    Revision,
    Study,
    Version,
    citations,
    of_cohort,
)


class Selection:
    """Some studies, with every row that holds their pixels or names their patients.

    An image takes all its versions along, also those under another patient. An image that has moved away
    stays, without the versions and results that it had here.
    """

    def __init__(self, session: Session, study_ids: Sequence[int], patient_ids: Sequence[int] = ()) -> None:
        def ids(
            table: type[Image | Report | ResultFile | Revision | Study | Version],
            *any_of: ColumnElement[bool],
        ) -> list[int]:
            return list(session.scalars(select(table.id).where(or_(*any_of))))

        self.studies = ids(Study, among(Study.id, study_ids), among(Study.assigned_to_id, study_ids))
        self.images = ids(Image, among(Image.study_id, self.studies))
        self.versions = ids(
            Version,
            among(Version.image_id, self.images),
            among(Version.study_id, self.studies),
            among(Version.patient_id, patient_ids) & (Version.standing != Standing.STANDS),
        )
        self.revisions = ids(Revision, among(Revision.version_id, self.versions))
        citing = select(citations.c.report_id).where(among(citations.c.revision_id, self.revisions))
        self.reports = ids(Report, among(Report.study_id, self.studies), Report.id.in_(citing))
        showing = select(CitedPhoto.assessment_id).where(among(CitedPhoto.revision_id, self.revisions))
        summaries = select(assessment_files.c.file_id).where(assessment_files.c.assessment_id.in_(showing))
        self.files = ids(
            ResultFile,
            among(ResultFile.study_id, self.studies),
            among(ResultFile.image_id, self.images),
            among(ResultFile.report_id, self.reports),
            ResultFile.id.in_(summaries),
        )


def remove(session: Session, selection: Selection, action: str, actor: str) -> None:
    """The audit trail keeps that it happened, and loses the reasons that people typed."""
    versions = select(Version).where(among(Version.id, selection.versions)).subquery()
    # The trail is kept by UID, and a cohort's copy of a study must not take the ward's trail along.
    staying = select(Study.uid).where(of_cohort(Study, None), ~among(Study.id, selection.studies))
    owns_trail = of_cohort(Study, None) | Study.uid.not_in(staying.correlate(None))
    touched = select(Study.uid, Study.patient_id).where(
        among(Study.id, selection.studies) | Study.id.in_(select(versions.c.study_id)), owns_trail
    )
    studies = session.execute(touched).all()
    patients = {*(it.patient_id for it in studies), *session.scalars(select(versions.c.patient_id))}
    uids = session.scalars(select(Study.uid).where(among(Study.id, selection.studies), owns_trail)).all()
    about = AuditEvent.study_uid.in_([it.uid for it in studies]) & (
        AuditEvent.study_uid.in_(uids) | AuditEvent.detail.in_(select(versions.c.sop_instance_uid))
    )

    execute = session.connection().execute
    execute(update(AuditEvent).where(about).values(reason=None))
    execute(delete(Delivery).where(among(Delivery.file_id, selection.files)))
    files = delete(ResultFile).where(among(ResultFile.id, selection.files)).returning(ResultFile.digest)
    digests = execute(files).scalars().all()
    execute(delete(Report).where(among(Report.id, selection.reports)))
    execute(delete(Revision).where(among(Revision.id, selection.revisions)))
    execute(delete(Analysis).where(among(Analysis.image_id, selection.images)))
    sources = execute(delete(Version).where(among(Version.id, selection.versions)).returning(Version.digest))
    execute(insert(Removal), [{"digest": digest} for digest in {None, *digests, *sources.scalars()}])
    execute(delete(Image).where(among(Image.id, selection.images)))
    execute(delete(Study).where(among(Study.id, selection.studies)))
    remove_unused_patients(session, patients)
    session.add_all(AuditEvent(action=action, actor=actor, study_uid=uid) for uid in uids)


def remove_unused_patients(session: Session, ids: Collection[int]) -> None:
    in_use = (select(table.id).where(table.patient_id == Patient.id).exists() for table in (Study, Version))
    session.connection().execute(delete(Patient).where(among(Patient.id, ids), ~or_(*in_use)))
