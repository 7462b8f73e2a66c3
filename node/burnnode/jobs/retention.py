"""Removing old studies. Nothing that is waiting, failed, undelivered or reviewed is ever removed."""

import logging
import time

from sqlalchemy import ColumnElement, delete, false, select
from sqlalchemy.orm import Session

from burnnode.config import Retention
from burnnode.store.database import Store
from burnnode.store.review_tables import reviewed_study_ids
from burnnode.store.tables import (
    DELIVERED,
    FAILED,
    Analysis,
    AuditEvent,
    Delivery,
    ReceivedImage,
    Report,
    ResultFile,
    Study,
)

log = logging.getLogger(__name__)

DAY = 86400
BATCH = 20  # studies per transaction, so that receiving never waits long


def remove_expired(store: Store, retention: Retention) -> None:
    while True:
        with store.reading() as session:
            candidates = session.scalars(select(Study.id).where(_expired(retention)).limit(BATCH)).all()
        if not candidates:
            return
        with store.writing() as session:
            studies = session.scalars(
                select(Study).where(Study.id.in_(candidates), _expired(retention))
            ).all()
            digests = [digest for study in studies for digest in _remove(session, study)]
        store.remove_unused(digests)
        log.info("retention removed %d studies", len(studies))


def _expired(retention: Retention) -> ColumnElement[bool]:
    def older_than(days: float | None) -> ColumnElement[bool]:
        return false() if days is None else Study.quiet_at < time.time() - days * DAY

    analyses = select(Analysis.id).join(ReceivedImage).where(ReceivedImage.study_id == Study.id)
    deliveries = select(Delivery.id).where(Delivery.study_id == Study.id)
    # A report that has no delivery was published while no destination was configured.
    unsent = select(Report.id).where(
        Report.study_id == Study.id,
        ~select(Delivery.id).join(ResultFile).where(ResultFile.report_id == Report.id).exists(),
    )
    finished = (
        analyses.exists()
        & ~analyses.where(Analysis.report_id.is_(None) | (Analysis.status == FAILED)).exists()
        & ~deliveries.where(Delivery.status != DELIVERED).exists()
        & (Study.trial | ~unsent.exists())
    )
    return Study.id.not_in(reviewed_study_ids()) & (
        (finished & older_than(retention.delivered_days))
        | (~analyses.exists() & older_than(retention.unrouted_days))
    )


def _remove(session: Session, study: Study) -> list[str]:
    """Delete the rows, and give the digests of their files."""
    images = select(ReceivedImage.id).filter_by(study_id=study.id)
    analyses = select(Analysis.id).where(Analysis.image_id.in_(images))
    reports = select(Report.id).filter_by(study_id=study.id)
    session.execute(delete(Delivery).filter_by(study_id=study.id))
    results = delete(ResultFile).where(
        ResultFile.analysis_id.in_(analyses) | ResultFile.report_id.in_(reports)
    )
    digests = list(session.scalars(results.returning(ResultFile.digest)))
    session.execute(delete(Analysis).where(Analysis.image_id.in_(images)))
    session.execute(delete(Report).filter_by(study_id=study.id))
    digests += session.scalars(
        delete(ReceivedImage).filter_by(study_id=study.id).returning(ReceivedImage.digest)
    )
    session.execute(delete(Study).filter_by(id=study.id))
    session.add(AuditEvent(action="removed", actor="retention", study_uid=study.uid))
    return digests
