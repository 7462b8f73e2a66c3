"""Accepting or mending one result, and signing it off."""

import uuid
from typing import Annotated

from fastapi import APIRouter, Body, HTTPException, Request, Response
from pydantic import ValidationError
from sqlalchemy.orm import Session

from burnnode.config import describe
from burnnode.console import previews
from burnnode.console.context import (
    Console,
    Id,
    Reading,
    SignedIn,
    ThisConsole,
    event,
    found,
    page,
    record_view,
)
from burnnode.console.formats import sentence
from burnnode.jobs.deliver import queue_deliveries
from burnnode.outcome import REGIONS_FILE, REPORT_FILE, Outcome
from burnnode.review import editing
from burnnode.review.edits import MAX_RADIUS, MAX_STEPS, Edits
from burnnode.review.results import FrameResult, reviews_of
from burnnode.store.review_tables import Review, ReviewFile
from burnnode.store.tables import Analysis, ResultFile

router = APIRouter()


@router.get("/analyses/{analysis_id}/review")
def editor(
    request: Request, console: ThisConsole, session: Reading, analysis_id: Id, frame: int | None = None
) -> Response:
    result = _reviewable(session, analysis_id, frame)
    image = result.analysis.image
    record_view(request, session, image.study)
    last = _last_review(session, result)
    edits = Edits.model_validate(last.edits) if last else Edits()
    labels = editing.paintable(result)
    rows, columns = result.shape(console.store.files)
    return page(
        request,
        "review",
        study=image.study,
        image=image,
        result=result,
        last=last,
        edits=edits,
        labels=labels,
        choices=editing.choices(result),
        stated={finding.name: finding.value for finding in result.findings},
        setup={
            "rows": rows,
            "columns": columns,
            "layerSide": previews.LAYER_SIDE,
            "maxRadius": MAX_RADIUS,
            "maxSteps": MAX_STEPS,
            "layers": [
                {"label": label, "colour": colour, "outlined": label in result.outlined}
                for label, colour in previews.palette(labels).items()
            ],
            "tissues": result.region_tissues,
            "edits": edits.model_dump(),
            "after": last.id if last else None,
        },
    )


@router.get("/analyses/{analysis_id}/regions.png")
def regions(
    request: Request, console: ThisConsole, session: Reading, analysis_id: Id, frame: int | None = None
) -> Response:
    result = _reviewable(session, analysis_id, frame)
    if REGIONS_FILE not in result.files:
        raise HTTPException(404, "This result has no clusters.")
    record_view(request, session, result.analysis.image.study)
    with previews.decoding:
        return Response(previews.numbered(result.regions(console.store.files)), media_type="image/png")


@router.post("/analyses/{analysis_id}/review")
def sign_off(
    request: Request,
    console: ThisConsole,
    session: Reading,
    account: SignedIn,
    analysis_id: Id,
    edits: Edits,
    after: Annotated[int | None, Body()] = None,
    frame: int | None = None,
) -> dict[str, str]:
    """`after` is the review that the editor started from, so that nobody overwrites what they never saw."""
    result = _reviewable(session, analysis_id, frame)
    if not editing.fits(edits, result):
        raise HTTPException(422, "These edits belong to another result. Reload the page and make them again.")
    image = result.analysis.image
    predecessor = _predecessor(_require_last(session, result, after), result.analysis)
    signed, files = _write_verified(console, session, result, edits, account.full_name, predecessor)
    review = Review(
        analysis_id=analysis_id,
        frame=frame,
        reviewer=account.full_name,
        edits=edits.model_dump(mode="json"),
        outcome=signed.model_dump(mode="json"),
    )
    with console.store.writing() as writing:
        _require_last(writing, result, after)
        writing.add_all(ReviewFile(review=review, file=file) for file in files)
        dicom = [file for file in files if file.name.endswith(".dcm")]
        queue_deliveries(writing, image.study, dicom, console.config.destination_names)
        writing.add(event(request, "signed off", image.study, image.sop_instance_uid))
    console.wake()
    return {"next": f"/studies/{image.study_id}?image={image.id}" + (f"&frame={frame}" if frame else "")}


def _reviewable(session: Session, analysis_id: int, frame: int | None) -> FrameResult:
    result = FrameResult(found(session, Analysis, analysis_id), frame)
    if not result.can_be_reviewed:
        raise HTTPException(409, "There is no result to review here. The study's page says why.")
    return result


def _last_review(session: Session, result: FrameResult) -> Review | None:
    reviews = reviews_of(session, [result.analysis])
    return next((review for review in reversed(reviews) if review.frame == result.frame), None)


def _require_last(session: Session, result: FrameResult, after: int | None) -> Review | None:
    last = _last_review(session, result)
    if last and last.id != after:
        raise HTTPException(
            409, f"{last.reviewer} has signed this off meanwhile. Reload to see their version."
        )
    return last


def _predecessor(last: Review | None, analysis: Analysis) -> ResultFile:
    if last:
        return next(file for file in last.files if file.name == REPORT_FILE)
    if not (analysis.report and analysis.report.file):
        raise HTTPException(409, "The analyzer's own report is not written yet. Sign off again in a moment.")
    return analysis.report.file


def _write_verified(
    console: Console, session: Session, result: FrameResult, edits: Edits, reviewer: str, cited: ResultFile
) -> tuple[Outcome, list[ResultFile]]:
    assert result.whole
    files = console.store.files
    source, predecessor = files.path(result.analysis.image.digest), files.path(cited.digest)
    with files.scratch() as masks, files.scratch() as out:
        try:
            with previews.decoding:
                correction = editing.correction(edits, result, reviewer, files, masks)
        except ValidationError as error:
            raise HTTPException(422, sentence(describe(error))) from None
        session.commit()  # PostgreSQL ends a transaction that idles while the workers are busy
        signed = console.pool.review(source, result.whole, correction, out, uuid.uuid4().hex, predecessor)
        if not signed.outputs:
            raise HTTPException(422, sentence(f"nothing was signed: {signed.reason}"))
        return signed, [ResultFile(name=name, digest=files.keep(out / name)) for name in signed.outputs]
