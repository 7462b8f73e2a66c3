"""Which revision stands for an image. Reports, delivery, the console, curves and exports all ask here."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy.orm import selectinload

from burnnode.api import BURN
from burnnode.store.states import AnalysisStatus, ReviewState, Trouble
from burnnode.store.tables import AirwayGrade, Image, Revision, Study, new_key

WARD = 0  # in place of a cohort's id

WITH_REVISIONS = [selectinload(it) for it in (Image.versions, Image.analyses, Image.revisions)]
"""Loads what `current` reads, for a query of many images."""


@dataclass(frozen=True)
class Current:
    """What stands for one subject in one image. A person's revision outranks any analyzer's."""

    subject: str
    reviews: dict[int | None, Revision]
    """By frame: the last review, which may be a draft. The newest comes last."""
    analyzed: list[Revision]
    """Each analyzer's newest result, the best analyzer first."""
    failures: list[Revision]
    """Analyses that failed or were refused, and that nothing has cured."""

    @property
    def signed(self) -> dict[int | None, Revision]:
        return {frame: review for frame, review in self.reviews.items() if not review.is_draft}

    @property
    def unsigned(self) -> list[Revision]:
        """Analyzers' results that no person has outranked. In a clip, they hold for the unsigned frames."""
        return [] if None in self.signed else self.analyzed

    @property
    def revision(self) -> Revision | None:
        """The one that speaks for the whole image."""
        return next(iter([*reversed(self.signed.values()), *self.analyzed]), None)


def current(image: Image) -> list[Current]:
    """For each subject, the burn first. Nothing stands for a withdrawn image, or from a replaced version."""
    if image.withdrawal is not None:
        return []
    version = image.version.id
    revisions = [it for it in image.revisions if it.version_id == version]
    reviews = [it for it in revisions if it.reviewer]
    results = list({it.analyzer: it for it in revisions if it.succeeded and not it.reviewer}.values())
    newest = {it.analyzer: it for it in revisions if not it.reviewer}.values()
    failures = [it for it in newest if not it.succeeded and not _is_cured(it, [*results, *reviews])]
    subjects = sorted({it.subject for it in (*reviews, *results, *failures)}, key=lambda it: (it != BURN, it))
    return [
        Current(
            subject,
            _last_by_frame([it for it in reviews if it.subject == subject]),
            sorted((it for it in results if it.subject == subject), key=_precedence),
            [it for it in failures if it.subject == subject],
        )
        for subject in subjects
    ]


def current_of(image: Image, subject: str) -> Current:
    return next((it for it in current(image) if it.subject == subject), Current(subject, {}, [], []))


def signed_reviews(image: Image) -> list[Revision]:
    """The sign-offs that stand, of every subject and frame."""
    return [review for it in current(image) for review in it.signed.values()]


def left_behind(image: Image) -> list[Revision]:
    """The last review of each subject and frame, where that is of a version that has been replaced."""
    last = {(it.subject, it.frame): it for it in image.revisions if it.reviewer}
    return sorted((it for it in last.values() if it.version is not image.version), key=lambda it: it.id)


def awaiting_review(image: Image) -> Revision | None:
    """The analyzer's result that a reviewer is asked to sign, the burn's if there is one."""
    results = (it.analyzed[0] for it in current(image) if it.analyzed)
    return next(results, None) if image.review is ReviewState.DUE else None


def last_airway_grade(study: Study) -> AirwayGrade | None:
    return next(reversed(study.airway_grades), None)


def airway_grade(study: Study) -> AirwayGrade | None:
    """The last one stands until an image that it was given on is withdrawn, or leaves the study."""
    last = last_airway_grade(study)
    if last is None or last.grade is None:
        return None
    return last if set(last.image_ids) <= {it.id for it in study.images if it.withdrawal is None} else None


def refresh(image: Image) -> None:
    """Call it after any change to the image: it derives what lists filter by, and has the study published."""
    standing = current(image)
    results = [it for it in standing if it.revision]
    failures = [failure for it in standing for failure in it.failures]
    _refresh_review(image, is_graded=False)
    refresh_grade(image.study)
    if any(it.status is AnalysisStatus.FAILED for it in failures):
        image.trouble = Trouble.FAILED
    else:
        image.trouble = Trouble.REFUSED if failures and not results else None
    uncured = {it.analysis for it in failures}
    for analysis in image.analyses:
        if analysis.status is AnalysisStatus.FAILED and analysis not in uncured and image.withdrawal is None:
            analysis.status = AnalysisStatus.SUPERSEDED
    image.study.unpublished_change = new_key()


def refresh_grade(study: Study) -> None:
    """An airway grade signs off many images, and lapses for all of them at once."""
    if study.airway_grades:
        graded = set(standing.image_ids) if (standing := airway_grade(study)) else set()
        for image in study.images:
            _refresh_review(image, image.id in graded)


def _refresh_review(image: Image, is_graded: bool) -> None:
    image.review = _review_state(image, is_graded)
    is_queued = image.review is not None and image.kind == "photo"
    image.queue = (image.study.patient.cohort_id or WARD) if is_queued else None
    image.doubt = result.outcome.doubt if is_queued and (result := awaiting_review(image)) else None


def _review_state(image: Image, is_graded: bool) -> ReviewState | None:
    if not (results := [it for it in current(image) if it.revision]):
        return None
    deciding = [it for it in results if it.subject == BURN] or results
    return ReviewState.SIGNED if is_graded or any(it.signed for it in deciding) else ReviewState.DUE


def _precedence(result: Revision) -> tuple[int, int]:
    """Among analyzers of one rank, the one that was asked last leads, whichever finished last."""
    return result.rank, -(result.analysis_id or 0)


def _last_by_frame(reviews: Sequence[Revision]) -> dict[int | None, Revision]:
    last = {review.frame: review for review in reviews}
    return dict(sorted(last.items(), key=lambda item: item[1].id))


def _is_cured(failure: Revision, results: Sequence[Revision]) -> bool:
    """By a sign-off, or by a result that was asked for in the knowledge of the failure."""
    if failure.analysis and failure.analysis.analyzer is None:  # it was to carry reviews over
        return not left_behind(failure.image)
    return any(
        it.subject == failure.subject and not it.is_draft
        if it.reviewer
        else failure.subject in (it.subject, failure.analyzer)
        and (it.analysis or it).created_at > failure.created_at
        for it in results
    )
