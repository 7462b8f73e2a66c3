"""A person's changes to an image: correct, withdraw, restore and settle. Each is safe to repeat."""

from collections.abc import Iterable, Sequence
from datetime import date

from sqlalchemy import select
from sqlalchemy.orm import Session

from burnnode.dicom.header import read_header
from burnnode.dicom.reissue import Placement
from burnnode.dicom.rejection import MEANINGS, Rejection, listed_uids
from burnnode.dicom.site import Site
from burnnode.records import BadValue, ChangeRefused
from burnnode.records.arrivals import Arrival, correct_from
from burnnode.records.audit import audit
from burnnode.records.current import refresh
from burnnode.records.moves import Move, move, reissued, stand_reissued, taken_on
from burnnode.records.versions import copy_of, is_reissued, replace_version, retract
from burnnode.store.database import Store
from burnnode.store.states import Conflict, Standing
from burnnode.store.tables import Image, RejectedUid, Version, of_cohort

MAX_REASON_LENGTH = 500


def correct(session: Session, image: Image, site: Site, day: date | None, actor: str) -> None:
    taken = taken_on(image, day)
    if (site, taken) != (image.site, image.taken):
        (image.part, image.side), image.taken = site, taken
        replace_version(session, image, copy_of(image.version))
        audit(session, "corrected", actor, image)


def withdraw(
    session: Session,
    images: Sequence[Image],
    reason: str,
    actor: str,
    rejection: Rejection = Rejection.QUALITY,
) -> int:
    """Gives how many were not withdrawn already. The study's report states the reason."""
    reason = plain_reason(reason)
    standing = [image for image in images if image.withdrawal is None]
    for image in standing:
        retract(session, image, rejection, reason)
        image.withdrawal = reason
        refresh(image)
        audit(session, "withdrawn", actor, image, reason)
    return len(standing)


def plain_reason(typed: str) -> str:
    reason = " ".join(typed.split())
    if not reason or len(reason) > MAX_REASON_LENGTH or not reason.isprintable():
        raise BadValue(f"give the reason, in plain text of up to {MAX_REASON_LENGTH} characters")
    return reason


def obey_rejection_notes(session: Session, arrival: Arrival, image_id: int | None) -> None:
    """For a new object, whether it is a note or was listed by one. Only a UID that stands counts."""
    if arrival.rejection:
        listed = {"note_id": image_id, "rejection": arrival.rejection}
        session.add_all(
            RejectedUid(sop_instance_uid=uid[:256], **listed) for uid in listed_uids(arrival.header)
        )
    matches = (
        select(Image, RejectedUid)
        .join(Image.versions)
        .join(RejectedUid, RejectedUid.sop_instance_uid == Version.sop_instance_uid)
        .where(Version.standing == Standing.STANDS, ~Image.is_aside, of_cohort(Version, arrival.cohort_id))
        .where(RejectedUid.note_id == image_id if arrival.rejection else Image.id == image_id)
    )
    for image, it in session.execute(matches).all():
        sender = it.note.version.calling_ae
        withdraw(
            session,
            [image],
            f"{sender} sent a rejection note: {MEANINGS[it.rejection]}.",
            sender,
            it.rejection,
        )


def restore(store: Store, image_ids: Sequence[int], actor: str) -> int:
    """Gives how many were withdrawn. What was rejected is made anew, as its UIDs must not be used again."""
    withdrawn = select(Image).where(Image.id.in_(image_ids), Image.withdrawal.is_not(None))
    with store.reading() as session:
        sources = _to_reissue(session.scalars(withdrawn))
    copies = reissued(store, sources)
    with store.recording([copy.digest for copy in copies.values()]) as session:
        images = session.scalars(withdrawn).all()
        if not _to_reissue(images).items() <= sources.items():
            raise ChangeRefused("the image has changed meanwhile; try again")
        for image in images:
            image.withdrawal = None
            if is_reissued(image.version):
                stand_reissued(session, image, image.study, copies[image.id])
            else:
                replace_version(session, image, copy_of(image.version))
            audit(session, "restored", actor, image)
    return len(images)


def _to_reissue(images: Iterable[Image]) -> dict[int, tuple[str, Placement]]:
    return {
        it.id: (
            it.version.digest,
            Placement(it.study.patient.demographics, it.study.uid, it.study.date, it.site, it.taken),
        )
        for it in images
        if is_reissued(it.version)
    }


def settle(store: Store, version_id: int, accept: bool, actor: str) -> None:
    """End a conflict. `accept` takes a copy that names another patient for the correction that it may be."""
    with store.reading() as session:
        version = session.get(Version, version_id)
        if version is None or version.conflict is None:
            return
        if accept and version.conflict is not Conflict.OTHER_PATIENT:
            raise ChangeRefused("this conflict offers no correction to accept")
        # A change of patient rejects a UID that the node gave, so the copy cannot stand under that.
        needs_new_uids = is_reissued(version)
        request = Move(version.image.study_id, version.patient.demographics, [version.image_id])
    if accept and needs_new_uids:
        move(store, request, actor)
    with store.writing() as session:
        version = session.get(Version, version_id)
        if version is None or version.conflict is None:
            return
        image, version.conflict = version.image, None
        audit(session, "conflict settled", actor, image)
        if accept and not needs_new_uids:
            old, new = (read_header(store.files.checked(it.digest)) for it in (image.version, version))
            correct_from(session, image, copy_of(version), old, new, actor)
