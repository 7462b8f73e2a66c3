"""The job that reports on a study once it is quiet, and hands its results to delivery."""

import hashlib
import logging
import time
from collections.abc import Sequence

from sqlalchemy import Select, bindparam, select
from sqlalchemy.orm import Session, aliased, joinedload

from burnnode.config import AnyDestination
from burnnode.jobs.deliver import queue_deliveries, queue_photos
from burnnode.outcome import REPORT_FILE, Outcome
from burnnode.runner.pool import AnalyzerPool
from burnnode.store.database import Store
from burnnode.store.tables import WAITING, Analysis, ReceivedImage, Report, ResultFile, Study

log = logging.getLogger(__name__)


def _analyzed_studies() -> Select[int, float]:
    """Studies with unpublished results and no analysis to wait for, each with the end of its quiet time."""
    sibling, sibling_image = aliased(Analysis), aliased(ReceivedImage)
    unfinished = (
        select(sibling.id)
        .join(sibling_image, sibling.image)
        .where(sibling_image.study_id == Study.id, sibling.status == WAITING)
    )
    unpublished = (
        select(ReceivedImage.study_id)
        .join(Analysis)
        .where(Analysis.report_id.is_(None), Analysis.status != WAITING)
    )
    return select(Study.id, Study.quiet_at).where(Study.id.in_(unpublished), ~unfinished.exists())


_NEXT = _analyzed_studies().order_by(Study.quiet_at).limit(bindparam("limit"))


def publishable_studies(session: Session, limit: int) -> dict[int, float]:
    """When each of the next studies may be published."""
    return {row.id: row.quiet_at for row in session.execute(_NEXT, {"limit": limit})}


def publish_study(
    store: Store, pool: AnalyzerPool, destinations: Sequence[AnyDestination], study_id: int
) -> None:
    """Safe to repeat: a report and its deliveries are recorded together or not at all."""
    with store.reading() as session:
        # An image may have come since this job was queued.
        if not session.scalar(_analyzed_studies().where(Study.id == study_id, Study.quiet_at <= time.time())):
            return
        analyses = session.scalars(
            select(Analysis)
            .join(ReceivedImage)
            .where(ReceivedImage.study_id == study_id, Analysis.status != WAITING)
            .options(joinedload(Analysis.image))
            .order_by(Analysis.id)
        ).all()
    for analyzer in dict.fromkeys(analysis.analyzer for analysis in analyses if analysis.report_id is None):
        _publish(store, pool, destinations, study_id, [it for it in analyses if it.analyzer == analyzer])


def _publish(
    store: Store,
    pool: AnalyzerPool,
    destinations: Sequence[AnyDestination],
    study_id: int,
    analyses: list[Analysis],
) -> None:
    analyzer = analyses[0].analyzer
    with store.reading() as session:
        predecessor = session.scalar(
            select(ResultFile.digest)
            .join(Report)
            .where(Report.study_id == study_id, Report.analyzer == analyzer)
            .order_by(Report.id.desc())
        )
    newest = {analysis.image_id: analysis for analysis in analyses}.values()
    entries = [(store.files.path(it.image.digest), Outcome.model_validate(it.outcome)) for it in newest]
    key = hashlib.sha256(" ".join([predecessor or "", *(it.key for it in newest)]).encode()).hexdigest()
    with store.files.scratch() as folder:
        out = folder / REPORT_FILE
        conclusion = pool.report(entries, out, key, store.files.path(predecessor) if predecessor else None)
        file = ResultFile(name=REPORT_FILE, digest=store.files.keep(out)) if out.exists() else None

    with store.writing() as session:
        fresh = [session.get_one(Analysis, it.id) for it in analyses if it.report_id is None]
        if any(analysis.report_id is not None or analysis.status == WAITING for analysis in fresh):
            return
        report = Report(
            study_id=study_id, analyzer=analyzer, conclusion=conclusion.model_dump(mode="json"), file=file
        )
        session.add(report)
        files = [file] if file else []
        for analysis in fresh:
            analysis.report = report
            files += [result for result in analysis.files if result.name.endswith(".dcm")]
        queue_deliveries(session, session.get_one(Study, study_id), files, [it.name for it in destinations])
        for destination in destinations:
            queue_photos(session, destination, study_id)
    if file:
        log.info("study %d: published %d objects from %s", study_id, len(files), analyzer)
    else:
        log.error("study %d: %s", study_id, conclusion.reason)
