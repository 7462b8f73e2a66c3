"""How far each study has come, and what in it needs a person."""

import time
from collections.abc import Iterator, Sequence
from enum import StrEnum

from pydantic import BaseModel
from sqlalchemy import ColumnElement, Select, func, select
from sqlalchemy.orm import Session, aliased, selectinload

from burnnode.records.current import WITH_REVISIONS, current
from burnnode.records.damage import REMEDY, is_damaged
from burnnode.records.publication import problems
from burnnode.store.states import AnalysisStatus, Conflict, DeliveryStatus, ReviewState, Trouble
from burnnode.store.tables import Analysis, Delivery, Image, Report, Study, Version

CONFLICTS = {
    Conflict.OTHER_PIXELS: "a different object came with the same SOP Instance UID; both are kept",
    Conflict.OTHER_PATIENT: "a copy of it came under another patient, and changed nothing",
    Conflict.RESULT_UNDER_OTHER_PATIENT: "one of its results came back under another patient",
}

_later = aliased(Report)
HAS_UNWRITTEN_REPORT = Study.id.in_(
    select(Report.study_id).where(
        Report.problem.is_not(None),
        ~select(_later.id)
        .where(_later.study_id == Report.study_id, _later.role == Report.role, _later.id > Report.id)
        .exists(),
    )
)


class State(StrEnum):
    RECEIVING = "receiving"
    ANALYZING = "analyzing"
    PUBLISHING = "publishing"
    DELIVERING = "delivering"
    DELIVERED = "delivered"
    ANALYZED = "analyzed"  # there is nowhere to deliver to
    FAILED = "failed"
    KEPT = "kept"
    WITHDRAWN = "withdrawn"
    MOVED = "moved"

    @property
    def is_busy(self) -> bool:
        return self in (State.RECEIVING, State.ANALYZING, State.PUBLISHING, State.DELIVERING)


class StudyProgress(BaseModel):
    """`remarks` say what went wrong, and why an object went to no analyzer."""

    id: int
    uid: str
    cohort: str | None
    received_at: float
    images: int
    analyzers: list[str]
    state: State
    is_problem: bool
    reviewable: int
    signed: int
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
        images=session.scalar(select(func.count(Image.id))) or 0,
        analyses={status: count for status, count in analyses},  # noqa: C416 - a Result has keys()
        deliveries=deliveries,
    )


def is_problem() -> ColumnElement[bool]:
    """Whether a study needs a person. A bronchoscopy is no problem for a few stills that were refused."""
    sibling = aliased(Image)
    has_result = (
        select(sibling.id).where(sibling.study_id == Image.study_id, sibling.review.is_not(None)).exists()
    )
    troubled = select(Image.study_id).where(
        Image.trouble.in_(list(Trouble)),
        (Image.trouble == Trouble.FAILED) | (Image.kind == "photo") | ~has_result,
    )
    in_conflict = select(Image.study_id).join(Image.versions).where(Version.conflict.in_(list(Conflict)))
    damaged = select(Image.study_id).where(is_damaged(Image.id), Image.withdrawal.is_(None))
    stuck = select(Delivery.study_id).where(
        Delivery.status.in_([DeliveryStatus.WAITING, DeliveryStatus.REFUSED]), Delivery.attempts > 0
    )
    return Study.id.in_(troubled.union(in_conflict, damaged, stuck)) | HAS_UNWRITTEN_REPORT


def latest_studies(session: Session, limit: int, problems_only: bool = False) -> list[StudyProgress]:
    query = select(Study).order_by(Study.id.desc()).limit(limit)
    return list(with_progress(session, query.where(is_problem()) if problems_only else query).values())


def with_progress(session: Session, query: Select[Study]) -> dict[Study, StudyProgress]:
    studies = session.scalars(query.options(selectinload(Study.images).options(*WITH_REVISIONS))).all()
    # In the order of the work, so that a step that ends in between cannot make a study pass for delivered.
    for study in studies:
        session.expire(study, ["unpublished_change"])
    again = select(Study).where(Study.id.in_([study.id for study in studies]))
    session.scalars(again.options(selectinload(Study.deliveries), selectinload(Study.reports))).all()
    troubled = set(session.scalars(again.with_only_columns(Study.id).where(is_problem())))
    return {study: _progress(study, study.id in troubled) for study in studies}


def shown_images(study: Study) -> list[Image]:
    """Without results and rejection notes that were sent here, unless they are all that there is."""
    return [image for image in study.images if not image.is_aside] or study.images


def is_analyzing(images: Sequence[Image]) -> bool:
    """A damaged image's analysis may wait for ever, so nothing waits for it."""
    analyses = (it for image in images if not image.version.damage for it in image.analyses)
    return any(it.status is AnalysisStatus.WAITING for it in analyses)


def _progress(study: Study, is_problem: bool) -> StudyProgress:
    images = shown_images(study)
    remarks = [remark for image in images for remark in _remarks(image)]
    remarks += problems(study)
    remarks += [f"{it.destination}: {it.reason}" for it in study.deliveries if it.reason]
    return StudyProgress(
        id=study.id,
        uid=study.uid,
        cohort=study.patient.cohort.name if study.patient.cohort else None,
        received_at=study.created_at,
        images=len(images),
        analyzers=sorted({it.analyzer for image in images for it in image.analyses if it.analyzer}),
        state=_state(study, images),
        is_problem=is_problem,
        reviewable=sum(image.review is not None for image in images),
        signed=sum(image.review is ReviewState.SIGNED for image in images),
        remarks=list(dict.fromkeys(remarks)),
    )


def _remarks(image: Image) -> Iterator[str]:
    if image.withdrawal is not None:
        yield f"image {image.id} is withdrawn: {image.withdrawal}"
    elif image.version.damage:
        yield f"image {image.id}: {image.version.damage}; {REMEDY}"
    elif not image.analyses:
        yield f"image {image.id} is kept without analysis: {image.route_reason}"
    for version in image.versions:
        if version.conflict:
            yield f"image {image.id}: {CONFLICTS[version.conflict]}"
    for failure in (failure for it in current(image) for failure in it.failures):
        yield f"image {image.id} {failure.status}: {failure.outcome.reason}"


def _state(study: Study, images: Sequence[Image]) -> State:
    deliveries = {delivery.status for delivery in study.deliveries}
    troubles = {image.trouble for image in images}
    if is_analyzing(images):
        return State.ANALYZING
    if study.unpublished_change:
        return State.RECEIVING if study.quiet_at > time.time() else State.PUBLISHING
    if DeliveryStatus.WAITING in deliveries:
        return State.DELIVERING
    if (
        DeliveryStatus.REFUSED in deliveries
        or Trouble.FAILED in troubles
        or any(image.version.damage and image.withdrawal is None for image in images)
        or (Trouble.REFUSED in troubles and not any(image.review for image in images))
        or problems(study)
    ):
        return State.FAILED
    if not images:
        return State.MOVED
    if all(image.withdrawal is not None for image in images):
        return State.WITHDRAWN
    if not any(image.analyses for image in images):
        return State.KEPT
    return State.DELIVERED if DeliveryStatus.DELIVERED in deliveries else State.ANALYZED
