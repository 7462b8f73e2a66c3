"""Assigning an upload to a patient: its photos are copied into a new study, which is delivered."""

import threading
from contextlib import ExitStack
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Request, Response
from pydicom import Dataset, dcmread, uid
from sqlalchemy import select
from sqlalchemy.orm import Session

from burnnode.console.context import Console, Id, Reading, Text, ThisConsole, event, found, redirect
from burnnode.console.formats import person, sentence
from burnnode.console.pages.upload import origin_of
from burnnode.console.sites import Site
from burnnode.dicom.patient import patient_of
from burnnode.dicom.visit import Visit
from burnnode.review.patients import identifies
from burnnode.store.review_tables import Assignment
from burnnode.store.tables import Analysis, ResultFile, Study

router = APIRouter()

_assigning = threading.Lock()  # a double click must not give the patient two studies


@router.post("/studies/{study_id}/assign")
def assign(
    request: Request,
    console: ThisConsole,
    session: Reading,
    study_id: Id,
    taken: Annotated[date, Form()],
    patient_id: Text = "",
    family_name: Text = "",
    given_name: Text = "",
    part: Text = "",
    side: Text = "",
) -> Response:
    site = Site.typed(part, side)
    visit = _visit(patient_id, f"{family_name.strip()}^{given_name.strip()}".rstrip("^"), taken)
    with _assigning:
        trial = found(session, Study, study_id)
        if not trial.trial:
            raise HTTPException(409, "This study already has a patient. Only an upload can be assigned.")
        if earlier := session.scalar(select(Assignment.study_id).filter_by(trial_id=trial.id)):
            return redirect(f"/studies/{earlier}")
        if not all(image.analyses for image in trial.images):
            raise HTTPException(
                409, "Run an analyzer on each photo first: a photo goes out with its results."
            )
        _check_name(session, visit)
        study = _copy_to_patient(request, console, trial, visit, site)
    return redirect(f"/studies/{study.id}")


def _visit(patient_id: str, name: str, taken: date) -> Visit:
    # The browser's day may be ahead of the node's.
    if not date(1900, 1, 1) <= taken <= date.today() + timedelta(days=1):
        raise HTTPException(422, "Give the day on which the photos were taken: today, or an earlier one.")
    try:
        visit = Visit.for_patient(patient_id, name)
    except ValueError as error:
        raise HTTPException(422, sentence(error)) from None
    return visit if taken == date.today() else replace(visit, time=datetime.combine(taken, time()))


def _check_name(session: Session, visit: Visit) -> None:
    """A PACS files by id, so a slip in the id would put the photos into somebody else's record."""
    typed = Dataset()
    typed.PatientName = visit.patient_name
    name = patient_of(typed).name
    named = select(Study).where(Study.patient_id == visit.patient_id, Study.name_key != "")
    known = {study.name_key: study.patient_name for study in session.scalars(named)}
    if name and known and name not in known and identifies(visit.patient_id):
        raise HTTPException(
            409,
            f"That patient id belongs to {' or '.join(map(person, known.values()))}. Nothing was sent. "
            "Go back and check the id. If it is right, give that name, or none.",
        )


def _copy_to_patient(request: Request, console: Console, trial: Study, visit: Visit, site: Site) -> Study:
    copies = []
    with console.store.files.scratch() as folder, ExitStack() as held:
        for image in trial.images:
            dataset = dcmread(console.store.files.path(image.digest))
            _identify(dataset, visit, site)
            dataset.save_as(path := folder / str(image.id), enforce_file_format=True)
            origin = origin_of(request, console, [it.analyzer for it in image.analyses], trial=False)
            held.callback(console.intake.close, origin)
            copies.append(console.intake.receive(path, origin))
        with console.store.writing() as session:
            study = session.get_one(Study, copies[0].study_id)
            # The PACS has never seen these photos. As files of an analysis, they go out with its results.
            for copy in copies:
                analysis = session.scalars(select(Analysis).filter_by(image_id=copy.image_id)).first()
                session.add(ResultFile(analysis=analysis, name="source.dcm", digest=copy.digest))
            session.add(Assignment(trial_id=trial.id, study_id=study.id))
            session.add(event(request, "assigned", study, f"from {trial.uid}"))
    return study


def _identify(dataset: Dataset, visit: Visit, site: Site) -> None:
    """Make a wrapped photo a new object of the visit. Its pixel data stays byte for byte."""
    dataset.SOPInstanceUID = dataset.file_meta.MediaStorageSOPInstanceUID = uid.generate_uid(None)
    dataset.PatientID, dataset.PatientName = visit.patient_id, visit.patient_name
    dataset.StudyInstanceUID, dataset.SeriesInstanceUID = visit.study_uid, visit.series_uid
    dataset.StudyDate, dataset.StudyTime = f"{visit.time:%Y%m%d}", f"{visit.time:%H%M%S}"
    dataset.StudyDescription = visit.description
    if site.part:
        dataset.BodyPartExamined = site.part
    if site.side:
        dataset.ImageLaterality = site.side  # unlike Laterality, it can say "both"
        del dataset.Laterality
