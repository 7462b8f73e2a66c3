"""Putting failed and undelivered work back in line."""

from collections.abc import Sequence
from itertools import count

from sqlalchemy import Select, select, update
from sqlalchemy.orm import Session

from burnnode.config import AnyDestination
from burnnode.dicom.rejection import Rejection
from burnnode.outcome import Role
from burnnode.records.deliveries import queue_missing
from burnnode.records.progress import HAS_UNWRITTEN_REPORT, is_analyzing
from burnnode.records.publication import planned_reports
from burnnode.records.turns import RETRIES, Urgency, next_turn, urgency_for
from burnnode.records.versions import cancel_deliveries, copy_of, replace_version
from burnnode.store.database import Store, among
from burnnode.store.states import AnalysisStatus, DeliveryStatus, Standing, Trouble
from burnnode.store.tables import Analysis, Delivery, Image, ResultFile, Revision, Study, Version, new_key

UNDELIVERED = Delivery.status.in_([DeliveryStatus.WAITING, DeliveryStatus.REFUSED])
BATCH = 20  # studies per transaction, so that receiving never waits long


def requeue(store: Store, study_id: int | None = None) -> tuple[int, int]:
    """Queue failed analyses and reports, and undelivered results, again. Gives the two counts."""
    studies = select(Study.id).filter_by(**_only(study_id))
    undelivered = Delivery.study_id.in_(studies), UNDELIVERED
    unreported = (
        select(Revision.id)
        .join(Revision.version)
        .filter_by(standing=Standing.STANDS)
        .where(Version.study_id.in_(studies.where(HAS_UNWRITTEN_REPORT)))
    )
    held_up = select(ResultFile).where(
        ResultFile.id.in_(select(Delivery.file_id).where(*undelivered, Delivery.attempts > 0))
        | ((ResultFile.role == Role.OUTLINE) & ResultFile.revision_id.in_(unreported))
    )
    with store.reading() as session:  # after an outage these are thousands, too many to hash under the lock
        damaged = [it.id for it in session.scalars(held_up) if store.files.damage_of(it.digest)]
    with store.writing() as session:
        remade = _remake(session, session.scalars(held_up.where(among(ResultFile.id, damaged))).all())
        execute = session.connection().execute
        reports = update(Study).filter_by(**_only(study_id)).where(HAS_UNWRITTEN_REPORT)
        deliveries = update(Delivery).where(*undelivered)
        return (
            remade
            + _requeue_failed(session, studies)
            + execute(reports.values(unpublished_change=new_key())).rowcount,
            execute(deliveries.values(status=DeliveryStatus.WAITING, not_before=0)).rowcount,
        )


def _requeue_failed(session: Session, studies: Select[int]) -> int:
    """Each gets a new turn. With their old ones, they could all stand before the next new image."""
    images = select(Image.id).where(Image.study_id.in_(studies), Image.trouble == Trouble.FAILED)
    failed = select(Analysis).where(Analysis.image_id.in_(images), Analysis.status == AnalysisStatus.FAILED)
    analyses = session.scalars(failed.order_by(Analysis.id)).all()
    turns = {it: count(session.execute(select(next_turn(it, RETRIES))).scalar_one()) for it in Urgency}
    for analysis in analyses:
        turn = next(turns[urgency_for(analysis.image, Urgency.LIVE)])
        analysis.status, analysis.sender, analysis.turn = AnalysisStatus.WAITING, RETRIES, turn
    return len(analyses)


def _remake(session: Session, damaged: Sequence[ResultFile]) -> int:
    """Have those results made anew. Gives for how many images and reports."""
    images = {file.image for file in damaged if file.revision and file.image}
    for image in images:
        replace_version(session, image, copy_of(image.version))
    documents = [file for file in damaged if not file.image]
    for file in documents:
        if file.report:
            file.report.contents_key, file.report.is_verified = "", False
        elif file.role is Role.REJECTION_NOTE:
            session.execute(update(Delivery).filter_by(study_id=file.study_id).values(is_revoked=False))
        else:  # only a person can sign an assessment again, and its page asks for that
            file.rejection = Rejection.QUALITY
        file.study.unpublished_change = new_key()
    cancel_deliveries(session, documents)
    session.flush()
    return len(images) + len(documents)


def stranded(session: Session, destinations: Sequence[str]) -> str | None:
    """What to do about results that wait for a destination which has left the config, if any do."""
    gone = select(Delivery.destination).filter_by(status=DeliveryStatus.WAITING)
    if name := session.scalar(gone.where(Delivery.destination.not_in(destinations)).limit(1)):
        return f"results wait for {name}, which is not in the config; see `burnnode retry --to NAME`"
    return None


def send_missing(store: Store, to: AnyDestination, destinations: Sequence[str], study_id: int | None) -> None:
    """Queue all that stands and that `to` has not had. It takes the place of destinations that are gone."""
    with store.reading() as session:
        ids = session.scalars(select(Study.id).filter_by(**_only(study_id)).where(Study.is_live)).all()
    for start in range(0, len(ids), BATCH):
        with store.writing() as session:
            batch = ids[start : start + BATCH]
            gone = update(Delivery).where(
                Delivery.study_id.in_(batch), Delivery.destination.not_in(destinations), UNDELIVERED
            )
            is_note = Delivery.file.has(ResultFile.role == Role.REJECTION_NOTE)
            session.connection().execute(gone.where(is_note).values(destination=to.name))
            session.connection().execute(gone.values(status=DeliveryStatus.CANCELLED, reason=None))
            # A study that has changed, or whose report is out of date, goes everywhere when it is published.
            for study in session.scalars(
                select(Study).where(Study.id.in_(batch)).filter_by(unpublished_change=None)
            ):
                if planned_reports(study, store.files):
                    study.unpublished_change = new_key()
                elif not is_analyzing(study.images):
                    queue_missing(session, study, [to])


def _only(study_id: int | None) -> dict[str, int]:
    return {} if study_id is None else {"id": study_id}
