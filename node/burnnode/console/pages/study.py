"""One study: its photos with what stands for each, its route and its deliveries."""

import math
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

from fastapi import APIRouter, Form, HTTPException, Request, Response
from sqlalchemy import select

from burnnode.console import previews
from burnnode.console.context import (
    Id,
    Reading,
    Text,
    ThisConsole,
    actor_of,
    event,
    found,
    page,
    record_view,
    redirect,
)
from burnnode.dicom.codes import area_name
from burnnode.dicom.site import PARTS
from burnnode.outcome import Conclusion, Outcome, Role
from burnnode.records import airway, progress
from burnnode.records.current import airway_grade, current
from burnnode.records.damage import REMEDY
from burnnode.records.frames import FrameResult
from burnnode.records.identifiable import why_identifiable
from burnnode.records.moves import CONSOLE_AE
from burnnode.records.publication import last_report, problems, without_signed
from burnnode.records.retry import requeue
from burnnode.records.revisions import request_analysis
from burnnode.records.versions import is_reissued
from burnnode.results import wording
from burnnode.results.overlay import Colour
from burnnode.store.states import AnalysisStatus, DeliveryStatus, Trouble
from burnnode.store.tables import Image, ResultFile, Revision, Study

router = APIRouter()


@dataclass
class Sending:
    """How one destination stands."""

    is_configured: bool
    last_attempt: float = 0
    next_attempt: float | None = None
    counts: Counter[str] = field(default_factory=Counter)
    reasons: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Card:
    """`stands` is false for a result that is shown only for comparison."""

    result: FrameResult
    outcome: Outcome
    stands: bool
    has_review: bool = False


@router.get("/studies/{study_id}")
def show_study(
    request: Request, console: ThisConsole, session: Reading, study_id: Id, image: int = 0, frame: int = 0
) -> Response:
    record_view(request, session, study := found(session, Study, study_id))
    [state] = progress.with_progress(session, select(Study).filter_by(id=study_id)).values()
    images = progress.shown_images(study)
    about_study: dict[str, Any] = {
        "study": study,
        "progress": state,
        "departed": {it.image for it in study.versions if it.image.study is not study},
        "can_retry": _can_retry(study),
        "sendings": _sendings(study, console.config.destination_names),
    }
    if not images:
        return page(request, "emptied_study", **about_study)
    shown = next((it for it in study.images if it.id == image), None) or _first_analyzed(images)
    frames, key_frames = _frames(shown)
    signed_frames = [number for it in current(shown) for number in reversed(it.signed) if number]
    number = frame if frame in frames else next(iter(signed_frames or key_frames or frames), None)
    return page(
        request,
        "study",
        **about_study,
        images=images,
        image=shown,
        identifiable=why_identifiable(shown, console.store.files),
        frame=number,
        frames=frames,
        key_frames=key_frames,
        signed_frames=signed_frames,
        can_grade=bool(airway.examination(study)),
        graded=airway_grade(study),
        cards=_cards(shown, number),
        waiting=[it.analyzer for it in shown.analyses if it.status is AnalysisStatus.WAITING],
        sign_offs=_sign_offs(study, shown),
        summaries=_summaries(study, images),
        is_reissued=is_reissued(shown.version),
        was_added_here=shown.sender == CONSOLE_AE,
        analyzers=[it for it in console.analyzers if shown.kind in console.pool.listings[it].accepts],
        conflicts=progress.CONFLICTS,
        damage_remedy=REMEDY,
        body_parts=PARTS,
        area_colours=_area_colours,
        downloads=lambda result: _downloads(study, result),
        wording=wording,
        Role=Role,
    )


@router.post("/studies/{study_id}/retry")
def retry(request: Request, console: ThisConsole, study_id: Id) -> Response:
    with console.store.writing() as session:
        session.add(event(request, "retried", found(session, Study, study_id)))
    requeue(console.store, study_id)
    console.wake()
    return redirect(f"/studies/{study_id}")


@router.post("/images/{image_id}/analyze")
def analyze_again(
    request: Request,
    console: ThisConsole,
    image_id: Id,
    analyzer: Text,
    whole_study: Annotated[bool, Form()] = False,
) -> Response:
    if analyzer not in console.analyzers:
        raise HTTPException(422, f"Choose one of these analyzers: {', '.join(console.analyzers)}.")
    with console.store.writing() as session:
        image = found(session, Image, image_id)
        others = [it for it in image.study.images if whole_study and it.analyses and it.kind == image.kind]
        request_analysis(session, [image, *others], analyzer, actor_of(request))
    console.wake()
    return redirect(f"/studies/{image.study_id}?image={image.id}")


def _can_retry(study: Study) -> bool:
    return (
        any(image.trouble is Trouble.FAILED for image in study.images)
        or any(it.reason and it.status is not DeliveryStatus.DELIVERED for it in study.deliveries)
        or bool(problems(study))
    )


def _first_analyzed(images: Sequence[Image]) -> Image:
    return next((image for image in images if image.analyses and image.withdrawal is None), images[0])


def _frames(image: Image) -> tuple[list[int], list[int]]:
    """The numbers of the analyzed frames, and of the key frames: those that were given a picture."""
    revisions = [revision for it in current(image) for revision in (*it.analyzed, *it.failures)]
    analyzed = {frame.number for it in revisions for frame in it.outcome.frames}
    drawn = {file.frame for it in revisions for file in it.files if file.role is Role.PREVIEW}
    return sorted(filter(None, analyzed)), sorted(filter(None, drawn if drawn != analyzed else ()))


def _cards(image: Image, frame: int | None) -> list[Card]:
    cards = []
    for it in current(image):
        review = it.reviews.get(frame)
        standing = it.signed.get(frame) or next(iter(it.analyzed), None)
        for revision in filter(None, [review, *it.analyzed, *it.failures]):
            stands, outcome = revision is standing, revision.outcome
            if stands and not revision.reviewer:
                outcome = without_signed(outcome, it)
            cards.append(Card(FrameResult(revision, frame), outcome, stands, bool(review)))
    return cards


def _reports_on(study: Study, revision: Revision) -> list[ResultFile]:
    """The text reports that cite it and are not rejected, oldest first."""
    reports = (it for it in study.reports if it.role is Role.REPORT and revision in it.revisions)
    return [report.file for report in reports if report.file and not report.file.rejection]


def _downloads(study: Study, result: FrameResult) -> list[ResultFile]:
    own = result.files(Role.CAPTURE, Role.PREVIEW, Role.SEG, Role.OUTLINE)
    return [] if result.revision.is_draft else [*_reports_on(study, result.revision)[-1:], *own]


def _sign_offs(study: Study, image: Image) -> list[tuple[Revision, ResultFile]]:
    reviews = (it for it in image.revisions if it.reviewer and it.version is image.version)
    return [(review, file) for review in reviews for file in _reports_on(study, review)[:1]]


def _area_colours(labels: list[str]) -> dict[str, Colour]:
    return {area_name(label): colour for label, colour in previews.palette(labels).items()}


def _summaries(study: Study, images: Sequence[Image]) -> list[tuple[Conclusion, Outcome]]:
    """What each analyzer concluded from several images together, with its first result on them.

    From one image, that only repeats the result.
    """
    report = last_report(study)
    if not report or (report.file and report.file.rejection) or sum(bool(it.review) for it in images) < 2:
        return []
    analyzed = sorted((it for it in report.revisions if not it.reviewer), key=lambda it: -it.image_id)
    first = {it.analyzer: it for it in analyzed}
    return [(Conclusion(**it), first[name].outcome) for name, it in report.summaries.items() if name in first]


def _sendings(study: Study, configured: Sequence[str]) -> dict[str, Sending]:
    sendings: dict[str, Sending] = {}
    for delivery in study.deliveries:
        if delivery.status is not DeliveryStatus.CANCELLED:
            sending = sendings.setdefault(delivery.destination, Sending(delivery.destination in configured))
            sending.counts["withdrawn" if delivery.is_revoked else delivery.status] += 1
            sending.last_attempt = max(sending.last_attempt, delivery.attempted_at or 0)
            if delivery.status is DeliveryStatus.WAITING and delivery.attempts:
                sending.next_attempt = min(
                    sending.next_attempt or math.inf, max(delivery.not_before, time.time())
                )
            if delivery.reason:
                sending.reasons.add(delivery.reason)
    return sendings
