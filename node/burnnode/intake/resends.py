"""Whether an object that comes under a known UID is the same image again."""

import hashlib
from io import BufferedReader
from pathlib import Path
from typing import cast

from pydicom import Dataset

from burnnode.dicom.attributes import text, whole_number
from burnnode.dicom.header import open_object
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.imaging.limits import MAX_SAMPLED_FRAMES
from burnnode.runner.decoder import Decoder

# Correcting any of these changes the results, whatever the pixels.
MEASURED_BY = (
    "PixelSpacing",
    "PixelSpacingCalibrationType",
    "PatientSize",
    "PatientWeight",
    "NumberOfFrames",
)
DECODED_BY = ("Rows", "Columns", "PhotometricInterpretation", "PlanarConfiguration", "BitsStored")


def is_same_image(first: Path, second: Path, decoder: Decoder) -> bool:
    """A PACS on the way may have added attributes, or compressed it without loss."""
    (header, stored), (other_header, other_stored) = _stored(first), _stored(second)
    if stored is None or other_stored is None or not _agree(header, other_header, MEASURED_BY):
        return False
    if stored == other_stored and _agree(header, other_header, DECODED_BY):
        return header.get("ICCProfile") == other_header.get("ICCProfile")
    if whole_number(header, "NumberOfFrames") > MAX_SAMPLED_FRAMES:
        return False
    try:
        return decoder.pixel_digest(first) == decoder.pixel_digest(second)
    except UnreadableImage:
        return False


def _stored(path: Path) -> tuple[Dataset, bytes | None]:
    with open_object(path) as (header, bulk):
        if bulk is None:
            return header, None
        bulk.stream.seek(bulk.offset)
        return header, hashlib.file_digest(cast(BufferedReader, bulk.stream), "sha256").digest()


def _agree(first: Dataset, second: Dataset, keywords: tuple[str, ...]) -> bool:
    return all(text(first, keyword) == text(second, keyword) for keyword in keywords)
