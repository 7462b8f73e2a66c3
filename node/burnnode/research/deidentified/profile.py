"""The last step for every object: what PS3.15 table E.1-1 asks even of the node's own, and saying so."""

from pathlib import Path

from highdicom.sr import CodedConcept
from pydicom import Dataset, dcmread
from pydicom.sr.codedict import codes

from burnnode.research.deidentified.pseudonymizer import Pseudonymizer

METHODS = (
    codes.DCM.BasicApplicationConfidentialityProfile,
    codes.DCM.RetainLongitudinalTemporalInformationModifiedDatesOption,
    codes.DCM.CleanStructuredContentOption,
)
_REMOVED = ("StudyDescription", "SeriesDescription", "TimezoneOffsetFromUTC")
_NO_MOMENT = "19000101000000"  # a dummy, as SEGs and reports must have a date and a time


def save_declared(dataset: Dataset, path: Path) -> None:
    for keyword in _REMOVED:
        dataset.pop(keyword, None)
    dataset.PatientIdentityRemoved = "YES"
    dataset.DeidentificationMethod = "burnnode: written anew from an allow-list"
    dataset.DeidentificationMethodCodeSequence = [CodedConcept.from_code(it) for it in METHODS]
    dataset.LongitudinalTemporalInformationModified = "MODIFIED"
    path.parent.mkdir(parents=True, exist_ok=True)
    dataset.save_as(path, enforce_file_format=True)


def copy_result(written: Path, taken: str, pseudonymizer: Pseudonymizer, path: Path) -> None:
    """Dated like its photo: a review's or an export's day can be guessed, and would give the shift."""
    result, moment = dcmread(written), taken.ljust(14, "0") if taken else _NO_MOMENT
    times = {"DA": moment[:8], "TM": moment[8:], "DT": moment}
    for element in result.iterall():
        if element.VR in times and element.value and element.keyword not in ("StudyDate", "StudyTime"):
            element.value = times[element.VR]
        elif element.keyword in ("DeviceUID", "DeviceSerialNumber", "UID"):
            element.value = pseudonymizer.uid(element.value)
    for equipment in result.ContributingEquipmentSequence:
        equipment.pop("ContributionDescription", None)
    save_declared(result, path)
