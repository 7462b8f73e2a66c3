"""One patient: assessments, studies, and photos by site with their healing curves in cm2."""

from collections.abc import Sequence
from typing import NamedTuple

from fastapi import APIRouter, Request, Response
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from burnnode.burn import figure
from burnnode.burn.chart import REGIONS
from burnnode.console.context import Id, Reading, ThisConsole, found, page, record_view, redirect
from burnnode.console.curve import Curve, Point
from burnnode.dicom.days import parse_day
from burnnode.dicom.site import Site
from burnnode.records import assessments, candidates
from burnnode.records.frames import FrameResult
from burnnode.records.photos import photo_results
from burnnode.records.progress import with_progress
from burnnode.store.database import among
from burnnode.store.tables import Patient, Study

router = APIRouter()


class Healing(NamedTuple):
    site: Site
    results: list[FrameResult]
    curve: Curve | None


@router.get("/patients/{patient_id}")
def show_patient(request: Request, console: ThisConsole, session: Reading, patient_id: Id) -> Response:
    patient = found(session, Patient, patient_id)
    studies = assessments.studies_of(session, patient)
    record_view(request, session, *studies)
    progress = with_progress(session, select(Study).where(among(Study.id, [it.id for it in studies])))
    results = photo_results(session, patient)
    signed = assessments.assessments_of(session, patient)
    grades = assessments.bronchoscopies(studies)
    return page(
        request,
        "patient",
        patient=patient,
        studies=studies,
        progress=progress,
        is_busy=any(it.state.is_busy for it in progress.values()),
        can_add_photos=candidates.is_real(session, patient_id),
        grades=grades,
        assessments=signed,
        # A plugin for other skin images gets no chart.
        can_chart=results or grades or signed or not any(it.reviewable for it in progress.values()),
        why_out_of_date=lambda it: assessments.why_out_of_date(it, studies, console.store.files),
        pdf_of=assessments.pdf_of,
        sites=_healing(results),
        # A side alone is no site: a left hand and a left foot must not share a curve.
        unplaced=[it for it in results if not it.revision.image.part],
        others=_studies_of_namesakes(session, patient),
        figure=figure,
        regions=REGIONS,
    )


@router.get("/studies/{study_id}/healing")
def healing(session: Reading, study_id: Id) -> Response:
    return redirect(f"/patients/{found(session, Study, study_id).patient_id}#healing")


def _studies_of_namesakes(session: Session, patient: Patient) -> int:
    """How many have the same patient id, but may be somebody else's."""
    namesakes = (Patient.identifier == patient.identifier) & (Patient.id != patient.id)
    count = select(func.count(Study.id)).join(Study.patient).where(namesakes, Study.images.any())
    count = count.where(Patient.cohort_id == patient.cohort_id)
    return session.scalar(count) or 0 if patient.identifier else 0


def _healing(results: Sequence[FrameResult]) -> list[Healing]:
    """The longest curve first."""
    by_site: dict[Site, list[FrameResult]] = {}
    for result in results:
        by_site.setdefault(result.revision.image.site, []).append(result)
    sites = [Healing(site, its, _curve(its)) for site, its in by_site.items() if site.part]
    return sorted(sites, key=lambda it: (-it.curve.days if it.curve else 1, -len(it.results)))


def _curve(results: list[FrameResult]) -> Curve | None:
    points = [
        Point(day, result.area_cm2, bool(result.revision.reviewer), result.revision.outcome.algorithm)
        for result in results
        if (day := parse_day(result.revision.image.taken)) and result.area_cm2 is not None
    ]
    return Curve(points) if points else None
