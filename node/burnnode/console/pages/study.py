"""One study: its photos with each analyzer's result, its route and its deliveries."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Request, Response
from sqlalchemy import select

from burnnode.console import previews
from burnnode.console.context import Id, Reading, Text, ThisConsole, event, found, page, record_view, redirect
from burnnode.console.sites import PARTS, Site
from burnnode.dicom.codes import area_name
from burnnode.dicom.overlay import Colour
from burnnode.jobs import progress
from burnnode.jobs.retry import requeue
from burnnode.outcome import Conclusion
from burnnode.review.results import FrameResult, newest_analyses, reviews_of, split_name
from burnnode.store.review_tables import Assignment, Review
from burnnode.store.tables import WAITING, Analysis, ReceivedImage, Study
from burnnode.wording import ASSUMES_BURN, nothing_found

router = APIRouter()


@dataclass
class Sending:
    """How one destination stands."""

    counts: Counter[str] = field(default_factory=Counter)
    reasons: set[str] = field(default_factory=set)


@router.get("/studies/{study_id}")
def show_study(
    request: Request, console: ThisConsole, session: Reading, study_id: Id, image: int = 0, frame: int = 0
) -> Response:
    study = found(session, Study, study_id)
    record_view(request, session, study)
    progress.with_their_work(session, select(Study).filter_by(id=study_id))  # or each image costs a query
    images = progress.shown_images(study)
    shown = next((it for it in study.images if it.id == image), None) or _first_analyzed(images)
    frames, key_frames = _frames(shown)
    number = frame if frame in frames else next(iter(key_frames or frames), None)
    reviews = reviews_of(session, shown.analyses)
    return page(
        request,
        "study",
        study=study,
        progress=progress.progress_of(study),
        images=images,
        image=shown,
        frame=number,
        frames=frames,
        key_frames=key_frames,
        results=_side_by_side(shown, number, reviews),
        reviews=reviews,
        summaries=_summaries(study),
        sendings=_sendings(study),
        assigned_to=session.scalar(select(Assignment.study_id).filter_by(trial_id=study.id)),
        analyzers=[it for it in console.analyzers if shown.kind in console.pool.listings[it].accepts],
        body_parts=PARTS,
        today=date.today(),
        area_colours=_area_colours,
        assumes_burn=ASSUMES_BURN,
        nothing_found=nothing_found,
    )


@router.post("/studies/{study_id}/retry")
def retry(request: Request, console: ThisConsole, study_id: Id) -> Response:
    with console.store.writing() as session:
        session.add(event(request, "retried", found(session, Study, study_id)))
        requeue(session, study_id)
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
        image = found(session, ReceivedImage, image_id)
        others = [it for it in image.study.images if whole_study and it.analyses and it.kind == image.kind]
        for each in dict.fromkeys([image, *others]):
            if not any(it.analyzer == analyzer and it.status == WAITING for it in each.analyses):
                each.analyses.append(Analysis(analyzer=analyzer))
        session.add(event(request, "analysis requested", image.study, analyzer))
    console.wake()
    return redirect(f"/studies/{image.study_id}?image={image.id}")


@router.post("/images/{image_id}/site")
def name_site(
    request: Request,
    console: ThisConsole,
    image_id: Id,
    part: Text = "",
    side: Text = "",
) -> Response:
    with console.store.writing() as session:
        image = found(session, ReceivedImage, image_id)
        image.body_part = " ".join(Site.typed(part, side)).strip()
        session.add(event(request, "site named", image.study, image.sop_instance_uid))
    return redirect(f"/studies/{image.study_id}?image={image.id}")


def _first_analyzed(images: Sequence[ReceivedImage]) -> ReceivedImage:
    return next((image for image in images if image.analyses), images[0])


def _frames(image: ReceivedImage) -> tuple[list[int], list[int]]:
    """The numbers of the analyzed frames, and of the key frames: those that were given a picture."""
    analyses = newest_analyses(image)
    analyzed = {frame["number"] for it in analyses for frame in (it.outcome or {}).get("frames", [])}
    drawn = {split_name(file.name)[0] for it in analyses for file in it.files if "overlay" in file.name}
    return sorted(filter(None, analyzed)), sorted(filter(None, drawn if drawn != analyzed else ()))


def _side_by_side(image: ReceivedImage, frame: int | None, reviews: Sequence[Review]) -> list[FrameResult]:
    """Each analyzer's newest result, after its last review if it has one."""
    signed = {review.analysis.analyzer: review for review in reviews if review.frame == frame}
    results = []
    for analysis in newest_analyses(image):
        if review := signed.get(analysis.analyzer):
            results.append(FrameResult.signed(review))
        results.append(FrameResult(analysis, frame))
    return results


def _area_colours(labels: list[str]) -> dict[str, Colour]:
    return {area_name(label): colour for label, colour in previews.palette(labels).items()}


def _summaries(study: Study) -> dict[str, Conclusion]:
    """What each analyzer concluded from several images together. A report on one only repeats its result."""
    images_reported = Counter(
        name for image in study.images for name in {it.analyzer for it in image.analyses if it.report_id}
    )
    newest = {report.analyzer: Conclusion(**report.conclusion) for report in study.reports}
    return {name: it for name, it in newest.items() if images_reported[name] > 1 and it.findings}


def _sendings(study: Study) -> dict[str, Sending]:
    sendings: dict[str, Sending] = {}
    for delivery in study.deliveries:
        sending = sendings.setdefault(delivery.destination, Sending())
        sending.counts[delivery.status] += 1
        if delivery.reason:
            sending.reasons.add(delivery.reason)
    return sendings
