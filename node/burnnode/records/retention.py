"""Removing old studies. What is waiting, failed, refused, undelivered, reviewed or a cohort's stays."""

import logging
import time

from sqlalchemy import ColumnElement, false, func, select
from sqlalchemy.orm import aliased

from burnnode.config import Retention
from burnnode.records.damage import is_damaged
from burnnode.records.progress import HAS_UNWRITTEN_REPORT
from burnnode.records.removal import Selection, remove
from burnnode.records.retry import UNDELIVERED
from burnnode.store.assessment_tables import CitedPhoto, SignedAssessment
from burnnode.store.database import Store
from burnnode.store.states import AnalysisStatus
from burnnode.store.tables import (
    Analysis,
    Delivery,
    Image,
    Report,
    ResultFile,
    Revision,
    Study,
    Version,
    of_cohort,
)

log = logging.getLogger(__name__)

DAY = 86400


def remove_expired(store: Store, retention: Retention) -> None:
    """Also finishes an erasure that was interrupted."""
    expired = select(Study.id).where(_expired(retention))
    while retention.delivered_days is not None or retention.unrouted_days is not None:
        with store.reading() as session:
            candidates = session.scalars(expired).all()
        if not candidates:
            break
        removed = 0
        for study_id in candidates:  # one at a time: each may hold thousands of images, and receiving waits
            with store.writing() as session:
                if session.scalar(expired.where(Study.id == study_id)):
                    remove(session, Selection(session, [study_id]), "removed", "retention")
                    removed += 1
        log.info("retention removed %d studies", removed)
    store.purge()


def _expired(retention: Retention) -> ColumnElement[bool]:
    def older_than(days: float | None) -> ColumnElement[bool]:
        return false() if days is None else Study.quiet_at < time.time() - days * DAY

    images = select(Image.id).where(Image.study_id == Study.id)
    analyses, versions = images.join(Image.analyses), images.join(Image.versions)
    waiting = select(Image.study_id).join(Image.analyses).where(Analysis.status == AnalysisStatus.WAITING)
    other, upload = aliased(Study), aliased(Study)
    needed = (
        Study.unpublished_change.is_not(None)
        | images.where(
            Image.trouble.is_not(None) | (is_damaged(Image.id) & Image.withdrawal.is_(None))
        ).exists()
        | Study.id.in_(waiting)
        | images.join(Image.revisions).where(Revision.reviewer.is_not(None)).exists()
        | Study.airway_grades.any()
        | Study.id.in_(select(SignedAssessment.study_id))
        | images.join(Image.revisions).join(CitedPhoto).exists()
        | versions.where(Version.conflict.is_not(None)).exists()
        | Study.id.in_(select(Delivery.study_id).where(UNDELIVERED))
        | HAS_UNWRITTEN_REPORT
        # A study that an image has left must be told so, and knows the old version if that comes again.
        | versions.join(other, Version.study).where(other.unpublished_change.is_not(None)).exists()
        | select(Version.id)
        .join(Image)
        .where(Version.study_id == Study.id, Image.study_id != Study.id)
        .exists()
        | select(upload.id)
        .join(Image, Image.study_id == upload.id)
        .where(upload.assigned_to_id == Study.id)
        .exists()
    )
    last_report = (
        select(func.max(Report.id)).where(Report.study_id == Study.id).correlate(Study).scalar_subquery()
    )
    # A report has no delivery if it could not be written, or if no destination was configured.
    was_sent = select(Delivery.id).join(ResultFile).where(ResultFile.report_id == last_report).exists()
    is_unrouted = images.exists() & ~analyses.exists()
    is_finished = ~is_unrouted & (Study.trial | was_sent | ~images.where(Image.withdrawal.is_(None)).exists())
    return (
        of_cohort(Study, None)
        & ~needed
        & (
            (is_finished & older_than(retention.delivered_days))
            | (is_unrouted & older_than(retention.unrouted_days))
        )
    )
