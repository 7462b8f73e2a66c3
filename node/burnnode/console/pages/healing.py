"""One patient's burn area over time, for each body site. Only areas in cm2 are ever compared."""

from collections.abc import Sequence

from fastapi import APIRouter, Request, Response
from sqlalchemy import select
from sqlalchemy.orm import Session, defer, selectinload

from burnnode.api import BURN
from burnnode.console.context import Id, Reading, ThisConsole, found, page, record_view
from burnnode.console.curve import Curve, Point
from burnnode.console.sites import Site
from burnnode.dicom.codes import area_name
from burnnode.measure.shapes import SQUARE_CM
from burnnode.review.days import parse_day
from burnnode.review.patients import identifies, people
from burnnode.review.results import FrameResult, last_outline, newest_analyses, standing_reviews
from burnnode.store.review_tables import Review
from burnnode.store.tables import Analysis, ReceivedImage, Study

router = APIRouter()


@router.get("/studies/{study_id}/healing")
def healing(request: Request, console: ThisConsole, session: Reading, study_id: Id) -> Response:
    study = found(session, Study, study_id)
    record_view(request, session, study)
    own, others = _studies_of_patient(session, study)
    by_site: dict[Site, list[FrameResult]] = {}
    # A side alone is no site: a left hand and a left foot must not share a curve.
    unplaced: list[FrameResult] = []
    for result in _results(session, own, console.config.node.burn_analyzers):
        site = Site.stored(result.analysis.image.body_part)
        (by_site.setdefault(site, []) if site.part else unplaced).append(result)
    return page(
        request,
        "healing",
        study=study,
        sites=[(site, results, _curve(results)) for site, results in by_site.items()],
        unplaced=unplaced,
        others=others,
        area_cm2=_area_cm2,
        why_no_area=_why_no_area,
    )


def _studies_of_patient(session: Session, study: Study) -> tuple[list[int], int]:
    """Their row ids, and how many more have the same patient id. A name alone joins nothing."""
    if not study.patient_id:
        return [study.id], 0
    owners = people(session.scalars(select(Study).filter_by(patient_id=study.patient_id)).all())
    if not identifies(study.patient_id):
        return [study.id], len(owners) - 1
    own = [it for it in owners if owners[it] == owners[study.id]]
    return own, len(owners) - len(own)


def _results(session: Session, study_ids: list[int], preferred: Sequence[str]) -> list[FrameResult]:
    """For each analyzed photo, oldest first: its last signed-off outline, or else an analyzer's result."""
    is_wanted = ReceivedImage.study_id.in_(study_ids) & (ReceivedImage.kind == "photo")
    images = session.scalars(
        select(ReceivedImage)
        .where(is_wanted, ReceivedImage.analyses.any())
        .order_by(ReceivedImage.taken, ReceivedImage.id)
        .options(selectinload(ReceivedImage.analyses).joinedload(Analysis.image))
    ).all()
    reviews = select(Review).join(Analysis).join(ReceivedImage).where(is_wanted).options(defer(Review.edits))
    signed = standing_reviews(session, reviews)
    return [last_outline(signed.get(image.id, [])) or _best_analyzed(image, preferred) for image in images]


def _best_analyzed(image: ReceivedImage, preferred: Sequence[str]) -> FrameResult:
    ranks = {name: rank for rank, name in enumerate(preferred)}
    results = [FrameResult(analysis, None) for analysis in newest_analyses(image)]
    return min(results, key=lambda it: (not it.can_be_reviewed, ranks.get(it.analysis.analyzer, len(ranks))))


def _area_cm2(result: FrameResult) -> float | None:
    for measurement in result.outcome.measurements if result.outcome else []:
        if measurement.name == area_name(BURN):
            return measurement.value if measurement.unit == SQUARE_CM else None
    return 0.0 if result.is_burn_free else None


def _why_no_area(result: FrameResult) -> str:
    if result.can_be_reviewed:
        return "No scale" if BURN in result.outlined else "No burn outlined"
    return "Review one frame" if result.whole and len(result.whole.frames) > 1 else "No result"


def _curve(results: list[FrameResult]) -> Curve | None:
    points = [
        Point(day, area, result.review is not None)
        for result in results
        if (day := parse_day(result.analysis.image.taken)) and (area := _area_cm2(result)) is not None
    ]
    return Curve(points) if points else None
