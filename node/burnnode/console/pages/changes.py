"""Putting a photo right: its site, date and patient, its withdrawal, and its conflicts."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Request, Response

from burnnode.console.context import Console, Id, Reading, Text, ThisConsole, actor_of, found, page, redirect
from burnnode.console.pages.choose_patient import StatedPatient, Ticked, checked
from burnnode.dicom.site import Site
from burnnode.dicom.visit import Order
from burnnode.records import changes, validating
from burnnode.records.moves import Move, move
from burnnode.store.tables import Image, Version

router = APIRouter()

Day = Annotated[date | None, Form()]


def _site(part: Text = "", side: Text = "") -> Site:
    with validating():
        return Site.typed(part, side)


TypedSite = Annotated[Site, Depends(_site)]


@router.post("/studies/{study_id}/assign")
def assign(
    request: Request,
    console: ThisConsole,
    study_id: Id,
    patient: StatedPatient,
    site: TypedSite,
    taken: Day = None,
    check: Ticked = False,
) -> Response:
    order = Move(study_id, patient, (), site if any(site) else None, taken)
    if check:
        return _confirmation(request, console, order)
    arrived = move(console.store, order, actor_of(request))
    console.wake()
    return redirect(f"/studies/{arrived}")


@router.post("/studies/{study_id}/images/{image_id}/move")
def move_photo(
    request: Request,
    console: ThisConsole,
    study_id: Id,
    image_id: Id,
    patient: StatedPatient,
    check: Ticked = False,
) -> Response:
    order = Move(study_id, patient, [image_id])
    if check:
        return _confirmation(request, console, order)
    arrived = move(console.store, order, actor_of(request))
    console.wake()
    return redirect(f"/studies/{arrived}?image={image_id}")


def _confirmation(request: Request, console: Console, order: Move) -> Response:
    """Its forms post to the same address again, with what was typed."""
    carried = {
        "csrf": request.state.csrf,
        "check": "true",
        "taken": order.day,
        **(order.site or Site())._asdict(),
    }
    with console.store.reading() as session:
        shown = checked(request, console, session, order.patient)
    return page(request, "confirm_move", study_id=order.study_id, order=Order(), carried=carried, **shown)


@router.post("/images/{image_id}/site")
def correct(
    request: Request, console: ThisConsole, image_id: Id, site: TypedSite, taken: Day = None
) -> Response:
    with console.store.writing() as session:
        changes.correct(session, image := found(session, Image, image_id), site, taken, actor_of(request))
    return _back_to(image, console)


@router.post("/images/{image_id}/withdraw")
def withdraw(request: Request, console: ThisConsole, image_id: Id, reason: Text = "") -> Response:
    with console.store.writing() as session:
        changes.withdraw(session, [image := found(session, Image, image_id)], reason, actor_of(request))
    return _back_to(image, console)


@router.post("/images/{image_id}/restore")
def restore(request: Request, console: ThisConsole, session: Reading, image_id: Id) -> Response:
    changes.restore(console.store, [image_id], actor_of(request))
    return _back_to(found(session, Image, image_id), console)


@router.post("/versions/{version_id}/settle")
def settle(
    request: Request,
    console: ThisConsole,
    session: Reading,
    version_id: Id,
    accept: Annotated[bool, Form()] = False,
) -> Response:
    changes.settle(console.store, version_id, accept, actor_of(request))
    return _back_to(found(session, Version, version_id).image, console)


def _back_to(image: Image, console: ThisConsole) -> Response:
    console.wake()
    return redirect(f"/studies/{image.study_id}?image={image.id}")
