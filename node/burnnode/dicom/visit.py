"""The patient and study that a camera's files are put under, and the header that says so."""

import secrets
from dataclasses import dataclass, field
from datetime import datetime
from typing import Self

from pydicom import uid
from pydicom.dataset import Dataset, FileMetaDataset

from burnnode.api import Kind
from burnnode.dicom.header import MANUFACTURER
from burnnode.dicom.patient import Demographics


@dataclass(frozen=True)
class Visit:
    """The patient, study and series that wrapped photos share."""

    patient_id: str
    patient_name: str = ""
    description: str = ""
    study_uid: str = field(default_factory=lambda: uid.generate_uid(None))
    series_uid: str = field(default_factory=lambda: uid.generate_uid(None))
    time: datetime = field(default_factory=datetime.now)

    def __post_init__(self) -> None:
        require_fits_dicom(Demographics(self.patient_id, name=self.patient_name))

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
        if len(value.encode()) > 64 or "\\" in value or not value.isprintable():
            raise ValueError(f"a patient {what} must be one line of up to 64 characters, with no backslash")


def describe(visit: Visit, number: int, kind: Kind) -> Dataset:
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
    dataset.StudyDate, dataset.StudyTime = f"{visit.time:%Y%m%d}", f"{visit.time:%H%M%S}"
    dataset.StudyDescription = visit.description
    dataset.SeriesDescription = "Bronchoscopy" if kind == "bronchoscopy" else "Photographs"
    dataset.SeriesNumber, dataset.InstanceNumber = 1, number
    dataset.Manufacturer = MANUFACTURER
    dataset.ImageType = ["ORIGINAL", "PRIMARY"]
    dataset.SamplesPerPixel, dataset.PlanarConfiguration, dataset.PixelRepresentation = 3, 0, 0
    dataset.BitsAllocated, dataset.BitsStored, dataset.HighBit = 8, 8, 7
    for unknown in (
        "AccessionNumber",
        "AcquisitionContextSequence",
        "Laterality",
        "PatientBirthDate",
        "PatientOrientation",
        "PatientSex",
        "ReferringPhysicianName",
        "StudyID",
    ):
        setattr(dataset, unknown, None)
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.MediaStorageSOPClassUID = dataset.SOPClassUID
    dataset.file_meta.MediaStorageSOPInstanceUID = dataset.SOPInstanceUID
    return dataset
