"""The order of waiting analyses: by urgency, and within that one of each sender's in turn."""

from enum import IntEnum

from sqlalchemy import ColumnElement, bindparam, func, select

from burnnode.store.states import AnalysisStatus
from burnnode.store.tables import Analysis, Image

CORRECTIONS, RETRIES = "corrections", "retries"  # each takes turns with the senders, as one more

_SPAN = 500_000_000  # turns within an urgency. All of them fit DBOS's priorities


class Urgency(IntEnum):
    """The value is its first turn."""

    PERSON_WAITING = 1
    LIVE = 1 + _SPAN
    PAST_STUDY = 1 + 2 * _SPAN
    COHORT = 1 + 3 * _SPAN


def urgency_for(image: Image, asked: Urgency) -> Urgency:
    """A cohort's work comes last, unless a person waits for it."""
    return Urgency.COHORT if image.study.patient.cohort_id and asked is not Urgency.PERSON_WAITING else asked


def waits_with(urgency: int | ColumnElement[int]) -> ColumnElement[bool]:
    return (
        (Analysis.status == AnalysisStatus.WAITING)
        & (Analysis.turn >= urgency)
        & (Analysis.turn < urgency + _SPAN)
    )


def next_turn(urgency: Urgency | None = None, sender: str | None = None) -> ColumnElement[int]:
    """After the sender's last waiting job. A sender with none joins at the front, however long the line is.

    What is left out must be bound when the statement runs, as `urgency` and `turn_of`.
    """
    first = bindparam("urgency", type_=Analysis.turn.type) if urgency is None else int(urgency)
    waiting = waits_with(first)
    own = (
        select(func.max(Analysis.turn) + 1)
        .where(waiting)
        .filter_by(sender=bindparam("turn_of") if sender is None else sender)
    )
    front = select(func.min(Analysis.turn)).where(waiting)
    return func.coalesce(
        own.correlate(None).scalar_subquery(), front.correlate(None).scalar_subquery(), first
    )
