"""How far each study has come."""

import time
from collections.abc import Sequence

from pydantic import BaseModel
from sqlalchemy import ColumnElement, Select, func, select
from sqlalchemy.orm import Session, selectinload

from burnnode.routing import OWN_RESULT
from burnnode.store.tables import FAILED, REFUSED, WAITING, Analysis, Delivery, ReceivedImage, Report, Study

IN_UNWRITTEN_REPORT = Analysis.report.has(~Report.file.has())


class StudyProgress(BaseModel):
    """`remarks` say what went wrong, and why an object went to no analyzer."""

    id: int
    uid: str
    received_at: float
    images: int
    analyzers: list[str]
    state: str
    remarks: list[str]


class Totals(BaseModel):
    studies: int
    images: int
    analyses: dict[str, int]
    deliveries: dict[str, dict[str, int]]


def totals(session: Session) -> Totals:
    deliveries: dict[str, dict[str, int]] = {}
    columns = Delivery.destination, Delivery.status
    for destination, status, count in session.execute(select(*columns, func.count()).group_by(*columns)):
        deliveries.setdefault(destination, {})[status] = count
    analyses = session.execute(select(Analysis.status, func.count()).group_by(Analysis.status))
    return Totals(
        studies=session.scalar(select(func.count(Study.id))) or 0,
        images=session.scalar(select(func.count(ReceivedImage.id))) or 0,
        analyses={status: count for status, count in analyses},  # noqa: C416 - a Result has keys()
        deliveries=deliveries,
    )


def is_troubled() -> ColumnElement[bool]:
    """Whether a study has work that failed, or a delivery that was tried in vain."""
    failed = (
        select(ReceivedImage.study_id).join(Analysis).where((Analysis.status == FAILED) | IN_UNWRITTEN_REPORT)
    )
    stuck = select(Delivery.study_id).where(Delivery.status.in_([WAITING, REFUSED]), Delivery.attempts > 0)
    return Study.id.in_(failed.union(stuck))


def latest_studies(session: Session, limit: int, troubled_only: bool = False) -> list[StudyProgress]:
    query = select(Study).order_by(Study.id.desc()).limit(limit)
    if troubled_only:
        query = query.where(is_troubled())
    return [progress_of(study) for study in with_their_work(session, query)]


def with_their_work(session: Session, query: Select[Study]) -> Sequence[Study]:
    """The studies, with all that `progress_of` reads."""
    studies = session.scalars(
        query.options(selectinload(Study.images).selectinload(ReceivedImage.analyses))
    ).all()
    # Read before the analyses, these would miss a publication in between, and it would pass for delivered.
    later = selectinload(Study.deliveries), selectinload(Study.reports)
    session.scalars(select(Study).where(Study.id.in_([study.id for study in studies])).options(*later)).all()
    return studies


def shown_images(study: Study) -> list[ReceivedImage]:
    """Without the node's own results that a PACS has sent back, unless they are all that there is."""
    return [image for image in study.images if image.route_reason != OWN_RESULT] or study.images


def progress_of(study: Study) -> StudyProgress:
    analyses = [analysis for image in study.images for analysis in image.analyses]
    images = shown_images(study)
    remarks = []
    for image in images:
        if not image.analyses:
            remarks.append(f"image {image.id} is kept without analysis: {image.route_reason}")
        if image.warning:
            remarks.append(f"image {image.id}: {image.warning}")
        for analysis in image.analyses:
            if analysis.outcome and analysis.outcome["reason"]:
                remarks.append(f"image {image.id} {analysis.status}: {analysis.outcome['reason']}")
    remarks += [report.conclusion["reason"] for report in _unwritten_reports(study, analyses)]
    remarks += [f"{it.destination}: {it.reason}" for it in study.deliveries if it.reason]
    return StudyProgress(
        id=study.id,
        uid=study.uid,
        received_at=study.created_at,
        images=len(images),
        analyzers=sorted({analysis.analyzer for analysis in analyses}),
        state=_state(study, analyses),
        remarks=list(dict.fromkeys(remarks)),
    )


def _unwritten_reports(study: Study, analyses: Sequence[Analysis]) -> list[Report]:
    current = {analysis.report_id for analysis in analyses}
    return [report for report in study.reports if report.id in current and report.file is None]


def _state(study: Study, analyses: Sequence[Analysis]) -> str:
    deliveries = {delivery.status for delivery in study.deliveries}
    if not analyses:
        return "kept"
    if any(analysis.status == WAITING for analysis in analyses):
        return "analyzing"
    if any(analysis.report_id is None for analysis in analyses):
        return "receiving" if study.quiet_at > time.time() else "publishing"
    if WAITING in deliveries:
        return "delivering"
    if (
        REFUSED in deliveries
        or _unwritten_reports(study, analyses)
        or any(it.status == FAILED for it in analyses)
    ):
        return "failed"
    return "delivered" if deliveries else "analyzed"
