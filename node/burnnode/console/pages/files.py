"""The pictures on the pages, and downloads. Each is a view or a download in the audit trail."""

from functools import partial
from io import StringIO
from pathlib import Path
from typing import Literal

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import FileResponse

from burnnode.console import previews, roles
from burnnode.console.context import Console, Id, Reading, ThisConsole, found, record, record_view, redirect
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.outcome import Role
from burnnode.records.damage import inspect
from burnnode.records.frames import FrameResult
from burnnode.records.pseudonyms import pseudonyms
from burnnode.records.spreadsheet import write_measurements
from burnnode.store.account_tables import AccountRole
from burnnode.store.files import Damaged
from burnnode.store.tables import Image, ResultFile, Revision

router = APIRouter()

DICOM = "application/dicom"


@router.get("/images/{image_id}/{size}.jpg")
def photo(
    request: Request,
    console: ThisConsole,
    session: Reading,
    image_id: Id,
    size: Literal["photo", "screen", "thumbnail"],
    frame: int | None = None,
) -> Response:
    image = found(session, Image, image_id)
    record_view(request, session, image.study)
    draw = previews.thumbnail if size == "thumbnail" else partial(previews.photo, size=size)
    try:
        return Response(
            draw(console.decoder, _source(console, image), frame),
            media_type="image/jpeg",
        )
    except (UnreadableImage, Damaged) as error:
        if size == "thumbnail":
            return redirect("/static/no-picture.svg")
        raise HTTPException(404, f"There is no picture to show: {error}.") from None


@router.get("/revisions/{revision_id}/mask.png")
def mask(
    request: Request,
    console: ThisConsole,
    session: Reading,
    revision_id: Id,
    frame: int | None = None,
    filled: bool = False,
) -> Response:
    result = FrameResult(found(session, Revision, revision_id), frame)
    record_view(request, session, result.revision.image.study)
    with previews.decoding:
        masks = result.masks(console.store.files)
        if not masks:
            raise HTTPException(404, "Nothing is outlined.")
        return Response(previews.drawn(masks, filled), media_type="image/png")


@router.get("/images/{image_id}/source.dcm")
def source(request: Request, console: ThisConsole, session: Reading, image_id: Id) -> Response:
    image = found(session, Image, image_id)
    record(request, "downloaded", image.study, image.version.sop_instance_uid)
    path = _source(console, image)
    return FileResponse(path, media_type=DICOM, filename=f"study-{image.study_id}-image-{image.id}.dcm")


@router.get("/files/{file_id}")
def result_file(request: Request, console: ThisConsole, session: Reading, file_id: Id) -> Response:
    file = found(session, ResultFile, file_id)
    if file.rejection or (file.revision and file.revision.is_draft and file.role.is_dicom):
        raise HTTPException(410, "That result has been withdrawn.")
    study, path = file.study, console.store.files.checked(file.digest)
    name = f"study-{study.id}-{file.id}-{file.name}"
    if file.role is Role.PREVIEW:
        record_view(request, session, study)
        return FileResponse(path, filename=name, content_disposition_type="inline")
    roles.require(request, AccountRole.REVIEWER)
    record(request, "downloaded", study, f"file {file.id}, {file.name}")
    return FileResponse(path, media_type=DICOM if file.role.is_dicom else None, filename=name)


@router.get("/measurements.csv")
def measurements(request: Request, console: ThisConsole) -> Response:
    record(request, "exported", detail="measurements")
    write_measurements(console.store, pseudonyms(console.store), table := StringIO())
    return Response(
        table.getvalue(),
        media_type="text/csv",
        headers={"Content-Disposition": 'attachment; filename="measurements.csv"'},
    )


def _source(console: Console, image: Image) -> Path:
    """Damage that is noticed here is recorded, so that the study shows it."""
    inspect(console.store, [image.version])
    return console.store.files.checked(image.version.digest)
