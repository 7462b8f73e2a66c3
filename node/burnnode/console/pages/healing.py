"""One patient's burn area over time, for each body site. Only areas in cm2 are ever compared."""

from dataclasses import dataclass
from datetime import datetime

from fastapi import APIRouter, Request, Response
from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from burnnode.api import BURN
from burnnode.console.context import Id, Reading, ThisConsole, found, page, record_view
from burnnode.console.curve import Curve
from burnnode.console.formats import part_and_side
from burnnode.dicom.codes import area_name
from burnnode.measure import SQUARE_CM
from burnnode.review.days import parse_day
from burnnode.review.patients import identifies, people
from burnnode.review.results import FrameResult, newest_analyses, reviews_of
from burnnode.store.tables import ReceivedImage, Study

router = APIRouter()


@dataclass(frozen=True)
class Photo:
    image: ReceivedImage
    result: FrameResult
    day: datetime | None
    area_cm2: float | None

    @property
    def left_out(self) -> str | None:
        """Why it is on no curve."""
        outcome = self.result.outcome
        if outcome is None or not self.result.can_be_reviewed:
            return "No result"
        if self.area_cm2 is None:
            return "No scale" if BURN in outcome.outlined else "No burn outlined"
        if not _site(self.image):
            return "No body site"
        return None if self.day else "No date"


@router.get("/studies/{study_id}/healing")
def healing(request: Request, console: ThisConsole, session: Reading, study_id: Id) -> Response:
    study = found(session, Study, study_id)
    record_view(request, session, study)
    own, others = _studies_of_patient(session, study)
    images = session.scalars(
        select(ReceivedImage)
        .where(ReceivedImage.study_id.in_(own), ReceivedImage.kind == "photo", ReceivedImage.analyses.any())
        .order_by(ReceivedImage.taken, ReceivedImage.id)
        .options(selectinload(ReceivedImage.analyses))
    )
    sites: dict[str, list[Photo]] = {}
    for image in images:
        result = _best_result(session, image, console.config.node.burn_analyzers)
        photo = Photo(image, result, parse_day(image.taken), _area_cm2(result))
        sites.setdefault(_site(image), []).append(photo)
    curves = {site: _curve(photos) for site, photos in sites.items()}
    return page(request, "healing", study=study, sites=sites, curves=curves, others=others)


def _studies_of_patient(session: Session, study: Study) -> tuple[list[int], int]:
    """Their row ids, and how many more have the same patient id. A name alone joins nothing."""
    if not study.patient_id:
        return [study.id], 0
    owners = people(session.scalars(select(Study).filter_by(patient_id=study.patient_id)).all())
    own = (
        [it for it in owners if owners[it] == owners[study.id]]
        if identifies(study.patient_id)
        else [study.id]
    )
    return own, len(owners) - len(own)


def _site(image: ReceivedImage) -> str:
    """A side alone is no site: a left hand and a left foot must not share a curve."""
    part, side = part_and_side(image.body_part)
    return f"{part} {side}".strip() if part else ""


def _best_result(session: Session, image: ReceivedImage, preferred: tuple[str, ...]) -> FrameResult:
    """The last that a person signed off, or else the most accurate analyzer's."""
    if reviews := reviews_of(session, image.analyses):
        return FrameResult(reviews[-1].analysis, reviews[-1].frame, reviews[-1])
    ranks = {name: rank for rank, name in enumerate(preferred)}
    results = [FrameResult(analysis, None) for analysis in newest_analyses(image)]
    return min(results, key=lambda it: (not it.can_be_reviewed, ranks.get(it.analysis.analyzer, len(ranks))))


def _area_cm2(result: FrameResult) -> float | None:
    if result.outcome is None:
        return None
    for measurement in result.outcome.measurements:
        if measurement.name == area_name(BURN):
            return measurement.value if measurement.unit == SQUARE_CM else None
    return 0.0 if result.is_burn_free else None


def _curve(photos: list[Photo]) -> Curve | None:
    readings = [
        (photo.day, photo.area_cm2, photo.result.review is not None)
        for photo in photos
        if photo.day and photo.area_cm2 is not None and not photo.left_out
    ]
    return Curve.through(readings) if readings else None
