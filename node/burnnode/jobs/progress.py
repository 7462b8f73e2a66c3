"""How far each study has come, and putting failed work back in line."""

import time
from collections.abc import Sequence

from pydantic import BaseModel
from sqlalchemy import func, select, update
from sqlalchemy.orm import Session, selectinload

from burnnode.store.tables import (
    DELIVERED,
    FAILED,
    REFUSED,
    WAITING,
    Analysis,
    Delivery,
    ReceivedImage,
    Study,
)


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


def latest_studies(session: Session, limit: int, troubled_only: bool = False) -> list[StudyProgress]:
    query = select(Study).order_by(Study.id.desc()).limit(limit)
    if troubled_only:
        failed = select(ReceivedImage.study_id).join(Analysis).where(Analysis.status == FAILED)
        stuck = select(Delivery.study_id).where(
            Delivery.status.in_([WAITING, REFUSED]), Delivery.attempts > 0
        )
        query = query.where(Study.id.in_(failed.union(stuck)))
    studies = session.scalars(
        query.options(
            selectinload(Study.images).selectinload(ReceivedImage.analyses), selectinload(Study.deliveries)
        )
    )
    return [progress_of(study) for study in studies]


def progress_of(study: Study) -> StudyProgress:
    analyses = [analysis for image in study.images for analysis in image.analyses]
    remarks = []
    for image in study.images:
        if not image.analyses:
            remarks.append(f"image {image.id} is kept without analysis: {image.route_reason}")
        if image.warning:
            remarks.append(f"image {image.id}: {image.warning}")
        for analysis in image.analyses:
            if analysis.outcome and analysis.outcome["reason"]:
                remarks.append(f"image {image.id} {analysis.status}: {analysis.outcome['reason']}")
    remarks += [f"{it.destination}: {it.reason}" for it in study.deliveries if it.reason]
    return StudyProgress(
        id=study.id,
        uid=study.uid,
        received_at=study.created_at,
        images=len(study.images),
        analyzers=sorted({analysis.analyzer for analysis in analyses}),
        state=_state(study, analyses),
        remarks=list(dict.fromkeys(remarks)),
    )


def retry(session: Session, study_id: int | None = None) -> tuple[int, int]:
    """Queue failed analyses and undelivered results again, at once. Gives how many of each."""
    analyses = update(Analysis).filter_by(status=FAILED).values(status=WAITING, outcome=None, report_id=None)
    deliveries = update(Delivery).where(Delivery.status != DELIVERED).values(status=WAITING, not_before=0)
    if study_id is not None:
        analyses = analyses.where(
            Analysis.image_id.in_(select(ReceivedImage.id).filter_by(study_id=study_id))
        )
        deliveries = deliveries.filter_by(study_id=study_id)
    connection = session.connection()
    return connection.execute(analyses).rowcount, connection.execute(deliveries).rowcount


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
    if REFUSED in deliveries or any(analysis.status == FAILED for analysis in analyses):
        return "failed"
    return "delivered" if deliveries else "analyzed"
