"""The photos that await a sign-off, the most doubtful first. The ward and each cohort have a queue."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import ColumnElement, exists, func, select
from sqlalchemy.orm import Session

from burnnode.records.current import WARD, WITH_REVISIONS, awaiting_review
from burnnode.records.frames import FrameResult
from burnnode.store.states import AnalysisStatus, Trouble
from burnnode.store.tables import Analysis, Image, Study, of_cohort

MAX_LISTED = 20


@dataclass(frozen=True)
class Counts:
    """Of a queue's photos. Those that are `analyzing` or have `failed` have no result yet."""

    due: int
    signed: int
    analyzing: int
    failed: int


@dataclass(frozen=True)
class ReviewQueue:
    session: Session
    cohort_id: int | None

    def first(self, count: int, without: Collection[int]) -> list[FrameResult]:
        """A clip is opened at its first frame that has a result."""
        order = select(Image.id).where(self._is_due, Image.id.not_in(without))
        ids = self.session.scalars(order.order_by(Image.doubt.desc(), Image.id).limit(count)).all()
        images = self.session.scalars(select(Image).where(Image.id.in_(ids)).options(*WITH_REVISIONS))
        return [
            FrameResult(result, next((it.number for it in result.outcome.frames if it.succeeded), None))
            for image in sorted(images, key=lambda it: ids.index(it.id))
            if (result := awaiting_review(image))
        ]

    def has_due(self) -> bool:
        return bool(self.session.scalar(select(exists().where(self._is_due))))

    def due_among(self, image_ids: Collection[int]) -> set[int]:
        rows = self.session.execute(select(Image.id, Image.queue, Image.doubt).where(Image.id.in_(image_ids)))
        return {it.id for it in rows if it.queue == self._number and it.doubt is not None}

    def counts(self) -> Counts:
        due, whole = self.session.execute(
            select(func.count(Image.doubt), func.count()).where(Image.queue == self._number)
        ).one()
        analyzing, failed = (
            self.session.scalar(select(func.count()).where(self._lacks_result, it)) or 0
            for it in (_IS_WAITING, _HAS_FAILED)
        )
        return Counts(due, whole - due, analyzing, failed)

    def failed(self) -> list[Image]:
        """The newest of them."""
        failed = select(Image).where(self._lacks_result, _HAS_FAILED)
        return list(self.session.scalars(failed.order_by(Image.id.desc()).limit(MAX_LISTED)))

    @property
    def _number(self) -> int:
        return self.cohort_id or WARD

    @property
    def _is_due(self) -> ColumnElement[bool]:
        return (Image.queue == self._number) & Image.doubt.is_not(None)

    @property
    def _lacks_result(self) -> ColumnElement[bool]:
        is_ours = Image.study.has(of_cohort(Study, self.cohort_id))
        return Image.review.is_(None) & Image.withdrawal.is_(None) & (Image.kind == "photo") & is_ours


_IS_WAITING = Image.id.in_(select(Analysis.image_id).filter_by(status=AnalysisStatus.WAITING))
_HAS_FAILED = Image.trouble.in_(list(Trouble)) & ~_IS_WAITING
