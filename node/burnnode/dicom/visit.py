"""The patient and study that a camera's files are put under, and the header that says so."""

import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from typing import NamedTuple, Self

from pydicom import uid
from pydicom.dataset import Dataset, FileMetaDataset

from burnnode.api import Kind
from burnnode.dicom.days import has_begun, parse_day
from burnnode.dicom.header import MANUFACTURER
from burnnode.dicom.patient import SEXES, Demographics
from burnnode.dicom.site import Site


class Order(NamedTuple):
    """What a worklist says of the study that it asks for. `day` is YYYYMMDD."""

    accession_number: str = ""
    study_uid: str = ""
    description: str = ""
    day: str = ""


@dataclass(frozen=True)
class Visit:
    """The patient, study and series that wrapped photos share.

    `day` replaces the day that a file states. Without `began`, the study is dated like each file.
    `instance_uid` is for a single file that must get the same UID each time.
    """

    patient: Demographics
    description: str = ""
    study_uid: str = field(default_factory=lambda: uid.generate_uid(None))
    series_uid: str = field(default_factory=lambda: uid.generate_uid(None))
    accession_number: str = ""
    site: Site = field(default_factory=Site)
    day: date | None = None
    began: datetime | None = None
    series_number: int = 1
    instance_uid: str | None = None

    def __post_init__(self) -> None:
        require_fits_dicom(self.patient)
        require_valid_order(Order(self.accession_number, self.study_uid, self.description))
        if self.day:
            require_day_taken(self.day, self.patient)

    def by_day(self, times: Sequence[datetime | None]) -> list[Self]:
        """The visit of each file, from when it was taken: one study for each day, and one for the undated."""
        days = [self.day or (time and time.date()) for time in times]
        visits = {}
        for day in set(days):
            that_day = (time for time in times if time and time.date() == day)
            began = min(that_day, key=datetime.time, default=None)
            study, series = uid.generate_uid(None), uid.generate_uid(None)
            visits[day] = replace(self, study_uid=study, series_uid=series, day=day, began=began)
        return [visits[day] for day in days]

    @classmethod
    def for_patient(cls, patient_id: str, name: str = "", birth_date: str = "", sex: str = "") -> Self:
        """Raises `ValueError` if DICOM cannot hold them."""
        return cls(Demographics(patient_id.strip(), "", name.strip(), birth_date, sex))

    @classmethod
    def for_test(cls) -> Self:
        patient = Demographics(f"TEST-{secrets.token_hex(4).upper()}", name="TEST^NOT A PATIENT")
        return cls(patient, "burnnode test, not a patient")


def require_fits_dicom(typed: Demographics) -> None:
    """Raises `ValueError`."""
    if not typed.patient_id.strip():
        raise ValueError("the patient id is empty; give the one that the PACS knows the patient by")
    spellings = [("name", it) for it in typed.name.split("=", 2)]  # the limit is for each (PS3.5 6.2)
    for what, value in [("id", typed.patient_id), ("id's issuer", typed.issuer), *spellings]:
        if not _fits(value, 64):
            raise ValueError(f"a patient {what} must be one line of up to 64 characters, with no backslash")
    born = parse_day(typed.birth_date)
    if typed.birth_date and not (
        born and f"{born:%Y%m%d}" == typed.birth_date and is_birth_date(born.date())
    ):
        raise ValueError("give the birth date with its whole year, and not in the future")
    if typed.sex not in ("", *SEXES):
        raise ValueError("the sex must be F, M or O")


def is_birth_date(day: date) -> bool:
    return day.year >= 1850 and has_begun(day)


def require_valid_order(order: Order) -> None:
    """Raises `ValueError`."""
    if not _fits(order.accession_number, 16):
        raise ValueError("an accession number must be one line of up to 16 characters, with no backslash")
    if not _fits(order.description, 64):
        raise ValueError("a study's description must be one line of up to 64 characters, with no backslash")
    if not re.fullmatch(r"[0-9.]{0,64}", order.study_uid):
        raise ValueError("the order's Study Instance UID is not valid; choose the patient without the order")


def require_day_taken(day: date | None, patient: Demographics) -> date:
    """Raises `ValueError`."""
    if not (day and day.year >= 1900 and has_begun(day)):
        raise ValueError("give the day on which the photos were taken: today, or an earlier one")
    if f"{day:%Y%m%d}" < patient.birth_date:
        raise ValueError("that day is before the patient was born; check both dates")
    return day


def _fits(value: str, length: int) -> bool:
    """Not `isprintable`, which refuses the joiners and wide spaces that some scripts' names need."""
    return len(value) <= length and not re.search(r"[\\\x00-\x1f\x7f-\x9f\ud800-\udfff]", value)


def describe(visit: Visit, number: int, kind: Kind, taken: datetime | None) -> Dataset:
    """All of a wrapped image's header that does not depend on its pixels."""
    dataset = Dataset()
    dataset.SpecificCharacterSet = "ISO_IR 192"
    dataset.SOPInstanceUID = visit.instance_uid or uid.generate_uid(None)
    if kind == "bronchoscopy":
        dataset.SOPClassUID, dataset.Modality = uid.VLEndoscopicImageStorage, "ES"
        dataset.BodyPartExamined = "BRONCHUS"
    else:
        dataset.SOPClassUID, dataset.Modality = uid.VLPhotographicImageStorage, "XC"
    visit.patient.write_to(dataset)
    if not visit.patient.issuer:
        del dataset.IssuerOfPatientID
    dataset.StudyInstanceUID, dataset.SeriesInstanceUID = visit.study_uid, visit.series_uid
    dataset.StudyDescription, dataset.AccessionNumber = visit.description, visit.accession_number
    _write_times(dataset, visit, taken)
    dataset.SeriesDescription = "Bronchoscopy" if kind == "bronchoscopy" else "Photographs"
    dataset.SeriesNumber, dataset.InstanceNumber = visit.series_number, number
    dataset.Manufacturer = MANUFACTURER
    dataset.ImageType = ["ORIGINAL", "PRIMARY"]
    dataset.SamplesPerPixel, dataset.PlanarConfiguration, dataset.PixelRepresentation = 3, 0, 0
    dataset.BitsAllocated, dataset.BitsStored, dataset.HighBit = 8, 8, 7
    for unknown in (
        "AcquisitionContextSequence",
        "Laterality",
        "PatientOrientation",
        "ReferringPhysicianName",
        "StudyID",
    ):
        setattr(dataset, unknown, None)
    if any(visit.site):
        Site(visit.site.part or Site.of(dataset).part, visit.site.side).write_to(dataset)
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.MediaStorageSOPClassUID = dataset.SOPClassUID
    dataset.file_meta.MediaStorageSOPInstanceUID = dataset.SOPInstanceUID
    return dataset


def _write_times(dataset: Dataset, visit: Visit, taken: datetime | None) -> None:
    """What is unknown stays empty: today's date would be false for an older photo."""
    day = visit.day or (taken and taken.date())
    began = visit.began or (None if visit.day else taken)
    dataset.StudyDate, dataset.StudyTime = day and f"{day:%Y%m%d}", began and f"{began:%H%M%S}"
    if day:
        dataset.AcquisitionDate = dataset.StudyDate
    if taken and taken.date() == day:
        dataset.ContentDate = dataset.StudyDate
        dataset.AcquisitionTime = dataset.ContentTime = f"{taken:%H%M%S}"
        if taken.tzinfo:
            dataset.TimezoneOffsetFromUTC = f"{taken:%z}"[:5]
