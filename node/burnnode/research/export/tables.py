"""The rows of the wide tables: one for each image's current result, and one for each signed assessment."""

from collections.abc import Mapping
from datetime import date, datetime

from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from burnnode.burn.chart import REGIONS
from burnnode.burn.depths import Depth
from burnnode.dicom.days import parse_day
from burnnode.records.assessments import assessments_of, studies_of, why_out_of_date
from burnnode.records.columns import Row, attributed_figures, beside, column_name, figures
from burnnode.records.current import WITH_REVISIONS, current
from burnnode.records.frames import FrameResult
from burnnode.records.progress import is_analyzing
from burnnode.records.pseudonyms import Pseudonym
from burnnode.records.spreadsheet import BATCH, first_days_of
from burnnode.store.assessment_tables import SignedAssessment
from burnnode.store.files import Files
from burnnode.store.tables import Image, Patient, Revision, Study, of_cohort

WAITING = "waiting"


def result_rows(
    session: Session, named: dict[int, Pseudonym], cohort_id: int | None
) -> tuple[list[Row], int]:
    """Also gives how many have no result yet. A case list's columns come first, under their own names."""
    first_days = first_days_of(session, named)
    images = (
        select(Image, Study.trial)
        .join(Study)
        .where(of_cohort(Study, cohort_id), Image.withdrawal.is_(None), Image.analyses.any())
        .order_by(Image.id)
        .options(*WITH_REVISIONS, selectinload(Image.imported))
    )
    rows: list[tuple[Mapping[str, str], Row]] = []
    for image, trial in session.execute(images.execution_options(yield_per=BATCH)):
        if image.study_id not in named:  # it has arrived meanwhile
            continue
        person, taken, file = named[image.study_id].person, parse_day(image.taken), image.imported
        about = {
            **({"file": file.name, "date": taken and taken.date()} if file else {}),
            "patient": person,
            "day": None if trial else _days(first_days.get(person), taken and taken.date()),
            "site": image.part,
            "side": image.side,
            "study": image.study_id,
            "image": image.id,
            **({} if file else {"trial": int(trial)}),
        }
        rows.append((file.columns if file else {}, beside(about, _result(image), "result")))
    titles = dict.fromkeys(title for listed, _ in rows for title in listed)
    joined: list[Row] = [beside({**titles, **listed}, row, "node") for listed, row in rows]
    return joined, sum(row["status"] == WAITING for _, row in rows)


def _result(image: Image) -> Row:
    """The burn's. Any other subject adds its figures."""
    revisions = [
        revision for it in current(image) if (revision := it.revision or next(iter(it.failures), None))
    ]
    if not revisions:
        return {"status": WAITING if is_analyzing([image]) else "no-result", "reviewed": 0}
    first, *others = revisions
    outcome = first.outcome
    row: Row = {
        "status": outcome.status,
        "reviewed": int(bool(first.reviewer)),
        "analyzer": outcome.algorithm.name,
        "version": outcome.algorithm.version,
        "model": outcome.algorithm.model_name,
        "frame": first.frame,
        "outlined": "; ".join(FrameResult.of(first).outlined),
        "scale": (outcome.frame(first.frame) or outcome).scale_source,
    }
    row = beside(row, _figures(first), "result")
    for other in others:
        row = beside(row, _figures(other), column_name(other.subject))
    return row


def _figures(revision: Revision) -> Row:
    result = FrameResult.of(revision)
    if result.outcome is None:  # a clip's conclusion, or a failure
        return figures(revision.outcome.measurements, revision.outcome.findings)
    return attributed_figures(result.outcome.measurements, result.findings, revision.outcome)


def assessment_rows(
    session: Session, files: Files, named: dict[int, Pseudonym], cohort_id: int | None
) -> list[Row]:
    """Without the withdrawn ones. Only a cohort's have a date."""
    first_days = first_days_of(session, named)
    assessed = select(Study.patient_id).join(SignedAssessment)
    patients = select(Patient).where(Patient.id.in_(assessed), Patient.cohort_id == cohort_id)
    rows: list[Row] = []
    for patient in session.scalars(patients.order_by(Patient.id)).all():
        studies = studies_of(session, patient)
        person = next((named[it.id].person for it in studies if it.id in named), None)
        if person is None:  # all the images have gone to somebody else
            continue
        signed = [it for it in assessments_of(session, patient) if it.withdrawal is None]
        for it in reversed(signed):
            about = {
                "patient": person,
                "assessment": it.id,
                "latest": int(it is signed[0]),
                "out_of_date": int(bool(why_out_of_date(it, studies, files))),
                **({"injured_on": it.stated.injured_on} if cohort_id else {"trial": int(it.study.trial)}),
                "injury_day": _days(first_days.get(person), it.stated.injured_on),
            }
            rows.append(about | _stated(it))
    return rows


def _stated(signed: SignedAssessment) -> dict[str, object]:
    it = signed.stated
    values = {
        "age_years": it.age_years,
        "tbsa_percent": it.tbsa,
        **{column_name(depth, "%"): it.by_depth.get(depth, 0) for depth in Depth},
        "inhalation_injury": None if it.inhalation_injury is None else int(it.inhalation_injury),
        "ais_grade": it.ais_grade,
        "revised_baux": it.revised_baux,
        "height_cm": it.height.value if it.height else None,
        "weight_kg": it.weight.value if it.weight else None,
        **{column_name(key, "% burnt"): sum(it.chart.burnt.get(key, {}).values()) for key in REGIONS},
    }
    return {name: None if value is None else round(value, 3) for name, value in values.items()}


def _days(first: datetime | None, day: date | None) -> int | None:
    return (day - first.date()).days if first and day else None
