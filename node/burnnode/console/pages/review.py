"""Accepting or mending one result, and signing it off."""

from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Body, HTTPException, Request, Response
from sqlalchemy.orm import Session

from burnnode.api import BURN, BURN_DEPTH, INDETERMINATE
from burnnode.burn.depths import DEPTHS, ZONES, Depth
from burnnode.console import previews
from burnnode.console.context import Id, Reading, SignedIn, ThisConsole, actor_of, found, page, record_view
from burnnode.dicom.header import read_header
from burnnode.dicom.spacing import down_and_across
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.measure import shapes
from burnnode.measure.own_scale import OwnScale
from burnnode.outcome import Role
from burnnode.records import particulars, reviews
from burnnode.records.frames import FrameResult
from burnnode.records.identifiable import why_identifiable
from burnnode.results import measuring, overlay, painting
from burnnode.results.choices import allowed_values, can_be_zoned, paintable, wound_label, zones_of
from burnnode.results.edits import MAX_LASSO_POINTS, MAX_RADIUS, MAX_STEPS, Edits
from burnnode.store.tables import Revision

router = APIRouter()

RUNS = "application/octet-stream"
# Side by side on the keyboard, from shallow to deep. The digits choose a zone to draw.
DEPTH_KEYS = {
    DEPTHS[0]: "d",
    DEPTHS[1]: "f",
    Depth.SUPERFICIAL_PARTIAL: "g",
    Depth.DEEP_PARTIAL: "h",
    DEPTHS[2]: "j",
    INDETERMINATE: "k",
}


@router.get("/revisions/{revision_id}/review")
def editor(
    request: Request,
    console: ThisConsole,
    session: Reading,
    revision_id: Id,
    frame: int | None = None,
    afresh: bool = False,
) -> Response:
    opened = found(session, Revision, revision_id)
    image, start = opened.image, reviews.Start.at(opened, frame, afresh)
    record_view(request, session, image.study)
    header = read_header(console.store.files.checked(image.version.digest))
    rows, columns = start.result.shape(console.store.files)
    return page(
        request,
        "review",
        study=image.study,
        image=image,
        identifiable=why_identifiable(image, console.store.files),
        opened=opened,
        start=start,
        is_wound=start.outcome.subject == BURN,
        depth=BURN_DEPTH,
        depth_keys=DEPTH_KEYS,
        choices=allowed_values(start.outcome, start.frame),
        stated={finding.name: finding for finding in start.result.findings},
        recorded=measuring.body_of(header),
        charted=particulars.charted_for(session, image, measuring.body_of(header)),
        setup=_setup(start)
        | {
            "draftKey": f"{image.id} {frame} {opened.subject}",
            "name": image.imported.name if image.imported else f"Image {image.id}",
            "rows": rows,
            "columns": columns,
            "spacing": down_and_across(header, "PixelSpacing"),
        },
    )


def _setup(start: reviews.Start) -> dict[str, Any]:
    """What the editor's scripts need to know of the result."""
    colours = previews.palette(paintable(start.outcome, start.frame))
    return {
        "frame": start.result.frame,
        "maxRadius": MAX_RADIUS,
        "maxSteps": MAX_STEPS,
        "maxLassoPoints": MAX_LASSO_POINTS,
        "maxAreaError": shapes.TOLERANCE / shapes.SIGMAS,
        "masksOf": start.result.revision.id,
        "regionsOf": start.clustered.revision.id,
        "regions": [file.digest for file in start.clustered.files(Role.REGIONS)],
        "wound": wound_label(start.frame),
        "woundColours": overlay.WOUND_COLOURS,
        "layers": [
            {"label": label, "colour": colour, "outlined": label in start.frame.outlined}
            for label, colour in colours.items()
        ],
        "zones": [
            {
                "depth": depth,
                "label": label,
                "colour": depth.colour,
                "value": painting.VALUES[depth],
                "hatching": overlay.HATCHING[depth],
            }
            for label, depth in ZONES.items()
            if can_be_zoned(start.outcome, start.frame)
        ],
        "tissues": start.frame.region_tissues,
        "edits": start.edits.model_dump(),
        "after": start.last.id if start.last else None,
    }


def _viewed(request: Request, session: Session, revision_id: int, frame: int | None) -> FrameResult:
    result = FrameResult(found(session, Revision, revision_id), frame)
    record_view(request, session, result.revision.image.study)
    return result


@router.get("/revisions/{revision_id}/layer")
def layer(
    request: Request,
    console: ThisConsole,
    session: Reading,
    revision_id: Id,
    label: str,
    frame: int | None = None,
) -> Response:
    result = _viewed(request, session, revision_id, frame)
    if label not in result.outlined:
        raise HTTPException(404, "Nothing of that name is outlined.")
    zones = zones_of(result.revision.outcome) if label == BURN else []
    with previews.decoding:
        values = painting.layer_of(result.masks(console.store.files), label, zones)
        return Response(previews.as_runs(values), media_type=RUNS)


@router.get("/revisions/{revision_id}/regions/{start_id}")
def regions(
    request: Request,
    console: ThisConsole,
    session: Reading,
    revision_id: Id,
    start_id: Id,
    frame: int | None = None,
) -> Response:
    """As they lie along the outline of the revision that the editor starts from."""
    result, start = (_viewed(request, session, it, frame) for it in (revision_id, start_id))
    if (
        not (result.files(Role.REGIONS) and result.outcome)
        or start.revision.version is not result.revision.version
    ):
        raise HTTPException(404, "This result has no regions for that outline.")
    files = console.store.files
    with previews.decoding:
        numbers = painting.read_regions(result.paths(files, Role.REGIONS)[0])
        wound = (
            start.masks(files)[start.wound_label]
            if start.wound_label
            else np.zeros(start.shape(files), np.bool_)
        )
        numbers = painting.along_outline(numbers, result.outcome.region_tissues, wound.view(np.uint8))
        return Response(previews.as_runs(numbers), media_type=RUNS)


@router.get("/revisions/{revision_id}/scale")
def scale(
    request: Request, console: ThisConsole, session: Reading, revision_id: Id, frame: int | None = None
) -> OwnScale:
    revision = _viewed(request, session, revision_id, frame).revision
    source = console.store.files.checked(revision.version.digest)
    try:
        return previews.own_scale(console.decoder, source, frame, revision.outcome.kind)
    except UnreadableImage as error:
        raise HTTPException(404, f"There is no picture to measure: {error}.") from None


@router.post("/revisions/{revision_id}/review")
def sign_off(
    request: Request,
    console: ThisConsole,
    session: Reading,
    account: SignedIn,
    revision_id: Id,
    edits: Edits,
    after: Annotated[int | None, Body()] = None,
    frame: int | None = None,
    afresh: bool = False,
) -> dict[str, str]:
    image = found(session, Revision, revision_id).image
    done = f"/studies/{image.study_id}?image={image.id}" + (f"&frame={frame}" if frame else "")
    session.commit()  # PostgreSQL ends a transaction that idles while the workers are busy
    signing = reviews.SignOff(revision_id, frame, edits, account.full_name, after, afresh)
    reviews.sign_off(console.store, console.pool, signing, actor_of(request))
    console.wake()
    return {"next": done}
