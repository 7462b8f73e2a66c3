"""Adding photos to a patient. The page's script posts its form, so a refusal leaves all of it in place."""

import secrets
import shutil
from datetime import date
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response, UploadFile

from burnnode.console.context import (
    Console,
    QueryId,
    Reading,
    SignedIn,
    ThisConsole,
    address_of,
    found,
    page,
    record,
)
from burnnode.console.guards import MAX_UPLOAD_MB
from burnnode.console.pages.choose_patient import IdentifiedPatient, StatedOrder, Ticked
from burnnode.console.pages.upload import MAX_PHOTOS
from burnnode.dicom.patient import Demographics
from burnnode.dicom.site import PARTS, Site
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.dicom.visit import require_day_taken, require_valid_order
from burnnode.intake.photos import Addition, Photo, add_photos
from burnnode.network import lookup
from burnnode.network.listener import Origin
from burnnode.records import BadValue, ChangeRefused, candidates, validating
from burnnode.records.moves import CONSOLE_AE
from burnnode.store.account_tables import AccountRole
from burnnode.store.tables import Patient, Study

router = APIRouter()

THUMBNAIL_SIDE = 320

ForEachPhoto = Annotated[list[str], Form()]


@router.get("/add-photos")
def form(
    request: Request,
    console: ThisConsole,
    session: Reading,
    patient: QueryId = None,
) -> Response:
    chosen = problem = None
    if patient:
        chosen = found(session, Patient, patient).demographics
        if not candidates.is_real(session, patient):
            chosen, problem = (
                None,
                "that is a test, a cohort's patient, a placeholder or an emptied record. Look the patient up",
            )
    return page(
        request,
        "add_photos",
        chosen=chosen,
        problem=problem,
        has_worklist=console.config.worklist is not None,
        sources=[candidates.ON_NODE, *lookup.sources(console.config).values()],
        has_destinations=bool(console.config.destinations),
        body_parts=PARTS,
        max_photos=MAX_PHOTOS,
        max_megabytes=MAX_UPLOAD_MB,
        form_key=secrets.token_hex(16),
    )


@router.post("/add-photos/preview")
def preview(console: ThisConsole, photo: UploadFile) -> dict[str, str]:
    """Few browsers read HEIC, and none tells a photo's date. Nothing is kept."""
    _require_room(console)
    with console.store.files.scratch() as folder:
        try:
            photo_info = console.decoder.photo_info(_saved(photo, folder / "photo"), THUMBNAIL_SIDE)
        except UnreadableImage as error:
            raise BadValue(error) from None
    return {
        "thumbnail": photo_info.thumbnail,
        "day": photo_info.taken.date().isoformat() if photo_info.taken else "",
    }


@router.post("/add-photos")
def send(
    request: Request,
    console: ThisConsole,
    session: Reading,
    account: SignedIn,
    patient: IdentifiedPatient,
    order: StatedOrder,
    photos: list[UploadFile],
    part: ForEachPhoto,
    side: ForEachPhoto,
    taken: ForEachPhoto,
    form_key: Annotated[str, Form(pattern="^[0-9a-f]{32}$")],
    confirmed: Ticked = False,
    despite_warning: Ticked = False,
) -> dict[str, str]:
    """Gives the page to go to."""
    if not confirmed:
        raise BadValue("confirm the patient's name and birth date first")
    if len(photos) > MAX_PHOTOS:
        raise BadValue(f"{len(photos)} photos are past the limit of {MAX_PHOTOS} at a time")
    if not len(photos) == len(part) == len(side) == len(taken):
        raise BadValue("each photo needs its own body site, side and date")
    if (
        not despite_warning
        and candidates.compare(patient, candidates.known_like(session, patient)).is_in_doubt
    ):
        raise ChangeRefused(
            "another patient here has this id, or this name and birth date. Nothing was sent. "
            "Read the warning above"
        )
    with validating():
        require_valid_order(order)
    _require_room(console)
    origin = Origin(CONSOLE_AE, console.config.node.ae_title, address_of(request))
    with console.store.files.scratch() as folder:
        described = [
            _described(_saved(photo, folder / str(number)), number, patient, *typed)
            for number, (photo, *typed) in enumerate(zip(photos, part, side, taken, strict=True), start=1)
        ]
        addition = Addition(form_key, patient, order, described, account.may_act_as(AccountRole.REVIEWER))
        ids, is_new = add_photos(addition, console.store, console.decoder, console.intake, origin)
    studies = [found(session, Study, it) for it in dict.fromkeys(ids)]
    for study in studies if is_new else []:
        record(request, "uploaded", study)
    return {
        "next": f"/studies/{studies[0].id}" if len(studies) == 1 else f"/patients/{studies[0].patient_id}"
    }


def _described(path: Path, number: int, patient: Demographics, part: str, side: str, taken: str) -> Photo:
    with validating(f"photo {number}: "):
        return Photo(
            path,
            Site.typed(part, side),
            require_day_taken(date.fromisoformat(taken) if taken else None, patient),
        )


def _saved(photo: UploadFile, path: Path) -> Path:
    with path.open("wb") as file:
        shutil.copyfileobj(photo.file, file)
    return path


def _require_room(console: Console) -> None:
    if not console.has_room():
        raise ChangeRefused("the node's disk is nearly full; free some space, then try again")
