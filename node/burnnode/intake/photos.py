"""Photos that a person adds to a patient: their studies and series, and what a second attempt does."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from pathlib import Path

from pydicom.uid import generate_uid
from sqlalchemy import select
from sqlalchemy.orm import Session

from burnnode.dicom.attributes import text
from burnnode.dicom.days import parse_day
from burnnode.dicom.header import read_header
from burnnode.dicom.patient import Demographics
from burnnode.dicom.site import Site
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.dicom.visit import Order, Visit
from burnnode.intake.receiver import Intake
from burnnode.network.listener import Origin
from burnnode.records import BadValue, ChangeRefused
from burnnode.records.patients import may_be_one
from burnnode.runner.decoder import Decoder
from burnnode.store.database import Store
from burnnode.store.files import digest_of
from burnnode.store.tables import Study, Version

_adding = threading.Lock()


@dataclass(frozen=True)
class Photo:
    path: Path
    site: Site
    day: date


@dataclass(frozen=True)
class Addition:
    """`key` is the same in each attempt to send one form.

    With `corrects_patient`, the birth date and sex that were confirmed replace those on record.
    """

    key: str
    patient: Demographics
    order: Order
    photos: Sequence[Photo]
    corrects_patient: bool


def add_photos(
    addition: Addition, store: Store, decoder: Decoder, intake: Intake, origin: Origin
) -> tuple[list[int], bool]:
    """All of them or none. Gives each photo's study, and whether any was new. Raises `ChangeRefused`."""
    uids: list[str] = [
        generate_uid(entropy_srcs=[addition.key, digest_of(it.path)]) for it in addition.photos
    ]
    for number, uid in enumerate(uids, start=1):
        if (first := uids.index(uid) + 1) != number:
            raise BadValue(f"photos {first} and {number} are the same file; remove one")
    with _adding:
        with store.reading() as session:
            studies = _added_before(session, addition, uids)
            wrapped = _wrapped(session, store, decoder, addition, uids, set(uids) - set(studies))
        if wrapped:
            arrived = intake.receive_own(list(wrapped.values()), origin, addition.corrects_patient)
            studies |= zip(wrapped, arrived, strict=True)
    return [studies[uid] for uid in uids], bool(wrapped)


def _added_before(session: Session, addition: Addition, uids: Sequence[str]) -> dict[str, int]:
    """The studies of the photos that an earlier attempt brought, though its answer may have been lost."""
    studies = {}
    for number, (photo, uid) in enumerate(zip(addition.photos, uids, strict=True), start=1):
        if version := session.scalar(select(Version).filter_by(sop_instance_uid=uid)):
            image = version.image
            is_same = (image.site, image.taken[:8]) == (photo.site, f"{photo.day:%Y%m%d}")
            if not (is_same and may_be_one(image.study.patient.demographics, addition.patient)):
                raise ChangeRefused(
                    f"photo {number} has been sent already, with another patient, site or date. Nothing "
                    f"more was sent. Correct it in its study, under patient {image.study.patient.identifier}"
                )
            studies[uid] = image.study_id
    return studies


def _wrapped(
    session: Session, store: Store, decoder: Decoder, addition: Addition, uids: Sequence[str], new: set[str]
) -> dict[str, Path]:
    """Each day is a study, and in it each site is a series, since DICOM states the body part for a series."""
    photos = {uid: photo for uid, photo in zip(uids, addition.photos, strict=True) if uid in new}
    wrapped, times = {}, {}
    try:
        for uid, photo in photos.items():
            times[uid] = decoder.photo_info(photo.path).taken
        for day in sorted({photo.day for photo in photos.values()}):
            that_day = {uid: photo for uid, photo in photos.items() if photo.day == day}
            visit, held = _visit(session, store, addition, day, [times[uid] for uid in that_day])
            sites = list(dict.fromkeys(photo.site for photo in that_day.values()))
            for number, (uid, photo) in enumerate(that_day.items(), start=held + 1):
                series = held + 1 + sites.index(photo.site)
                series_uid = generate_uid(entropy_srcs=[addition.key, visit.study_uid, str(series)])
                own = replace(
                    visit, site=photo.site, series_uid=series_uid, series_number=series, instance_uid=uid
                )
                wrapped[uid] = photo.path.with_suffix(".dcm")
                decoder.wrap(photo.path, wrapped[uid], own, number, "photo")
    except UnreadableImage as error:
        raise BadValue(f"nothing was sent, because of photo {uids.index(uid) + 1}: {error}") from None
    return wrapped


def _visit(
    session: Session, store: Store, addition: Addition, day: date, times: Sequence[datetime | None]
) -> tuple[Visit, int]:
    """The day's study, and how many images that has had already."""
    order = addition.order
    study_uid: str = generate_uid(entropy_srcs=[addition.key, *addition.patient.key, day.isoformat()])
    if order.study_uid and day == _day_of_order(session, addition):
        study_uid = order.study_uid
    began = min((it for it in times if it and it.date() == day), key=datetime.time, default=None)
    held = session.scalars(
        select(Version).join(Version.study).filter_by(uid=study_uid).where(Study.is_live)
    ).all()
    if held and not store.files.damage_of(held[0].digest):  # a study has one time, in all its objects
        time = text(read_header(store.files.path(held[0].digest)), "StudyTime")[:6]
        began = datetime.strptime(time, "%H%M%S") if len(time) == 6 and time < "240000" else None
    visit = Visit(
        addition.patient,
        description=order.description,
        accession_number=order.accession_number,
        study_uid=study_uid,
        day=day,
        began=began,
    )
    return visit, len(held)


def _day_of_order(session: Session, addition: Addition) -> date:
    """An order is one study: that of the day on which it began, or else of the photos nearest to its own."""
    earlier = session.scalar(select(Study.date).filter_by(uid=addition.order.study_uid).where(Study.is_live))
    if began := parse_day(earlier or ""):
        return began.date()
    due = (parse_day(addition.order.day) or datetime.now()).date()
    return min((photo.day for photo in addition.photos), key=lambda day: abs(day - due))
