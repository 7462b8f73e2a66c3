"""The job that makes one image's results: an analyzer's, or its reviews again after a correction."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import cast

from sqlalchemy import bindparam, func, select
from sqlalchemy.orm import Session, joinedload

from burnnode.api import Kind
from burnnode.outcome import Algorithm, Outcome
from burnnode.records.current import left_behind, refresh
from burnnode.records.damage import inspect, is_damaged
from burnnode.records.deliveries import queue_at_once
from burnnode.records.reviews import add_review, carried_over
from burnnode.records.revisions import add_revision, facts_of, keep_files
from burnnode.records.turns import Urgency, waits_with
from burnnode.results.edits import Correction
from burnnode.runner.pool import AnalyzerPool
from burnnode.store.database import Store
from burnnode.store.files import Damaged
from burnnode.store.states import AnalysisStatus
from burnnode.store.tables import Analysis, Image, Revision

log = logging.getLogger(__name__)

WAITING = AnalysisStatus.WAITING
_CAN_RUN = (Analysis.status == WAITING) & ~is_damaged(Analysis.image_id)
_DUE = (
    select(Analysis.id, Analysis.turn)
    .where(_CAN_RUN)
    .order_by(Analysis.turn, Analysis.id)
    .limit(bindparam("limit"))
)
_IS_DUE = select(Analysis.id).where(_CAN_RUN, Analysis.id == bindparam("id"))
_NEWEST = select(func.max(Analysis.id)).where(_CAN_RUN, waits_with(Urgency.LIVE))


def due_analyses(session: Session, limit: int) -> dict[int, int]:
    """The next ones, each with its turn."""
    return {row.id: row.turn for row in session.execute(_DUE, {"limit": limit})}


def passing_analysis(session: Session, earlier: int | None) -> int | None:
    """The one that may pass the line: `earlier` until it is done, and then the newest from a sender.

    So a ward's photo does not wait behind a backlog that came through the same PACS.
    """
    return (earlier and session.scalar(_IS_DUE, {"id": earlier})) or session.scalar(_NEWEST)


def analyze_image(store: Store, pool: AnalyzerPool, analysis_id: int) -> None:
    """Safe to repeat: only the first run to finish is recorded, and only if its version still stands."""
    with store.reading() as session:
        analysis = _waiting(session, analysis_id)
        if analysis is None:
            return
        version, job = analysis.image.version, _Job(store, pool, session, analysis)
    if not inspect(store, [version]) or version.damage:
        return
    if analysis.by_pixels:
        if job.route():
            analyze_image(store, pool, analysis_id)
    elif analysis.analyzer:
        job.analyze(analysis.analyzer)
    else:
        job.carry_reviews_over()


def _waiting(session: Session, analysis_id: int, version_id: int | None = None) -> Analysis | None:
    # In one statement, or a correction could come between the image's site and the version that has it.
    together = joinedload(Analysis.image).joinedload(Image.versions)
    analysis = session.get(Analysis, analysis_id, options=[together])
    is_due = analysis and analysis.status is WAITING and version_id in (None, analysis.image.version.id)
    return analysis if is_due else None


class _Job:
    """Reads all that it needs when it is made, so that no transaction stays open while a child works."""

    def __init__(self, store: Store, pool: AnalyzerPool, session: Session, analysis: Analysis) -> None:
        self._store, self._pool, self._id = store, pool, analysis.id
        self._image = image = analysis.image
        self._version = image.version.id
        self._source: Path = store.files.path(image.version.digest)
        self._key = f"{analysis.key} {self._version}"
        self._facts = facts_of(session, image, analysis.created_at)
        self._reviews: dict[Revision, tuple[Correction, bool] | Damaged] = {}
        for review in [] if analysis.analyzer else left_behind(image):
            try:
                self._reviews[review] = carried_over(review, store.files)
            except Damaged as error:
                self._reviews[review] = error

    def route(self) -> bool:
        """Replace the header's guess by what the pixels show. False if there is nothing to analyze."""
        route = self._pool.route_by_pixels(self._source)
        with self._store.writing() as session:
            if analysis := _waiting(session, self._id, self._version):
                image = analysis.image
                image.kind, image.route_reason, analysis.by_pixels = route.kind, route.reason, False
                if route.analyzers:
                    analysis.analyzer = route.analyzers[0]
                else:
                    session.delete(analysis)
                    refresh(image)
        log.info("study %d, image %d: %s", self._image.study_id, self._image.id, route.reason)
        return bool(analysis and route.analyzers)

    def analyze(self, analyzer: str) -> None:
        kind, files = cast(Kind, self._image.kind), self._store.files
        with files.scratch() as out:
            outcome, seconds = self._pool.analyze(analyzer, self._source, kind, out, self._key, self._facts)
            kept = keep_files(files, out, outcome.files)
        with self._store.recording([file.digest for file in kept]) as session:
            if analysis := _waiting(session, self._id, self._version):
                image = analysis.image
                earlier = [it.id for it in image.revisions if it.analyzer == analyzer and not it.reviewer]
                rank = _place_in(self._pool.config.node.burn_analyzers, analyzer)
                add_revision(
                    session,
                    image,
                    outcome,
                    kept,
                    analysis=analysis,
                    rank=rank,
                    supersedes_id=max(earlier, default=None),
                )
                analysis.status = AnalysisStatus(outcome.status)
                refresh(image)
                queue_at_once(session, image, self._pool.config.destinations)
        log.log(
            logging.WARNING if outcome.reason else logging.INFO,
            "study %d, image %d: %s %s in %.2f s%s",
            *(self._image.study_id, self._image.id, analyzer, outcome.status, seconds),
            f" ({outcome.reason})" if outcome.reason else "",
        )

    def carry_reviews_over(self) -> None:
        files = self._store.files
        with ExitStack() as scratch:
            folders = {review: scratch.enter_context(files.scratch()) for review in self._reviews}
            written = {review: self._sign_again(review, out) for review, out in folders.items()}
            made = {
                review: (it, keep_files(files, folders[review], it.files)) for review, it in written.items()
            }
        with self._store.recording([file.digest for _, kept in made.values() for file in kept]) as session:
            if analysis := _waiting(session, self._id, self._version):
                analysis.status = AnalysisStatus.OK
                for review, (outcome, kept) in made.items():
                    carried = self._reviews[review]
                    if isinstance(carried, Damaged) or not outcome.succeeded:
                        add_revision(session, analysis.image, outcome, [], analysis=analysis)
                        analysis.status = AnalysisStatus.FAILED
                    elif session.get(Revision, review.id):  # unless its patient was erased meanwhile
                        correction, is_draft = carried
                        add_review(session, analysis.image, correction, outcome, kept, review.id, is_draft)
                refresh(analysis.image)

    def _sign_again(self, review: Revision, out: Path) -> Outcome:
        carried = self._reviews[review]
        if isinstance(carried, Damaged):
            return _failure(review, str(carried))
        outcome = self._pool.review(self._source, carried[0], self._facts, out, f"{self._key} {review.id}")
        return outcome if outcome.succeeded else _failure(review, outcome.reason)


def _place_in(names: Sequence[str], name: str) -> int:
    return names.index(name) if name in names else len(names)


def _failure(review: Revision, cause: str | None) -> Outcome:
    reason = f"the review by {review.reviewer} could not be carried over: {cause}"
    return Outcome(status="failed", reason=reason, algorithm=Algorithm(name="review"), subject=review.subject)
