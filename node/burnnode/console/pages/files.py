"""The pictures on the pages, and downloads. Each is a view or a download in the audit trail."""

from io import StringIO
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import FileResponse
from sqlalchemy import select
from sqlalchemy.orm import Session

from burnnode.console import previews
from burnnode.console.context import MAX_ID, Id, Reading, ThisConsole, found, record, record_view, redirect
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.review.pseudonyms import pseudonyms
from burnnode.review.results import FrameResult
from burnnode.review.spreadsheet import write_measurements
from burnnode.store.review_tables import Review, ReviewFile
from burnnode.store.tables import Analysis, ReceivedImage, ResultFile, Study

router = APIRouter()

DICOM = "application/dicom"


@router.get("/images/{image_id}/{size}.jpg")
def photo(
    request: Request,
    console: ThisConsole,
    session: Reading,
    image_id: Id,
    size: Literal["photo", "thumbnail"],
    frame: int | None = None,
) -> Response:
    image = found(session, ReceivedImage, image_id)
    record_view(request, session, image.study)
    draw = previews.photo if size == "photo" else previews.thumbnail
    try:
        return Response(
            draw(console.decoder, console.store.files.path(image.digest), frame), media_type="image/jpeg"
        )
    except UnreadableImage as error:
        if size == "thumbnail":
            return redirect("/static/no-picture.svg")
        raise HTTPException(404, f"There is no picture to show: {error}.") from None


@router.get("/analyses/{analysis_id}/mask.png")
def mask(
    request: Request,
    console: ThisConsole,
    session: Reading,
    analysis_id: Id,
    frame: int | None = None,
    review: Annotated[int | None, Query(ge=1, le=MAX_ID)] = None,
    label: str | None = None,
    filled: bool = False,
) -> Response:
    if review:
        result = FrameResult.signed(found(session, Review, review))
    else:
        result = FrameResult(found(session, Analysis, analysis_id), frame)
    record_view(request, session, result.analysis.image.study)
    with previews.decoding:
        masks = {name: it for name, it in result.masks(console.store.files).items() if label in (None, name)}
        if not masks:
            raise HTTPException(404, "Nothing of that name is outlined.")
        return Response(previews.drawn(masks, filled), media_type="image/png")


@router.get("/images/{image_id}/source.dcm")
def source(request: Request, console: ThisConsole, session: Reading, image_id: Id) -> Response:
    image = found(session, ReceivedImage, image_id)
    record(request, "downloaded", image.study, image.sop_instance_uid)
    path = console.store.files.path(image.digest)
    return FileResponse(path, media_type=DICOM, filename=f"study-{image.study_id}-image-{image.id}.dcm")


@router.get("/files/{file_id}")
def result_file(request: Request, console: ThisConsole, session: Reading, file_id: Id) -> Response:
    file = found(session, ResultFile, file_id)
    study, path = _study_of(session, file), console.store.files.path(file.digest)
    name = f"study-{study.id}-{file.id}-{file.name}"
    if name.endswith(".png"):
        record_view(request, session, study)
        return FileResponse(path, filename=name, content_disposition_type="inline")
    record(request, "downloaded", study, f"file {file.id}, {file.name}")
    return FileResponse(path, media_type=DICOM, filename=name)


@router.get("/measurements.csv")
def measurements(request: Request, console: ThisConsole) -> Response:
    record(request, "exported", detail="measurements")
    write_measurements(console.store, pseudonyms(console.store), table := StringIO())
    return Response(
        table.getvalue(),
        media_type="text/csv",
        headers={"Content-Disposition": 'attachment; filename="measurements.csv"'},
    )


def _study_of(session: Session, file: ResultFile) -> Study:
    if file.report:
        return file.report.study
    analysis = file.analysis or session.scalar(
        select(Analysis).join(Review).join(ReviewFile).where(ReviewFile.file_id == file.id)
    )
    if analysis is None:
        raise HTTPException(404, "That file belongs to no study.")
    return analysis.image.study
