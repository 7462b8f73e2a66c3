"""Removing old studies. Nothing that is waiting, failed, refused, undelivered or reviewed is ever removed."""

import logging
import time

from sqlalchemy import ColumnElement, false, func, select
from sqlalchemy.orm import aliased

from burnnode.config import Retention
from burnnode.records.damage import is_damaged
from burnnode.records.removal import Selection, remove
from burnnode.records.retry import BATCH, UNDELIVERED
from burnnode.store.database import Store
from burnnode.store.states import AnalysisStatus
from burnnode.store.tables import Analysis, Delivery, Image, Report, ResultFile, Revision, Study, Version

log = logging.getLogger(__name__)

DAY = 86400


def remove_expired(store: Store, retention: Retention) -> None:
    """Also finishes an erasure that was interrupted."""
    while retention.delivered_days is not None or retention.unrouted_days is not None:
        with store.reading() as session:
            candidates = session.scalars(select(Study.id).where(_expired(retention)).limit(BATCH)).all()
        if not candidates:
            break
        with store.writing() as session:
            studies = session.scalars(
                select(Study.id).where(Study.id.in_(candidates), _expired(retention))
            ).all()
            remove(session, Selection(session, studies), "removed", "retention")
        log.info("retention removed %d studies", len(studies))
    store.purge()


def _expired(retention: Retention) -> ColumnElement[bool]:
    def older_than(days: float | None) -> ColumnElement[bool]:
        return false() if days is None else Study.quiet_at < time.time() - days * DAY

    images = select(Image.id).where(Image.study_id == Study.id)
    analyses, versions = images.join(Image.analyses), images.join(Image.versions)
    other, upload = aliased(Study), aliased(Study)
    needed = (
        Study.unpublished_change.is_not(None)
        | images.where(
            Image.trouble.is_not(None) | (is_damaged(Image.id) & Image.withdrawal.is_(None))
        ).exists()
        | analyses.where(Analysis.status == AnalysisStatus.WAITING).exists()
        | images.join(Image.revisions).where(Revision.reviewer.is_not(None)).exists()
        | versions.where(Version.conflict.is_not(None)).exists()
        | select(Delivery.id).where(Delivery.study_id == Study.id, UNDELIVERED).exists()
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
    return ~needed & (
        (is_finished & older_than(retention.delivered_days))
        | (is_unrouted & older_than(retention.unrouted_days))
    )
