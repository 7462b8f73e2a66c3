"""Trying photos with no PACS, under a test identity."""

import shutil
from collections.abc import Sequence

from fastapi import APIRouter, Request, Response, UploadFile

from burnnode.api import Kind
from burnnode.console.context import Console, Reading, Text, ThisConsole, address_of, page, record, redirect
from burnnode.console.guards import MAX_UPLOAD_MB
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.dicom.visit import Visit
from burnnode.network.listener import Origin
from burnnode.store.tables import Study

router = APIRouter()

MAX_PHOTOS = 20
CALLING_AE = "CONSOLE"


@router.get("/upload")
def upload_form(request: Request, console: ThisConsole) -> Response:
    return _form(request, console)


@router.post("/upload")
def upload(
    request: Request, console: ThisConsole, session: Reading, photos: list[UploadFile], analyzer: Text = ""
) -> Response:
    if len(photos) > MAX_PHOTOS:
        return _form(request, console, f"{len(photos)} photos are past the limit of {MAX_PHOTOS} at a time")
    if analyzer not in ("", *console.analyzers):
        return _form(request, console, "that analyzer is not available; choose another")
    if not console.has_room():
        return _form(request, console, "the node's disk is nearly full; free some space, then upload again")
    accepts: list[Kind] = console.pool.listings[analyzer].accepts if analyzer else ["photo"]
    kind = "photo" if "photo" in accepts else accepts[0]
    visit = Visit.for_test()
    origin = origin_of(request, console, [analyzer] if analyzer else [], trial=True)
    with console.store.files.scratch() as folder:
        paths = [folder / str(number) for number in range(len(photos))]
        for number, (photo, path) in enumerate(zip(photos, paths, strict=True), start=1):
            with (uploaded := folder / "received").open("wb") as file:
                shutil.copyfileobj(photo.file, file)
            try:
                console.decoder.wrap(uploaded, path, visit, number, kind)
            except UnreadableImage as error:
                return _form(request, console, f"nothing was uploaded, because of {photo.filename}: {error}")
        try:
            received = [console.intake.receive(path, origin) for path in paths]
        finally:
            console.intake.close(origin)
    study = session.get_one(Study, received[0].study_id)
    record(request, "uploaded", study)
    return redirect(f"/studies/{study.id}")


def _form(request: Request, console: Console, problem: str | None = None) -> Response:
    return page(
        request,
        "upload",
        422 if problem else 200,
        listings=[console.pool.listings[name] for name in console.analyzers],
        max_photos=MAX_PHOTOS,
        max_megabytes=MAX_UPLOAD_MB,
        problem=problem,
    )


def origin_of(request: Request, console: Console, analyzers: Sequence[str], trial: bool) -> Origin:
    chosen = tuple(dict.fromkeys(analyzers))
    return Origin(CALLING_AE, console.config.node.ae_title, address_of(request), chosen, trial)
