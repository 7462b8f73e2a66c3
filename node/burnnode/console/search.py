"""Searching the list of studies for what it shows."""

import re
from calendar import month_name
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta

from sqlalchemy import ColumnElement, Select, and_, func, or_, select, true

from burnnode.dicom.spelling import folded, typed_words
from burnnode.records.progress import is_problem
from burnnode.store.states import AnalysisStatus, DeliveryStatus, ReviewState
from burnnode.store.tables import Analysis, Delivery, Image, Patient, Study

MAX_TERMS = 8
FIRST_YEAR = 2020  # no study was received earlier

Condition = ColumnElement[bool]

_MONTHS = {it.lower(): number for number, name in enumerate(month_name) if name for it in (name, name[:3])}
_DAY = re.compile(
    rf"(?:(?P<day>\d\d?) )?(?P<month>{'|'.join(_MONTHS)})(?: (?P<year>\d{{4}}))?"
    r"(?: (?P<hour>\d\d):(?P<minute>\d\d))?"
)
_COUNT = re.compile(r"(\d{1,6}) images?")
_SIGNED = re.compile(r"\d+ of \d+ (?=signed)")
_ANALYZED = select(Image.study_id).join(Image.analyses)


def _has_delivery(status: DeliveryStatus) -> Condition:
    return Study.id.in_(select(Delivery.study_id).filter_by(status=status))


def _among(studies: Select[int]) -> Condition:
    return Study.id.in_(studies)


# The list's own words. A state is found in every study that has a part in that state.
_LABELS: dict[str, Condition] = {
    "test upload": Study.trial.is_(True),
    "unnamed patient": (Patient.name == "") & (Patient.identifier == ""),
    "no date": Study.date == "",
    **dict.fromkeys(
        ["signed off", "signed"], _among(select(Image.study_id).filter_by(review=ReviewState.SIGNED))
    ),
    **dict.fromkeys(["problem", "failed"], is_problem()),
    **dict.fromkeys(["receiving", "publishing"], Study.unpublished_change.is_not(None)),
    "analyzing": _among(_ANALYZED.where(Analysis.status == AnalysisStatus.WAITING)),
    "analyzed": Study.images.any(Image.analyses.any()) & ~_has_delivery(DeliveryStatus.DELIVERED),
    "delivering": _has_delivery(DeliveryStatus.WAITING),
    "delivered": _has_delivery(DeliveryStatus.DELIVERED),
    "kept": _among(select(Image.study_id).where(~Image.is_aside, ~Image.analyses.any())),
    "withdrawn": _among(select(Image.study_id).where(Image.withdrawal.is_not(None))),
    "moved": ~Study.images.any(),
}
_TERM = re.compile(rf"(?:{_DAY.pattern}|{_COUNT.pattern}|{'|'.join(_LABELS)}|\S+)(?!\S)")


def matching(search: str, analyzers: set[str]) -> Condition:
    """For a query of studies joined to their patients. Each term must fit; a UID is matched whole."""
    if re.fullmatch(r"(\d+\.){4,}\d+", search.strip()):
        return Study.uid == search.strip()
    words = " ".join(it for it in typed_words(_SIGNED.sub("", folded(search))) if it != "·")
    terms = [it[0] for it in _TERM.finditer(words)][:MAX_TERMS]
    return and_(true(), *(or_(*_readings(term, analyzers)) for term in terms))


def _readings(term: str, analyzers: set[str]) -> Iterator[Condition]:
    """May is a name as well as a month."""
    line = Patient.search_text + " " + Study.search_text + " " + Study.date
    yield and_(*(line.contains(word, autoescape=True) for word in term.split()))
    if re.fullmatch(r"\d{4}(-\d\d){1,2}", term):
        yield Study.date.startswith(term.replace("-", ""))
    if day := _DAY.fullmatch(term):
        yield from _on(day)
    if count := _COUNT.fullmatch(term):
        shown = select(func.count()).where(Image.study_id == Study.id, ~Image.is_aside)
        yield shown.scalar_subquery() == int(count[1])
    if term in _LABELS:
        yield _LABELS[term]
    if term in analyzers:
        yield Study.images.any(Image.analyses.any(Analysis.analyzer == term))


def _on(typed: re.Match[str]) -> Iterator[Condition]:
    """Dated or received then."""
    month, day = _MONTHS[typed["month"]], typed["day"]
    if not typed["hour"]:
        yield Study.date.like(f"{typed['year'] or '____'}{month:02}{day.zfill(2) if day else '__'}")
    for year in [int(typed["year"])] if typed["year"] else range(FIRST_YEAR, date.today().year + 1):
        with suppress(ValueError, OverflowError):  # there is no such day
            start = datetime(year, month, int(day or 1), int(typed["hour"] or 0), int(typed["minute"] or 0))
            end = start + (timedelta(minutes=1) if typed["hour"] else timedelta(days=1))
            if not day:
                end = (start + timedelta(days=31)).replace(day=1)
            yield (Study.created_at >= start.timestamp()) & (Study.created_at < end.timestamp())
