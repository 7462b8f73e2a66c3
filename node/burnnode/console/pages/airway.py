"""Grading a whole bronchoscopy, beside its key frames."""

from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Request, Response

from burnnode.burn.airway import AIS
from burnnode.console.context import (
    Id,
    Reading,
    SignedIn,
    ThisConsole,
    actor_of,
    found,
    page,
    record_view,
    redirect,
)
from burnnode.records import airway, progress
from burnnode.records.current import airway_grade, last_airway_grade
from burnnode.store.tables import Study

router = APIRouter()


@router.get("/studies/{study_id}/airway")
def grading_form(request: Request, session: Reading, study_id: Id) -> Response:
    record_view(request, session, study := found(session, Study, study_id))
    if not (images := airway.examination(study)):
        raise HTTPException(404, "This study has no analyzed bronchoscopy to grade.")
    return page(
        request,
        "airway",
        study=study,
        images=images,
        frames=[frame for image in images for frame in airway.key_frames(image)],
        is_incomplete=progress.is_analyzing(study.images),
        last=last_airway_grade(study),
        standing=airway_grade(study),
        scale=AIS,
    )


@router.post("/studies/{study_id}/airway")
def sign_grade(
    request: Request,
    console: ThisConsole,
    account: SignedIn,
    study_id: Id,
    seen: Annotated[str, Form(pattern=r"^[0-9]{1,10}( [0-9]{1,10})*$")],
    grade: Annotated[int, Form()],
    withdraw: Annotated[bool, Form()] = False,
    after: Annotated[int | None, Form()] = None,
) -> Response:
    with console.store.writing() as session:
        study, image_ids = found(session, Study, study_id), [int(it) for it in seen.split()]
        signed = None if withdraw else grade
        airway.sign_grade(session, study, signed, image_ids, after, account.full_name, actor_of(request))
    console.wake()
    return redirect(f"/studies/{study_id}")
