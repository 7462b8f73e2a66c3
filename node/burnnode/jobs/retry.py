"""Putting failed and undelivered work back in line."""

from collections.abc import Sequence

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from burnnode.config import AnyDestination
from burnnode.jobs.deliver import queue_photos
from burnnode.jobs.progress import IN_UNWRITTEN_REPORT
from burnnode.store.tables import (
    DELIVERED,
    FAILED,
    FORWARDED_PHOTO,
    WAITING,
    Analysis,
    Delivery,
    ReceivedImage,
    Report,
    ResultFile,
    Study,
)


def requeue(session: Session, study_id: int | None = None) -> tuple[int, int]:
    """Queue failed analyses and reports, and undelivered results, again. Gives the two counts."""
    analyses, deliveries = update(Analysis), update(Delivery)
    if study_id is not None:
        analyses = analyses.where(
            Analysis.image_id.in_(select(ReceivedImage.id).filter_by(study_id=study_id))
        )
        deliveries = deliveries.filter_by(study_id=study_id)
    failed, unreported, undelivered = (
        session.connection().execute(statement).rowcount
        for statement in (
            analyses.filter_by(status=FAILED).values(status=WAITING, outcome=None, report_id=None),
            analyses.where(IN_UNWRITTEN_REPORT).values(report_id=None),
            deliveries.where(Delivery.status != DELIVERED).values(status=WAITING, not_before=0),
        )
    )
    return failed + unreported, undelivered


def stranded(session: Session, destinations: Sequence[str]) -> str | None:
    """What to do about results that wait for a destination which has left the config, if any do."""
    gone = (
        select(Delivery.destination)
        .filter_by(status=WAITING)
        .where(Delivery.destination.not_in(destinations))
    )
    if name := session.scalar(gone.limit(1)):
        return f"results wait for {name}, which is not in the config; see `burnnode retry --to NAME`"
    return None


def send_missing(
    session: Session, to: AnyDestination, destinations: Sequence[str], study_id: int | None
) -> None:
    """Queue every published result that `to` has not had, and give up on destinations that are gone."""
    of_reports = select(Report.study_id, ResultFile.id).join(ResultFile)
    of_analyses = select(Report.study_id, ResultFile.id).join_from(Report, Analysis).join(Analysis.files)
    published = of_reports.union(
        of_analyses.where(ResultFile.name.endswith(".dcm")),
        select(Delivery.study_id, Delivery.file_id)
        .join(ResultFile)
        .where(ResultFile.name != FORWARDED_PHOTO),
    ).subquery()
    study, file = published.c
    studies = select(Study.id).filter_by(trial=False, **({} if study_id is None else {"id": study_id}))
    missing = select(study, file).where(
        study.in_(studies), file.not_in(select(Delivery.file_id).filter_by(destination=to.name))
    )
    session.add_all(
        Delivery(study_id=row[0], file_id=row[1], destination=to.name)
        for row in session.execute(missing).all()
    )
    queue_photos(session, to, study_id)
    gone = Delivery.destination.not_in(destinations) & (Delivery.status != DELIVERED)
    session.execute(delete(Delivery).where(gone, Delivery.study_id.in_(studies)))
