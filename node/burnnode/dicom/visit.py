"""The patient and study that a camera's files are put under, and the header that says so."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from typing import Self

from pydicom import uid
from pydicom.dataset import Dataset, FileMetaDataset

from burnnode.api import Kind
from burnnode.dicom.days import has_begun
from burnnode.dicom.header import MANUFACTURER
from burnnode.dicom.patient import Demographics
from burnnode.dicom.site import Site


@dataclass(frozen=True)
class Visit:
    """The patient, study and series that wrapped photos share.

    `day` replaces the day that a file states. Without `began`, the study is dated like each file.
    """

    patient_id: str
    patient_name: str = ""
    description: str = ""
    study_uid: str = field(default_factory=lambda: uid.generate_uid(None))
    series_uid: str = field(default_factory=lambda: uid.generate_uid(None))
    accession_number: str = ""
    site: Site = field(default_factory=Site)
    day: date | None = None
    began: datetime | None = None

    def __post_init__(self) -> None:
        require_fits_dicom(Demographics(self.patient_id, name=self.patient_name))
        if not _fits(self.accession_number, 16):
            raise ValueError("an accession number must be one line of up to 16 characters, with no backslash")
        if self.day and not (self.day.year >= 1900 and has_begun(self.day)):
            raise ValueError("give the day on which the photos were taken: today, or an earlier one")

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
    def for_patient(cls, patient_id: str, name: str = "") -> Self:
        """Raises `ValueError` if DICOM cannot hold the id or the name."""
        return cls(patient_id.strip(), name.strip())

    @classmethod
    def for_test(cls) -> Self:
        return cls(
            f"TEST-{secrets.token_hex(4).upper()}", "TEST^NOT A PATIENT", "burnnode test, not a patient"
        )


def require_fits_dicom(typed: Demographics) -> None:
    """Raises `ValueError`."""
    if not typed.patient_id.strip():
        raise ValueError("the patient id is empty; give the one that the PACS knows the patient by")
    for what, value in {"id": typed.patient_id, "id's issuer": typed.issuer, "name": typed.name}.items():
        if not _fits(value, 64):
            raise ValueError(f"a patient {what} must be one line of up to 64 characters, with no backslash")


def _fits(value: str, length: int) -> bool:
    return len(value.encode()) <= length and "\\" not in value and value.isprintable()


def describe(visit: Visit, number: int, kind: Kind, taken: datetime | None) -> Dataset:
    """All of a wrapped image's header that does not depend on its pixels."""
    dataset = Dataset()
    dataset.SpecificCharacterSet = "ISO_IR 192"
    dataset.SOPInstanceUID = uid.generate_uid(None)
    if kind == "bronchoscopy":
        dataset.SOPClassUID, dataset.Modality = uid.VLEndoscopicImageStorage, "ES"
        dataset.BodyPartExamined = "BRONCHUS"
    else:
        dataset.SOPClassUID, dataset.Modality = uid.VLPhotographicImageStorage, "XC"
    dataset.PatientID, dataset.PatientName = visit.patient_id, visit.patient_name
    dataset.StudyInstanceUID, dataset.SeriesInstanceUID = visit.study_uid, visit.series_uid
    dataset.StudyDescription, dataset.AccessionNumber = visit.description, visit.accession_number
    _write_times(dataset, visit, taken)
    dataset.SeriesDescription = "Bronchoscopy" if kind == "bronchoscopy" else "Photographs"
    dataset.SeriesNumber, dataset.InstanceNumber = 1, number
    dataset.Manufacturer = MANUFACTURER
    dataset.ImageType = ["ORIGINAL", "PRIMARY"]
    dataset.SamplesPerPixel, dataset.PlanarConfiguration, dataset.PixelRepresentation = 3, 0, 0
    dataset.BitsAllocated, dataset.BitsStored, dataset.HighBit = 8, 8, 7
    for unknown in (
        "AcquisitionContextSequence",
        "Laterality",
        "PatientBirthDate",
        "PatientOrientation",
        "PatientSex",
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
