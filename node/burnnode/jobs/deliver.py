"""The job that sends one destination all that waits for it. It never gives up on one that is only down."""

import logging
import time
from collections.abc import Sequence

from pydicom import uid
from sqlalchemy import bindparam, func, select, true, update
from sqlalchemy.orm import Session, joinedload

from burnnode.config import AnyDestination
from burnnode.jobs.backoff import after_pause
from burnnode.network.destinations import send_to
from burnnode.network.sender import Receipt, Unreachable
from burnnode.store.database import Store
from burnnode.store.tables import (
    FORWARDED_PHOTO,
    WAITING,
    Analysis,
    AuditEvent,
    Delivery,
    ReceivedImage,
    ResultFile,
    Study,
)

log = logging.getLogger(__name__)

BATCH = 100
VIDEO_CLASSES = (uid.VideoEndoscopicImageStorage, uid.VideoPhotographicImageStorage)
_NEXT_ATTEMPT = select(func.min(Delivery.not_before)).filter_by(status=WAITING, destination=bindparam("name"))


def queue_deliveries(
    session: Session, study: Study, files: Sequence[ResultFile], destinations: Sequence[str]
) -> None:
    if not study.trial:
        session.add_all(
            Delivery(study_id=study.id, file=file, destination=name)
            for name in destinations
            for file in files
        )


def queue_photos(session: Session, destination: AnyDestination, study_id: int | None) -> None:
    """A viewer has nothing to draw on if the photo went straight to the node. None is sent to its sender."""
    if not destination.with_photos:
        return
    sent = (
        select(Delivery.id)
        .join(ResultFile)
        .where(Delivery.destination == destination.name, ResultFile.digest == ReceivedImage.digest)
    )
    lacking = (
        select(ReceivedImage.study_id, ReceivedImage.digest, func.min(Analysis.id))
        .join(Analysis)
        .join(Study)
        .where(~Study.trial, true() if study_id is None else Study.id == study_id)
        # Sending may decode it in this process, so it must have been decoded before, and be no video.
        .where(Analysis.status.in_(["ok", "no-finding"]), ReceivedImage.sop_class_uid.not_in(VIDEO_CLASSES))
        .where(~sent.exists())
        .where(ReceivedImage.calling_ae != getattr(destination, "ae_title", ""))
        .group_by(ReceivedImage.id)
    )
    for study, digest, analysis in session.execute(lacking).all():
        photo = ResultFile(analysis_id=analysis, name=FORWARDED_PHOTO, digest=digest)
        session.add(Delivery(study_id=study, file=photo, destination=destination.name))


def next_attempt(session: Session, destination: str) -> float | None:
    return session.scalar(_NEXT_ATTEMPT, {"name": destination})


def deliver_waiting(store: Store, destination: AnyDestination, calling_ae: str) -> None:
    """Safe to repeat: the same bytes go again, under the same UIDs."""
    waiting = (Delivery.status == WAITING) & (Delivery.destination == destination.name)
    while True:
        with store.reading() as session:
            batch = session.scalars(
                select(Delivery)
                .where(waiting, Delivery.not_before <= time.time())
                .options(joinedload(Delivery.file), joinedload(Delivery.study))
                .order_by(Delivery.not_before, Delivery.id)
                .limit(BATCH)
            ).all()
        if not batch:
            return
        paths = [store.files.path(delivery.file.digest) for delivery in batch]
        receipts: list[Receipt] = []
        outage = None
        try:
            for receipt in send_to(destination, calling_ae, paths):
                receipts.append(receipt)
        except Unreachable as error:
            outage = str(error)
        with store.writing() as session:
            for delivery, receipt in zip(batch, receipts, strict=False):
                _record(session, delivery, receipt)
            if outage:
                # The whole destination backs off, so a backlog costs one connection per pause.
                attempts = max(delivery.attempts for delivery in batch) + 1
                retry = {"attempts": attempts, "not_before": after_pause(attempts), "reason": outage}
                session.execute(update(Delivery).where(waiting).values(retry))
                log.warning("%s: %s; trying again later", destination.name, outage)
        if delivered := sum(receipt.status == "delivered" for receipt in receipts):
            log.info("%s: delivered %d objects", destination.name, delivered)


def _record(session: Session, delivery: Delivery, receipt: Receipt) -> None:
    session.add(delivery)
    delivery.attempts += 1
    delivery.reason = receipt.reason
    if receipt.status == "busy":
        delivery.not_before = after_pause(delivery.attempts)
    else:
        delivery.status = receipt.status
        detail = f"{delivery.file.name} {delivery.file.digest}"
        session.add(
            AuditEvent(
                action=receipt.status, actor=delivery.destination, study_uid=delivery.study.uid, detail=detail
            )
        )
    if receipt.reason:
        log.warning(
            "%s: %s of study %d: %s",
            delivery.destination,
            delivery.file.name,
            delivery.study_id,
            receipt.reason,
        )
