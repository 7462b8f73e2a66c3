"""A photo or a frame as a new object. Each attribute that is kept is checked and written anew."""

import re
from pathlib import Path

from pydicom import Dataset, uid
from pydicom.valuerep import DSfloat

from burnnode.api import Kind
from burnnode.dicom.attributes import text, whole_number
from burnnode.dicom.header import read_header
from burnnode.dicom.patient import Demographics
from burnnode.dicom.site import DEFINED_PARTS, Site
from burnnode.dicom.spacing import down_and_across, is_calibrated, nominal_spacing
from burnnode.dicom.visit import Visit, describe
from burnnode.research.deidentified.pixel_data import set_aspect, set_pixels
from burnnode.research.deidentified.pseudonymizer import Pseudonymizer
from burnnode.routing import is_endoscopy
from burnnode.store.tables import Image

MAX_NUMBER = 999  # a longer series or instance number may be a date or an id


def new_photo(
    image: Image, source: Path, frame: int | None, kind: Kind, pseudonymizer: Pseudonymizer
) -> Dataset:
    """Raises `UnreadableImage` or `BurnedInText`."""
    header, study, name = read_header(source), image.study, pseudonymizer.pseudonym.person
    series = image.id if frame else text(header, "SeriesInstanceUID")  # a clip's frames make a series
    visit = Visit(
        Demographics(name, name=f"{name}^"),
        study_uid=pseudonymizer.uid("study", study.id),
        series_uid=pseudonymizer.uid("series", study.id, series),
        site=Site(image.part if image.part in DEFINED_PARTS else "", image.side),
        series_number=_small_number(header, "SeriesNumber"),
        instance_uid=pseudonymizer.uid("image", image.version.id, frame),
    )
    number = frame or _small_number(header, "InstanceNumber")
    photo = describe(visit, number, kind, None)
    if kind == "photo" and is_endoscopy(header):
        photo.Modality = "ES"
        photo.SOPClassUID = uid.VLEndoscopicImageStorage
    began = pseudonymizer.shifted(f"{_digits(study.date):0<8.8}{_digits(text(header, 'StudyTime'))}")
    photo.StudyDate, photo.StudyTime = began[:8], began[8:]
    if taken := pseudonymizer.shifted(image.taken):
        photo.AcquisitionDate = taken[:8]
        if taken[8:]:
            photo.ContentDate, photo.ContentTime, photo.AcquisitionTime = taken[:8], taken[8:], taken[8:]
    if text(header, "BurnedInAnnotation").upper() == "NO":
        photo.BurnedInAnnotation = "NO"
    _set_spacing(photo, header)
    set_pixels(photo, source, frame, kind)
    return photo


def _digits(date_or_time: str) -> str:
    return re.sub("[^0-9]", "", date_or_time)


def _small_number(header: Dataset, keyword: str) -> int:
    number = whole_number(header, keyword, 1)
    return number if number <= MAX_NUMBER else 1


def _set_spacing(photo: Dataset, header: Dataset) -> None:
    for keyword in ("PixelSpacing", "ImagerPixelSpacing"):
        if spacing := down_and_across(header, keyword):
            setattr(photo, keyword, [DSfloat(step, auto_format=True) for step in spacing])
    if "PixelSpacing" in photo and is_calibrated(header):
        photo.PixelSpacingCalibrationType = text(header, "PixelSpacingCalibrationType")
        photo.PixelSpacingCalibrationDescription = "As in the original"
    down, across = nominal_spacing(header)
    if down != across:
        set_aspect(photo, across / down)
