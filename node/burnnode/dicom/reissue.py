"""A photo as a new object, for another patient or in place of one that was rejected."""

from dataclasses import dataclass
from pathlib import Path

from pydicom import Dataset, dcmread, uid
from pydicom.dataset import FileMetaDataset

from burnnode.dicom.attributes import text
from burnnode.dicom.patient import Demographics
from burnnode.dicom.site import Site
from burnnode.dicom.unreadable import refusing

# Only what describes the picture is kept. Anything else may be about the patient whom it leaves.
_KEPT_GROUPS = {0x0028, 0x7FE0}
_KEPT = {
    *("SOPClassUID", "Modality", "ImageType", "ConversionType", "Manufacturer", "ManufacturerModelName"),
    *("SeriesNumber", "InstanceNumber", "PatientOrientation", "ImagerPixelSpacing", "AnatomicRegionSequence"),
    *("BodyPartExamined", "Laterality", "ImageLaterality", "PresentationLUTShape", "TimezoneOffsetFromUTC"),
    *("FrameTime", "FrameTimeVector", "CineRate", "RecommendedDisplayFrameRate", "PageNumberVector"),
}
_ALWAYS_PRESENT = ("AccessionNumber", "ReferringPhysicianName", "StudyID", "StudyTime", "PatientOrientation")


@dataclass(frozen=True)
class Placement:
    """Where a reissued photo is filed."""

    patient: Demographics
    study_uid: str
    study_date: str
    site: Site
    taken: str


def reissue(source: Path, placement: Placement, out: Path) -> Dataset:
    """Write the copy, whose pixel data is the source's byte for byte. Raises `UnreadableImage`."""
    with refusing("the photo"):
        original, copy = dcmread(source), Dataset()
        original.decode()
        for element in original:
            if element.tag.group in _KEPT_GROUPS or element.keyword in _KEPT:
                copy.add(element)
        copy.SpecificCharacterSet = "ISO_IR 192"
        placement.patient.write_to(copy)
        placement.site.write_to(copy)
        copy.StudyInstanceUID, copy.SOPInstanceUID = placement.study_uid, uid.generate_uid(None)
        series = [placement.study_uid, text(original, "SeriesInstanceUID")]
        copy.SeriesInstanceUID = uid.generate_uid(entropy_srcs=series)
        copy.StudyDate, copy.ContentDate = placement.study_date, placement.taken[:8]
        copy.ContentTime = placement.taken[8:] or "000000"
        for keyword in _ALWAYS_PRESENT:
            copy.setdefault(keyword, None)
        if "AcquisitionContextSequence" in original:
            copy.AcquisitionContextSequence = []
        copy.file_meta = FileMetaDataset()
        copy.file_meta.TransferSyntaxUID = original.file_meta.TransferSyntaxUID
        copy.save_as(out, enforce_file_format=True)
    return copy
