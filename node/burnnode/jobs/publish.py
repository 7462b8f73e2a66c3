"""The job that reports on a study once it is quiet, and hands what stands to delivery."""

import logging
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from sqlalchemy import Select, bindparam, select
from sqlalchemy.orm import Session, selectinload

from burnnode.config import AnyDestination
from burnnode.outcome import Conclusion, OutputFile, Role
from burnnode.records.current import WITH_REVISIONS
from burnnode.records.damage import inspect, is_damaged
from burnnode.records.deliveries import queue_missing
from burnnode.records.publication import PlannedNote, PlannedReport, planned_notes, planned_reports
from burnnode.records.revisions import keep_files
from burnnode.results.contents import REPORT_FILE
from burnnode.runner.pool import AnalyzerPool
from burnnode.store.database import Store
from burnnode.store.files import Files
from burnnode.store.states import AnalysisStatus, Standing
from burnnode.store.tables import Analysis, Delivery, Image, Report, ResultFile, Revision, Study

log = logging.getLogger(__name__)

_FILE_NAMES = {
    Role.REPORT: REPORT_FILE,
    Role.OUTLINE: "outline.dcm",
    Role.REJECTION_NOTE: "rejection-note.dcm",
}


def _changed_studies() -> Select[Study]:
    """Studies with something to publish and no analysis to wait for.

    Each list is made once. As correlated subqueries, SQLite would search the whole backlog for each study.
    """
    unfinished = (
        select(Image.study_id)
        .join(Image.analyses)
        .where(Analysis.status == AnalysisStatus.WAITING, ~is_damaged(Image.id))
    )
    # As a range in a subquery, it is looked up in its own index, however many studies there are.
    changed = select(Study.id).where(Study.unpublished_change > "").correlate(None)
    # An archive that files by UID must hear of the patient whom a study has left before it hears of the new.
    untold = changed.with_only_columns(Study.uid).where(~Study.images.any())
    return select(Study).where(
        Study.id.in_(changed), Study.id.not_in(unfinished), Study.uid.not_in(untold) | ~Study.images.any()
    )


_NEXT = (
    _changed_studies()
    .with_only_columns(Study.id, Study.quiet_at)
    .order_by(Study.quiet_at)
    .limit(bindparam("limit"))
)


def publishable_studies(session: Session, limit: int) -> dict[int, float]:
    """When each of the next studies may be published."""
    return {row.id: row.quiet_at for row in session.execute(_NEXT, {"limit": limit})}


def publish_study(
    store: Store, pool: AnalyzerPool, destinations: Sequence[AnyDestination], study_id: int
) -> None:
    """Safe to repeat: all is recorded together, and only if the study has not changed meanwhile."""
    images = selectinload(Study.images).options(
        *WITH_REVISIONS, selectinload(Image.revisions).selectinload(Revision.files), selectinload(Image.files)
    )
    due = _changed_studies().where(Study.id == study_id)
    with store.reading() as session:
        # An image may have come since this job was queued.
        study = session.scalar(due.where(Study.quiet_at <= time.time()).options(images))
        if study is None:
            return
        if not inspect(store, [it for it in study.versions if it.standing is Standing.STANDS or it.notice]):
            return  # that is a change, so it is published next
        change, planned, notes = (
            study.unpublished_change,
            planned_reports(study, store.files),
            planned_notes(session, study, store.files),
        )

    plans: list[PlannedNote | PlannedReport] = [*notes, *planned]
    written = _write(store.files, pool, plans, str(change))
    files = [it.file for it in written if it.file]

    with store.recording([file.digest for file in files]) as session:
        study = session.scalar(due.where(Study.unpublished_change == change).options(images))
        if study is None:
            return
        for file in files:
            file.study_id = study_id
        for earlier in [it for it in study.reports if it.problem]:  # each has been tried again, or is not due
            study.reports.remove(earlier)
            session.delete(earlier)
        for plan, document in zip(plans, written, strict=True):
            _record(session, study, plan, document)
        session.flush()
        queued = queue_missing(session, study, destinations)
        study.unpublished_change = None
    log.info("study %d: published, with %d deliveries and %d rejection notes", study_id, queued, len(notes))
    for problem in filter(None, (it.problem for it in written)):
        log.error("study %d: %s", study_id, problem)


@dataclass
class _Document:
    """It gets a `file`, unless there is a `problem`."""

    role: Role
    path: Path
    problem: str | None = None
    summaries: dict[str, Conclusion] = field(default_factory=dict)
    file: ResultFile | None = None


def _write(
    files: Files, pool: AnalyzerPool, plans: Sequence[PlannedNote | PlannedReport], key: str
) -> list[_Document]:
    """Nothing is kept until all is written, or a failure would leave files that no erasure knows of."""

    def write(number: int) -> None:
        plan, it = plans[number], written[number]
        if isinstance(plan, PlannedReport):
            _write_report(files, pool, plan, it, f"{key} {number}")
        else:
            rejected = [files.path(digest) for digest in plan.digests]
            it.problem = pool.rejection_note(rejected, plan.rejection, f"{key} {number}", it.path)

    with ExitStack() as scratch:
        roles = [plan.role if isinstance(plan, PlannedReport) else Role.REJECTION_NOTE for plan in plans]
        written = [_Document(it, scratch.enter_context(files.scratch()) / _FILE_NAMES[it]) for it in roles]
        with ThreadPoolExecutor(pool.config.node.workers) as threads:
            list(threads.map(write, range(len(plans))))
        for it in written:
            if not it.problem:
                [it.file] = keep_files(files, it.path.parent, [OutputFile(name=it.path.name, role=it.role)])
    return written


def _write_report(files: Files, pool: AnalyzerPool, plan: PlannedReport, report: _Document, key: str) -> None:
    outlines = (path for entry in plan.contents.entries for path in entry.outlines)
    if damage := next(filter(None, (files.damage_of(path.name) for path in outlines)), None):
        report.problem = f"an outline cannot be reported, as {damage}; `burnnode retry` makes it again"
        return
    report.summaries = {
        name: it for name, outcomes in plan.summarized.items() if (it := pool.summarize(name, outcomes))
    }
    contents = plan.contents.model_copy(update={"summaries": report.summaries})
    earlier = [files.path(it) for it in dict.fromkeys(plan.predecessors) if not files.damage_of(it)]
    write = pool.outline_report if plan.role is Role.OUTLINE else pool.report
    report.problem = write(contents, report.path, key, earlier)


def _record(session: Session, study: Study, plan: PlannedNote | PlannedReport, written: _Document) -> None:
    """A note that could not be written revokes nothing, so the next publication tries it again."""
    if isinstance(plan, PlannedNote) and written.file:
        _queue_note(session, plan, written.file)
        return
    report = Report(
        role=written.role,
        covers_study=True,
        is_verified=False,
        contents_key="",
        summaries={name: it.model_dump(mode="json") for name, it in written.summaries.items()},
        problem=written.problem,
        file=written.file,
    )
    study.reports.append(report)
    if isinstance(plan, PlannedReport):
        report.is_verified, report.contents_key = plan.contents.is_verified, plan.key
        report.revisions = [session.get_one(Revision, it) for it in plan.revision_ids]


def _queue_note(session: Session, note: PlannedNote, file: ResultFile) -> None:
    for destination in dict.fromkeys(delivery.destination for delivery in note.deliveries):
        session.add(Delivery(study_id=file.study_id, file=file, destination=destination))
    for delivery in session.scalars(
        select(Delivery).where(Delivery.id.in_([it.id for it in note.deliveries]))
    ):
        delivery.is_revoked = True
