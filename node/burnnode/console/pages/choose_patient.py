"""The parts of "Add photos" that find a patient and show whom they could be taken for.

They are posted, so that no address holds a name or an id.
"""

import time
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, Request, Response
from sqlalchemy.orm import Session

from burnnode.console.context import Console, Reading, Text, ThisConsole, page, record
from burnnode.dicom.patient import Demographics
from burnnode.dicom.visit import Order, require_fits_dicom
from burnnode.network import lookup
from burnnode.records import BadValue, candidates, validating
from burnnode.records.patients import identifies

router = APIRouter()

MAX_LISTED = 20


def _patient(
    patient_id: Text = "",
    issuer: Text = "",
    name: Text = "",
    family_name: Text = "",
    given_name: Text = "",
    birth_date: Text = "",
    sex: Text = "",
) -> Demographics:
    """`name` is a source's, as DICOM writes it. A person types its two parts."""
    name = name or f"{family_name.strip()}^{given_name.strip()}".rstrip("^")
    patient = Demographics(patient_id.strip(), issuer.strip(), name, birth_date.replace("-", ""), sex)
    with validating():
        require_fits_dicom(patient)
    return patient


StatedPatient = Annotated[Demographics, Depends(_patient)]


def _identified(patient: StatedPatient) -> Demographics:
    if not identifies(patient.patient_id):
        raise BadValue("that id is a placeholder, which many patients may share; give the patient's own")
    return patient


def _order(
    accession_number: Text = "", study_uid: Text = "", description: Text = "", order_day: Text = ""
) -> Order:
    return Order(accession_number.strip(), study_uid, description.strip(), order_day)


IdentifiedPatient = Annotated[Demographics, Depends(_identified)]
StatedOrder = Annotated[Order, Depends(_order)]
Ticked = Annotated[bool, Form()]


@router.post("/add-photos/search")
def search(
    request: Request, console: ThisConsole, session: Reading, words: Text = "", everywhere: Ticked = False
) -> Response:
    """The page asks twice, so that those known here show while a PACS takes its time."""
    words = words.strip()
    is_one_word = len(words.split()) == 1 and len(words) <= 64
    entries = candidates.known_by_words(session, words)
    answers = lookup.Answers()
    if everywhere:
        record(request, "looked up patients")
        answers = lookup.ask(console.config, lookup.by_words(words))
    found = candidates.fitting(words, entries + answers.entries)
    near = []
    if everywhere and is_one_word and not found:
        near = candidates.near(words, candidates.known_like(session, Demographics(words)) + answers.entries)
    return page(
        request,
        "found_patients",
        words=words,
        found=found[:MAX_LISTED],
        has_more=len(found) > MAX_LISTED,
        near=near[:MAX_LISTED],
        problems=answers.problems,
        is_final=everywhere,
    )


@router.post("/add-photos/check")
def check(
    request: Request, console: ThisConsole, session: Reading, patient: IdentifiedPatient, order: StatedOrder
) -> Response:
    shown = checked(request, console, session, patient)
    comparison = shown["comparison"]
    if not (comparison.chosen.patient.name_words or comparison.chosen.sources or comparison.others):
        raise BadValue("nobody with that id was found, so give the new patient's name too")
    return page(request, "chosen_patient", order=order, carried={}, **shown)


def checked(request: Request, console: Console, session: Session, patient: Demographics) -> dict[str, Any]:
    """What chosen_patient.html shows of the patient."""
    record(request, "looked up patients")
    deadline = time.monotonic() + lookup.SECONDS
    answers = lookup.ask(console.config, lookup.by_likeness(patient), deadline)
    entries = candidates.known_like(session, patient) + answers.entries
    comparison = candidates.compare(patient, entries)
    # In a PACS nearly every id has neighbours. They matter only if this one is nobody's.
    if not (comparison.chosen.sources or answers.problems):
        answers = lookup.ask(console.config, lookup.by_typos(patient.patient_id), deadline)
        comparison = candidates.compare(patient, entries + answers.entries)
    return {"comparison": comparison, "problems": answers.problems}
