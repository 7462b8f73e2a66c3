"""Accepting or mending one result, and signing it off."""

from typing import Annotated

from fastapi import APIRouter, Body, HTTPException, Request, Response

from burnnode.api import BURN, BURN_DEPTH
from burnnode.console import previews
from burnnode.console.context import Id, Reading, SignedIn, ThisConsole, actor_of, found, page, record_view
from burnnode.outcome import Role
from burnnode.records import reviews
from burnnode.records.frames import FrameResult
from burnnode.results.choices import allowed_values, paintable, wound_label
from burnnode.results.edits import MAX_RADIUS, MAX_STEPS, Edits
from burnnode.store.tables import Revision

router = APIRouter()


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
    labels = paintable(start.outcome, start.frame)
    rows, columns = start.result.shape(console.store.files)
    return page(
        request,
        "review",
        study=image.study,
        image=image,
        opened=opened,
        start=start,
        labels=labels,
        is_wound=start.outcome.subject == BURN,
        depth=BURN_DEPTH,
        choices=allowed_values(start.outcome, start.frame),
        stated={finding.name: finding for finding in start.result.findings},
        setup={
            "draftKey": f"{image.id} {frame} {opened.subject}",
            "rows": rows,
            "columns": columns,
            "frame": frame,
            "layerSide": previews.LAYER_SIDE,
            "maxRadius": MAX_RADIUS,
            "maxSteps": MAX_STEPS,
            "masksOf": start.result.revision.id,
            "regionsOf": start.clustered.revision.id,
            "regions": [file.digest for file in start.clustered.files(Role.REGIONS)],
            "wound": wound_label(start.frame),
            "layers": [
                {"label": label, "colour": colour, "outlined": label in start.frame.outlined}
                for label, colour in previews.palette(labels).items()
            ],
            "tissues": start.frame.region_tissues,
            "edits": start.edits.model_dump(),
            "after": start.last.id if start.last else None,
        },
    )


@router.get("/revisions/{revision_id}/regions.png")
def regions(
    request: Request, console: ThisConsole, session: Reading, revision_id: Id, frame: int | None = None
) -> Response:
    result = FrameResult(found(session, Revision, revision_id), frame)
    if not result.files(Role.REGIONS):
        raise HTTPException(404, "This result has no clusters.")
    record_view(request, session, result.revision.image.study)
    with previews.decoding:
        return Response(previews.numbered(result.regions(console.store.files)), media_type="image/png")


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
