"""One patient's burn or wound area over time, for each body site. Only areas in cm2 are ever compared."""

from collections.abc import Sequence

from fastapi import APIRouter, Request, Response
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from burnnode.api import BURN
from burnnode.console.context import Id, Reading, found, page, record_view
from burnnode.console.curve import Curve, Point
from burnnode.dicom.days import parse_day
from burnnode.dicom.site import Site
from burnnode.records.current import WITH_REVISIONS, current_of
from burnnode.records.frames import FrameResult
from burnnode.store.tables import Image, Patient, Study

router = APIRouter()


@router.get("/studies/{study_id}/healing")
def healing(request: Request, session: Reading, study_id: Id) -> Response:
    study = found(session, Study, study_id)
    record_view(request, session, study)
    by_site: dict[Site, list[FrameResult]] = {}
    # A side alone is no site: a left hand and a left foot must not share a curve.
    unplaced: list[FrameResult] = []
    photos = _photos(session, study.patient)
    for result in _results(photos):
        site = result.revision.image.site
        (by_site.setdefault(site, []) if site.part else unplaced).append(result)
    return page(
        request,
        "healing",
        study=study,
        sites=[(site, results, _curve(results)) for site, results in by_site.items()],
        unplaced=unplaced,
        others=_studies_of_namesakes(session, study.patient),
        why_no_area=_why_no_area,
    )


def _studies_of_namesakes(session: Session, patient: Patient) -> int:
    """How many have the same patient id, but may be somebody else's."""
    namesakes = (Patient.identifier == patient.identifier) & (Patient.id != patient.id)
    count = select(func.count(Study.id)).join(Study.patient).where(namesakes, Study.images.any())
    return session.scalar(count) or 0 if patient.identifier else 0


def _photos(session: Session, patient: Patient) -> Sequence[Image]:
    """The oldest first."""
    photos = select(Image).join(Study).where(Study.patient_id == patient.id, Image.kind == "photo")
    return session.scalars(photos.order_by(Image.taken, Image.id).options(*WITH_REVISIONS)).all()


def _results(images: Sequence[Image]) -> list[FrameResult]:
    standing = (current_of(image, BURN) for image in images)
    return [FrameResult.of(it.revision or it.failures[0]) for it in standing if it.revision or it.failures]


def _why_no_area(result: FrameResult) -> str:
    if result.can_be_reviewed:
        return "No scale" if result.wound_label else "No burn outlined"
    return "Review one frame" if result.revision.succeeded else "No result"


def _curve(results: list[FrameResult]) -> Curve | None:
    points = [
        Point(day, result.area_cm2, bool(result.revision.reviewer))
        for result in results
        if (day := parse_day(result.revision.image.taken)) and result.area_cm2 is not None
    ]
    return Curve(points) if points else None
