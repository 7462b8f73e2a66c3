"""The job that sends one destination all that waits for it. It never gives up on one that is only down."""

import logging
import time
from collections.abc import Sequence
from contextlib import closing

from sqlalchemy import bindparam, func, select, update
from sqlalchemy.orm import Session, joinedload

from burnnode.config import AnyDestination
from burnnode.jobs.backoff import after_pause
from burnnode.network.destinations import send_to
from burnnode.network.receipts import Receipt, Unreachable
from burnnode.outcome import Role
from burnnode.records.damage import REMEDY
from burnnode.store.database import Store
from burnnode.store.files import Files
from burnnode.store.states import DeliveryStatus
from burnnode.store.tables import AuditEvent, Delivery, ResultFile

log = logging.getLogger(__name__)

BATCH = 100
BATCH_SECONDS = 10  # then what is known is recorded, and what was withdrawn meanwhile is left out
WAITING = DeliveryStatus.WAITING
_NEXT_ATTEMPT = select(func.min(Delivery.not_before)).filter_by(status=WAITING, destination=bindparam("name"))


def next_attempt(session: Session, destination: str) -> float | None:
    return session.scalar(_NEXT_ATTEMPT, {"name": destination})


def deliver_waiting(store: Store, destination: AnyDestination, calling_ae: str) -> None:
    """Safe to repeat: the same bytes go again, under the same UIDs."""
    waiting = (Delivery.status == WAITING) & (Delivery.destination == destination.name)
    deliveries = select(Delivery).options(joinedload(Delivery.file), joinedload(Delivery.study))
    while True:
        with store.writing() as session:
            due = deliveries.where(waiting, Delivery.not_before <= time.time())
            batch = session.scalars(due.order_by(Delivery.not_before, Delivery.id).limit(BATCH)).all()
            doubtful = {delivery.id for delivery in batch if delivery.may_have_arrived}
            for delivery in batch:
                delivery.may_have_arrived, delivery.attempted_at = True, time.time()
        if not batch:
            return
        # One that went unanswered may be what brings the destination down, so it goes after the others.
        batch = sorted(batch, key=lambda delivery: delivery.id in doubtful)
        by_id, outage = _send(store.files, destination, calling_ae, batch)
        receipts = list(filter(None, by_id.values()))
        with store.writing() as session:
            # Read again, as any of them may have been cancelled or erased meanwhile.
            for delivery in session.scalars(deliveries.where(Delivery.id.in_(by_id))).all():
                answer = by_id[delivery.id]
                delivery.may_have_arrived = delivery.id in doubtful or bool(
                    answer and answer.may_have_arrived
                )
                if answer:
                    _record(session, delivery, answer)
            if outage:
                # The whole destination backs off, so a backlog costs one connection per pause.
                attempts = max(delivery.attempts for delivery in batch) + 1
                retry = {
                    "attempts": attempts,
                    "not_before": after_pause(attempts),
                    "reason": outage,
                    "attempted_at": time.time(),
                }
                session.execute(update(Delivery).where(waiting).values(retry))
                log.warning("%s: %s; trying again later", destination.name, outage)
        if delivered := sum(receipt.status == "delivered" for receipt in receipts):
            log.info("%s: delivered %d objects", destination.name, delivered)


def _send(
    files: Files, destination: AnyDestination, calling_ae: str, batch: Sequence[Delivery]
) -> tuple[dict[int, Receipt | None], str | None]:
    """Each delivery's receipt, if its turn came, and why the destination could not be reached, if so."""
    receipts = {delivery.id: _held_back(files, delivery.file) for delivery in batch}
    whole = [delivery for delivery in batch if receipts[delivery.id] is None]
    paths = [files.path(delivery.file.digest) for delivery in whole]
    until = time.monotonic() + BATCH_SECONDS
    try:
        with closing(send_to(destination, calling_ae, paths)) as answers:
            for delivery, receipt in zip(whole, answers, strict=True):
                receipts[delivery.id] = receipt
                if time.monotonic() > until:
                    break
    except Unreachable as error:
        return receipts, str(error)
    return receipts, None


def _held_back(files: Files, file: ResultFile) -> Receipt | None:
    if not (damage := files.damage_of(file.digest)):
        return None
    remedy = REMEDY if file.image_id and not file.revision_id else "`burnnode retry` makes it again"
    if file.role in (Role.ASSESSMENT, Role.SUMMARY_DOC, Role.SUMMARY_CAPTURE):
        remedy = "sign the assessment again, and run `burnnode retry`"
    return Receipt("busy", f"{file.name} is not sent, as {damage}; {remedy}", is_not_stored=True)


def _record(session: Session, delivery: Delivery, receipt: Receipt) -> None:
    if delivery.status is DeliveryStatus.CANCELLED and receipt.status != "delivered":
        return
    delivery.attempts += 1
    delivery.reason = receipt.reason
    if receipt.status == "busy":
        delivery.not_before = after_pause(delivery.attempts)
    else:
        delivery.status = DeliveryStatus(receipt.status)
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
