"""The Lund-Browder chart, and signing, downloading and withdrawing an assessment."""

from collections.abc import Collection
from dataclasses import asdict
from datetime import date
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, HTTPException, Path, Request, Response
from fastapi.responses import FileResponse
from sqlalchemy import select
from sqlalchemy.orm import Session

from burnnode.burn import figure
from burnnode.burn.assessment import BAUX_INHALATION_POINTS, MAX_AGE_YEARS, Assessment
from burnnode.burn.chart import ADULT_YEARS, AGE_COLUMNS, COLUMN_STARTS, REGIONS
from burnnode.burn.depths import Depth
from burnnode.burn.photo_sites import may_show
from burnnode.console import chart_form
from burnnode.console.context import (
    BodyId,
    Console,
    Id,
    Reading,
    SignedIn,
    Text,
    ThisConsole,
    actor_of,
    found,
    page,
    record,
    record_view,
    redirect,
)
from burnnode.records import BadValue, ChangeRefused, assessments, progress
from burnnode.records.particulars import born_on, last_known, other_birth_dates
from burnnode.records.photos import newest_of_each_site, photo_results
from burnnode.records.signing import Signing, sign
from burnnode.store.assessment_tables import SignedAssessment
from burnnode.store.database import among
from burnnode.store.files import Damaged
from burnnode.store.tables import Patient, Revision

router = APIRouter()

Shown = Annotated[int | None, Form()]


async def _fields(request: Request) -> dict[str, str]:
    return {name: it for name, it in (await request.form()).items() if isinstance(it, str)}


@router.get("/patients/{patient_id}/chart")
def editor(request: Request, console: ThisConsole, session: Reading, patient_id: Id) -> Response:
    return _editor(request, console, session, found(session, Patient, patient_id))


@router.post("/patients/{patient_id}/chart")
def sign_chart(
    request: Request,
    console: ThisConsole,
    account: SignedIn,
    patient_id: Id,
    fields: Annotated[dict[str, str], Depends(_fields)],
    cited: Annotated[list[BodyId], Form(default_factory=list)],
    after: Shown = None,
    grade: Shown = None,
    birth_date: Text = "",
) -> Response:
    """`cited` are the revisions that the page showed of the chosen photos."""
    try:
        stated = chart_form.assessment_of(fields)
        signing = Signing(patient_id, stated, account.full_name, set(cited), after, grade, birth_date)
        sign(console.store, console.pool, signing, actor_of(request))
    except (ChangeRefused, Damaged) as error:
        with console.store.reading() as session:
            images = session.scalars(select(Revision.image_id).where(among(Revision.id, cited))).all()
            patient = found(session, Patient, patient_id)
            return _editor(request, console, session, patient, fields, images, error)
    console.wake()
    return redirect(f"/patients/{patient_id}")


@router.get("/figures/{age_years}")
def shapes(age_years: Annotated[int, Path(ge=0, le=MAX_AGE_YEARS)]) -> dict[str, dict[str, Any]]:
    return {key: asdict(shape) for key, shape in figure.shapes(age_years).items()}


@router.get("/assessments/{assessment_id}.pdf")
def download(request: Request, console: ThisConsole, session: Reading, assessment_id: Id) -> Response:
    assessment = found(session, SignedAssessment, assessment_id)
    if (pdf := assessments.pdf_of(assessment)) is None:
        raise HTTPException(410, "That assessment, or a photo on it, has been withdrawn.")
    path = console.store.files.checked(pdf.digest)
    record(request, "downloaded", assessment.study, f"assessment {assessment.id}")
    studies = assessments.studies_of(session, assessment.study.patient)
    state = "-out-of-date" if assessments.why_out_of_date(assessment, studies, console.store.files) else ""
    return FileResponse(path, media_type="application/pdf", filename=f"assessment-{assessment.id}{state}.pdf")


@router.post("/assessments/{assessment_id}/withdraw")
def withdraw(request: Request, console: ThisConsole, assessment_id: Id, reason: Text = "") -> Response:
    with console.store.writing() as session:
        assessment = found(session, SignedAssessment, assessment_id)
        assessments.withdraw(session, assessment, reason, actor_of(request))
        patient_id = assessment.study.patient_id
    console.wake()
    return redirect(f"/patients/{patient_id}")


def _editor(
    request: Request,
    console: Console,
    session: Session,
    patient: Patient,
    fields: dict[str, str] | None = None,
    cited: Collection[int] = (),
    refusal: Exception | None = None,
) -> Response:
    """A refused form comes back with its `fields` and `cited` images, beside the record as it now stands."""
    studies = assessments.studies_of(session, patient)
    record_view(request, session, *studies)
    signed, last = (
        assessments.assessments_of(session, patient),
        assessments.current_assessment(session, patient),
    )
    photos = [it for it in photo_results(session, patient) if it.can_be_reviewed]
    if fields is None:
        height, weight = last_known(console.store.files, studies, signed)
        start = (last.stated if last else Assessment()).model_copy(
            update={"height": height, "weight": weight}
        )
        fields, cited = (
            chart_form.fields_of(start),
            [it.revision.image_id for it in newest_of_each_site(photos)],
        )
    born = born_on(patient)
    return page(
        request,
        "chart",
        200 if refusal is None else 422 if isinstance(refusal, BadValue) else 409,
        patient=patient,
        studies=studies,
        born=born,
        other_birth_dates=other_birth_dates(console.store.files, studies),
        today=date.today(),
        last=last,
        fields=fields,
        problem=refusal,
        photos=photos[::-1],
        cited=cited,
        is_incomplete=any(progress.is_analyzing(it.images) for it in studies),
        regions_shown=lambda image: [
            key for key, it in REGIONS.items() if may_show(image.part, image.side, it)
        ],
        bronchoscopies=assessments.bronchoscopies(studies),
        graded=assessments.latest_grade(studies),
        figure=figure,
        regions=REGIONS,
        depths=list(Depth),
        setup={
            "draftKey": f"chart {request.state.account.id} {patient.id}",
            "signedSoFar": len(signed),
            "isRefused": refusal is not None,
            "born": born and str(born),
            "columns": AGE_COLUMNS,
            "columnStarts": [0, *COLUMN_STARTS],
            "percents": {key: it.percent_by_column for key, it in REGIONS.items()},
            "adultYears": ADULT_YEARS,
            "maxAge": MAX_AGE_YEARS,
            "bauxInhalation": BAUX_INHALATION_POINTS,
        },
    )
