"""The job that reports on a study once it is quiet, and hands what stands to delivery."""

import logging
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from sqlalchemy import Select, bindparam, select
from sqlalchemy.orm import Session, selectinload

from burnnode.config import AnyDestination
from burnnode.outcome import OutputFile, Role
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

_REPORT = OutputFile(name=REPORT_FILE, role=Role.REPORT)
_NOTE = OutputFile(name="rejection-note.dcm", role=Role.REJECTION_NOTE)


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
    images = selectinload(Study.images).options(*WITH_REVISIONS)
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
        last = [report.file.digest for report in study.reports if report.file and report.covers_study][-1:]

    note_files, reports = _write(store.files, pool, notes, planned, str(change), last)
    files = [*note_files, *(report.file for report in reports if report.file)]

    with store.recording([file.digest for file in files]) as session:
        with_files = images.options(
            selectinload(Image.revisions).selectinload(Revision.files), selectinload(Image.files)
        )
        study = session.scalar(due.where(Study.unpublished_change == change).options(with_files))
        if study is None:
            return
        for file in files:
            file.study_id = study_id
        for note, file in zip(notes, note_files, strict=True):
            _queue_note(session, note, file)
        for plan, report in zip(planned, reports, strict=True):
            study.reports.append(report)
            report.revisions = [session.get_one(Revision, it) for it in plan.revision_ids]
        session.flush()
        queued = queue_missing(session, study, destinations)
        study.unpublished_change = None
    log.info("study %d: published, with %d deliveries and %d rejection notes", study_id, queued, len(notes))
    for report in reports:
        if report.problem:
            log.error("study %d: %s", study_id, report.problem)


def _write(
    files: Files,
    pool: AnalyzerPool,
    notes: Sequence[PlannedNote],
    planned: Sequence[PlannedReport],
    key: str,
    last: list[str],
) -> tuple[list[ResultFile], list[Report]]:
    """Nothing is kept until all is written, or a failure would leave files that no erasure knows of."""
    note_folders: list[Path] = []
    reports: dict[Path, Report] = {}
    with ExitStack() as scratch:
        for note in notes:
            out, rejected = scratch.enter_context(files.scratch()), [files.path(it) for it in note.digests]
            pool.rejection_note(rejected, note.rejection, f"{key} {len(note_folders)}", out / _NOTE.name)
            note_folders.append(out)
        for plan in planned:
            earlier = [
                files.path(digest)
                for digest in dict.fromkeys([*plan.superseded, *last])
                if not files.damage_of(digest)
            ]
            earlier += [
                out / _REPORT.name for out, it in reports.items() if plan.covers_study and not it.problem
            ]
            out = scratch.enter_context(files.scratch())
            reports[out] = _write_report(pool, plan, out / _REPORT.name, f"{key} {len(reports)}", earlier)
        for out, report in reports.items():
            report.file = None if report.problem else keep_files(files, out, [_REPORT])[0]
        return [keep_files(files, out, [_NOTE])[0] for out in note_folders], list(reports.values())


def _write_report(
    pool: AnalyzerPool, plan: PlannedReport, path: Path, key: str, earlier: list[Path]
) -> Report:
    summaries = {
        name: it for name, outcomes in plan.summarized.items() if (it := pool.summarize(name, outcomes))
    }
    contents = plan.contents.model_copy(update={"summaries": summaries})
    return Report(
        covers_study=plan.covers_study,
        is_verified=contents.is_verified,
        contents_key=plan.key,
        summaries=contents.model_dump(mode="json", include={"summaries"})["summaries"],
        problem=pool.report(contents, path, key, earlier),
    )


def _queue_note(session: Session, note: PlannedNote, file: ResultFile) -> None:
    for destination in dict.fromkeys(delivery.destination for delivery in note.deliveries):
        session.add(Delivery(study_id=file.study_id, file=file, destination=destination))
    for delivery in session.scalars(
        select(Delivery).where(Delivery.id.in_([it.id for it in note.deliveries]))
    ):
        delivery.is_revoked = True
