"""Whether two objects that come under one UID show the same picture."""

import hashlib
from io import BufferedReader
from pathlib import Path
from typing import cast

from pydicom import Dataset

from burnnode.dicom.attributes import text, whole_number
from burnnode.dicom.header import is_dicom, open_object
from burnnode.dicom.unreadable import UnreadableImage, open_file
from burnnode.imaging.limits import MAX_SAMPLED_FRAMES
from burnnode.runner.decoder import Decoder

DECODED_BY = ("Rows", "Columns", "PhotometricInterpretation", "PlanarConfiguration", "BitsStored")


def has_same_pixels(first: Path, second: Path, decoder: Decoder) -> bool:
    """A PACS on the way may have compressed it without loss. Objects with no pixels count as the same."""
    if first == second:
        return True
    (header, stored), (other_header, other_stored) = _stored(first), _stored(second)
    frames, other_frames = (whole_number(it, "NumberOfFrames", 1) for it in (header, other_header))
    if stored == other_stored and all(text(header, it) == text(other_header, it) for it in DECODED_BY):
        return frames == other_frames and header.get("ICCProfile") == other_header.get("ICCProfile")
    if stored is None or other_stored is None or frames != other_frames or frames > MAX_SAMPLED_FRAMES:
        return False
    try:
        return decoder.pixel_digest(first) == decoder.pixel_digest(second)
    except UnreadableImage:
        return False


def fingerprint(path: Path) -> str:
    """Of a file's content. An archive writes an object's header anew each time, so only its UID counts."""
    if not is_dicom(path):
        with open_file(path) as file:
            return hashlib.file_digest(cast(BufferedReader, file), "sha256").hexdigest()
    header, pixels = _stored(path)
    return hashlib.sha256(text(header, "SOPInstanceUID").encode() + (pixels or b"")).hexdigest()


def _stored(path: Path) -> tuple[Dataset, bytes | None]:
    with open_object(path) as (header, bulk):
        if bulk is None:
            return header, None
        bulk.stream.seek(bulk.offset)
        return header, hashlib.file_digest(cast(BufferedReader, bulk.stream), "sha256").digest()
