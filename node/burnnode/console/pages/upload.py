"""Trying photos with no PACS, under a test identity."""

import hashlib
import secrets
import shutil
import threading
from collections.abc import Sequence
from dataclasses import replace
from io import BufferedReader
from pathlib import Path
from typing import cast

from fastapi import APIRouter, Request, Response, UploadFile
from pydicom.uid import generate_uid
from sqlalchemy import select

from burnnode.api import Kind
from burnnode.console.context import Console, Reading, Text, ThisConsole, address_of, page, record, redirect
from burnnode.console.guards import MAX_UPLOAD_MB
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.dicom.visit import Visit
from burnnode.network.listener import Origin
from burnnode.records.moves import CONSOLE_AE
from burnnode.store.tables import Study

router = APIRouter()

MAX_PHOTOS = 20

_receiving = threading.Lock()


@router.get("/upload")
def upload_form(request: Request, console: ThisConsole) -> Response:
    return _form(request, console)


@router.post("/upload")
def upload(
    request: Request,
    console: ThisConsole,
    session: Reading,
    photos: list[UploadFile],
    analyzer: Text = "",
    form_key: Text = "",
) -> Response:
    if len(photos) > MAX_PHOTOS:
        return _form(request, console, f"{len(photos)} photos are past the limit of {MAX_PHOTOS} at a time")
    if analyzer not in ("", *console.analyzers):
        return _form(request, console, "that analyzer is not available; choose another")
    if not console.has_room():
        return _form(request, console, "the node's disk is nearly full; free some space, then upload again")
    accepts: list[Kind] = console.pool.listings[analyzer].accepts if analyzer else ["photo"]
    kind = "photo" if "photo" in accepts else accepts[0]
    # The same photos from the same form are one study, however often its button is tapped.
    digests = [
        hashlib.file_digest(cast(BufferedReader, photo.file), "sha256").hexdigest() for photo in photos
    ]
    seeds = [request.state.csrf, form_key, analyzer, *digests]
    visit = replace(Visit.for_test(), study_uid=generate_uid(entropy_srcs=seeds))
    origin = Origin(
        CONSOLE_AE, console.config.node.ae_title, address_of(request), (analyzer,) if analyzer else (), True
    )
    uploaded = select(Study).filter_by(uid=visit.study_uid)
    with console.store.files.scratch() as folder:
        paths = [folder / str(number) for number in range(len(photos))]
        for number, (photo, path) in enumerate(zip(photos, paths, strict=True), start=1):
            photo.file.seek(0)
            with (received := folder / "received").open("wb") as file:
                shutil.copyfileobj(photo.file, file)
            try:
                console.decoder.wrap(received, path, visit, number, kind)
            except UnreadableImage as error:
                return _form(request, console, f"nothing was uploaded, because of {photo.filename}: {error}")
        with _receiving:
            if session.scalar(uploaded) is None:
                _receive(console, paths, origin)
                record(request, "uploaded", session.scalar(uploaded))
    return redirect(f"/studies/{session.scalars(uploaded).one().id}")


def _receive(console: Console, paths: Sequence[Path], origin: Origin) -> None:
    try:
        for path in paths:
            console.intake.receive(path, origin)
    finally:
        console.intake.close(origin)


def _form(request: Request, console: Console, problem: str | None = None) -> Response:
    return page(
        request,
        "upload",
        422 if problem else 200,
        listings=[console.pool.listings[name] for name in console.analyzers],
        max_photos=MAX_PHOTOS,
        max_megabytes=MAX_UPLOAD_MB,
        form_key=secrets.token_hex(8),
        problem=problem,
    )
