"""Accepting or mending one result, and signing it off."""

import uuid
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
from fastapi import APIRouter, Body, HTTPException, Request, Response
from pydantic import ValidationError
from sqlalchemy.orm import Session

from burnnode.api import BURN, INDETERMINATE, Finding
from burnnode.body_surface import DEPTH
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
from burnnode.measure import as_bytes
from burnnode.outcome import REGIONS_FILE, REPORT_FILE, Correction, FrameOutcome, Outcome
from burnnode.review.edits import MAX_RADIUS, MAX_STEPS, Edits, Stroke, replay
from burnnode.review.results import GRADE, FrameResult, reviews_of
from burnnode.store.files import Files
from burnnode.store.review_tables import Review, ReviewFile
from burnnode.store.tables import Analysis, ResultFile

router = APIRouter()

DEPTHS = ("superficial", "partial-thickness", "full-thickness")


@router.get("/analyses/{analysis_id}/review")
def editor(
    request: Request, console: ThisConsole, session: Reading, analysis_id: Id, frame: int | None = None
) -> Response:
    result, whole, outcome = _reviewable(session, analysis_id, frame)
    image = result.analysis.image
    record_view(request, session, image.study)
    last = _last_review(session, result)
    edits = Edits.model_validate(last.edits) if last else Edits()
    labels = _labels(whole, outcome)
    rows, columns = result.shape(console.store.files)
    findings = whole.findings or outcome.findings
    return page(
        request,
        "review",
        study=image.study,
        image=image,
        result=result,
        last=last,
        edits=edits,
        labels=labels,
        choices=_choices(whole, findings),
        stated={finding.name: finding.value for finding in findings},
        setup={
            "rows": rows,
            "columns": columns,
            "layerSide": previews.LAYER_SIDE,
            "maxRadius": MAX_RADIUS,
            "maxSteps": MAX_STEPS,
            "layers": [
                {"label": label, "colour": colour, "outlined": label in outcome.outlined}
                for label, colour in previews.palette(labels).items()
            ],
            "tissues": outcome.region_tissues,
            "edits": edits.model_dump(),
            "after": last.id if last else None,
        },
    )


@router.get("/analyses/{analysis_id}/regions.png")
def regions(
    request: Request, console: ThisConsole, session: Reading, analysis_id: Id, frame: int | None = None
) -> Response:
    result, _, _ = _reviewable(session, analysis_id, frame)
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
    result, whole, outcome = _reviewable(session, analysis_id, frame)
    image, files = result.analysis.image, console.store.files
    source = files.path(image.digest)
    _check_fit(edits, whole, outcome)
    predecessor = files.path(_predecessor(_require_last(session, result, after), result.analysis).digest)
    with files.scratch() as masks, files.scratch() as out:
        correction = _correction(files, result, _labels(whole, outcome), edits, account.full_name, masks)
        session.commit()  # PostgreSQL ends a transaction that idles while the workers are busy
        signed = console.pool.review(source, whole, correction, out, uuid.uuid4().hex, predecessor)
        if not signed.outputs:
            raise HTTPException(422, sentence(f"nothing was signed: {signed.reason}"))
        kept = [ResultFile(name=name, digest=files.keep(out / name)) for name in signed.outputs]
    review = Review(
        analysis_id=analysis_id,
        frame=frame,
        reviewer=account.full_name,
        edits=edits.model_dump(mode="json"),
        outcome=signed.model_dump(mode="json"),
    )
    _publish(request, console, result, review, kept, after)
    return {"next": f"/studies/{image.study_id}?image={image.id}" + (f"&frame={frame}" if frame else "")}


def _reviewable(
    session: Session, analysis_id: int, frame: int | None
) -> tuple[FrameResult, Outcome, FrameOutcome]:
    result = FrameResult(found(session, Analysis, analysis_id), frame)
    if not (result.whole and result.outcome and result.can_be_reviewed):
        raise HTTPException(409, "There is no result to review here. The study's page says why.")
    return result, result.whole, result.outcome


def _labels(whole: Outcome, outcome: FrameOutcome) -> list[str]:
    """In a photo a burn can always be painted, even if the analyzer outlined none."""
    can_burn = whole.kind == "photo" or outcome.region_tissues
    return list(dict.fromkeys([*([BURN] if can_burn else []), *outcome.outlined]))


def _choices(whole: Outcome, findings: list[Finding]) -> dict[str, list[str]]:
    """The values that each finding can take. With none listed, the value is typed."""
    choices = {DEPTH: [*DEPTHS, INDETERMINATE]} if whole.kind == "photo" else {GRADE: []}
    for finding in findings:
        if known := list(finding.scores) or choices.get(finding.name):
            choices[finding.name] = list(dict.fromkeys([*known, finding.value, INDETERMINATE]))
        else:
            choices[finding.name] = []
    return choices


def _check_fit(edits: Edits, whole: Outcome, outcome: FrameOutcome) -> None:
    labels, choices = _labels(whole, outcome), _choices(whole, whole.findings or outcome.findings)
    if (
        any(step.label not in labels for step in edits.steps if isinstance(step, Stroke))
        or any(move.region >= len(outcome.region_tissues) for move in edits.moves)
        or any(name not in choices for name in edits.findings)
        or any(choices[name] and value not in choices[name] for name, value in edits.findings.items())
    ):
        raise HTTPException(422, "These edits belong to another result. Reload the page and make them again.")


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


def _correction(
    files: Files, result: FrameResult, labels: list[str], edits: Edits, reviewer: str, folder: Path
) -> Correction:
    shape = result.shape(files)
    paths, mended = {}, False
    with previews.decoding:
        outlined = result.masks(files)
        before = {label: outlined.get(label, np.zeros(shape, np.bool_)) for label in labels}
        clusters = result.regions(files) if edits.moves else None
        for number, (label, mask) in enumerate(replay(edits, before, clusters).items()):
            mended |= not np.array_equal(mask, before[label])
            if label in outlined or mask.any():
                paths[label] = folder / f"{number}.png"
                paths[label].write_bytes(cv2.imencode(".png", as_bytes(mask))[1].data)
    try:
        return Correction(
            reviewer=reviewer,
            frame=result.frame,
            masks=paths,
            mended=mended,
            **edits.model_dump(include={"findings", "line", "height_cm", "weight_kg", "comment"}),
        )
    except ValidationError as error:
        raise HTTPException(422, sentence(describe(error))) from None


def _publish(
    request: Request,
    console: Console,
    result: FrameResult,
    review: Review,
    files: list[ResultFile],
    after: int | None,
) -> None:
    image = result.analysis.image
    with console.store.writing() as session:
        _require_last(session, result, after)
        session.add_all(ReviewFile(review=review, file=file) for file in files)
        dicom = [file for file in files if file.name.endswith(".dcm")]
        queue_deliveries(session, image.study, dicom, console.config.destination_names)
        session.add(event(request, "signed off", image.study, image.sop_instance_uid))
    console.wake()
