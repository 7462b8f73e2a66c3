"""Marking a photo as identifiable, or clearing it."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from burnnode.console.context import Id, ThisConsole, actor_of, found
from burnnode.records.identifiable import mark
from burnnode.store.tables import Image

router = APIRouter()


@router.post("/images/{image_id}/identifiable")
def mark_photo(
    request: Request, console: ThisConsole, image_id: Id, identifiable: Annotated[bool, Form()]
) -> Response:
    with console.store.writing() as session:
        mark(session, found(session, Image, image_id), console.store.files, identifiable, actor_of(request))
    return Response(status_code=204)
