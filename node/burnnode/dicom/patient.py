"""Whose image this is."""

import re
from typing import NamedTuple

from pydicom import Dataset

from burnnode.dicom.attributes import text


class Patient(NamedTuple):
    """`key` follows a patient between studies. Within one, `name` must agree too: an id may be UNKNOWN."""

    key: str
    name: str


def patient_of(header: Dataset) -> Patient:
    issuer, patient_id, name = (field(header, it) for it in ("IssuerOfPatientID", "PatientID", "PatientName"))
    return Patient(f"{issuer}\\{patient_id}" if patient_id else name, re.sub(r"\W", "", name).casefold())


def field(header: Dataset, keyword: str) -> str:
    """An attribute as any database will index it."""
    return text(header, keyword).replace("\0", "")[:256]
