"""What a chart or a review starts from: the birth date, and the last known height and weight."""

from collections.abc import Iterator, Sequence
from datetime import date

from pydicom import Dataset
from sqlalchemy.orm import Session

from burnnode.burn.assessment import MAX_AGE_YEARS, Measured, age_on
from burnnode.burn.body_surface import MAX_HEIGHT_CM, MAX_WEIGHT_KG, MIN_HEIGHT_CM, MIN_WEIGHT_KG, Body
from burnnode.dicom.days import has_begun, parse_day
from burnnode.dicom.patient import Demographics
from burnnode.dicom.source import Source
from burnnode.records.assessments import current_assessment
from burnnode.records.current import signed_reviews
from burnnode.results.measuring import body_of
from burnnode.store.assessment_tables import SignedAssessment
from burnnode.store.files import Files
from burnnode.store.tables import Image, Patient, Study


def born_on(patient: Patient) -> date | None:
    """None also for a stand-in such as 1 January 1900, which an unidentified patient is often given."""
    born = parse_day(patient.birth_date)
    is_real = born and has_begun(born.date()) and age_on(date.today(), born.date()) <= MAX_AGE_YEARS
    return born.date() if born and is_real else None


def other_birth_dates(files: Files, studies: Sequence[Study]) -> dict[Study, str]:
    """Where a study's header contradicts the patient's record."""
    stated = {it: Demographics.of(_last_header(it, files)).birth_date for it in studies}
    return {it: day for it, day in stated.items() if day not in ("", it.patient.birth_date)}


def last_known(
    files: Files, studies: Sequence[Study], signed: Sequence[SignedAssessment]
) -> tuple[Measured | None, Measured | None]:
    """Height and weight. Of two on one day, the one recorded later counts. `signed` is the newest first."""
    heights: list[tuple[Measured, float]] = []
    weights: list[tuple[Measured, float]] = []
    for body, image, recorded_at in (it for study in studies for it in _stated_in(study, files, signed)):
        day = _day_of(image)
        if body.height_cm and MIN_HEIGHT_CM <= body.height_cm <= MAX_HEIGHT_CM:
            heights.append((Measured(value=round(body.height_cm, 1), on=day), recorded_at))
        if body.weight_kg and MIN_WEIGHT_KG <= body.weight_kg <= MAX_WEIGHT_KG:
            weights.append((Measured(value=body.weight_kg, on=day), recorded_at))
    if assessment := next((it for it in signed if it.withdrawal is None), None):
        for known, measured in ((heights, assessment.stated.height), (weights, assessment.stated.weight)):
            known += [(measured, assessment.created_at)] if measured else []
    return _latest(heights), _latest(weights)


def charted_for(session: Session, image: Image, recorded: Body) -> dict[str, Measured]:
    """By `Body`'s names, what the standing chart adds to a photo's header, or corrects for the same day."""
    if (assessment := current_assessment(session, image.study.patient)) is None:
        return {}
    charted = {"height_cm": assessment.stated.height, "weight_kg": assessment.stated.weight}
    return {
        name: it
        for name, it in charted.items()
        if it and (not getattr(recorded, name) or it.on == _day_of(image))
    }


def _standing(study: Study) -> list[Image]:
    return [it for it in study.images if it.withdrawal is None and not it.is_aside]


def _last_header(study: Study, files: Files) -> Dataset:
    """In DICOM, birth date, size and weight hold for a whole study."""
    images = _standing(study)
    return Source.read(files.path(images[-1].version.digest)).header if images else Dataset()


def _stated_in(
    study: Study, files: Files, signed: Sequence[SignedAssessment]
) -> Iterator[tuple[Body, Image, float]]:
    if images := _standing(study):
        yield body_of(_last_header(study, files)), images[-1], images[-1].created_at
    for image in images:
        for review in signed_reviews(image):
            edits = review.edits or {}
            charts = [it.stated for it in signed if it.created_at < review.created_at]
            height = _unless_charted(edits.get("height_cm"), [it.height for it in charts])
            weight = _unless_charted(edits.get("weight_kg"), [it.weight for it in charts])
            yield Body(height, weight), image, review.created_at


def _unless_charted(value: float | None, charted: Sequence[Measured | None]) -> float | None:
    """What a review took over from a chart was not measured on its photo's day."""
    return None if any(it and it.value == value for it in charted) else value


def _day_of(image: Image) -> date:
    taken = parse_day(image.taken)
    return taken.date() if taken else date.fromtimestamp(image.created_at)


def _latest(known: list[tuple[Measured, float]]) -> Measured | None:
    return max(known, key=lambda it: (it[0].on, it[1]))[0] if known else None
