"""One frame's pixel data, with nothing in it but the picture."""

from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
import simplejpeg
from numpy.typing import NDArray
from pydicom import Dataset, uid
from pydicom.encaps import get_frame

from burnnode.api import Kind
from burnnode.dicom.header import lossy_compression, open_object, transfer_syntax
from burnnode.dicom.unreadable import UnreadableImage, refusing
from burnnode.imaging.jpeg import BASELINE, Jpeg, set_jpeg
from burnnode.imaging.pixels import read_frame
from burnnode.imaging.profiles import without_words
from burnnode.imaging.samples import RGB
from burnnode.imaging.stills import Stills
from burnnode.research.burned_in import may_have_text, without_burned_in_text

_NEEDED_SEGMENTS = {BASELINE, 0xC4, 0xDB, 0xDD}  # the frame, both kinds of table, the restart interval


class BurnedInText(Exception):
    """The picture has text that cannot be taken out."""


def set_pixels(photo: Dataset, source: Path, frame: int | None, kind: Kind) -> None:
    """The stored values where possible, or else what analyzers are given. Raises `UnreadableImage`."""
    with open_object(source) as (header, bulk), refusing("the pixel data"):
        photo.LossyImageCompression = lossy_compression(header).get("LossyImageCompression")
        syntax = transfer_syntax(header)
        if bulk and syntax not in uid.MPEGTransferSyntaxes and not may_have_text(header, kind):
            stills, index = Stills(header, bulk, syntax), (frame or 1) - 1
            if _keep_jpeg(photo, stills, index) or _keep_samples(photo, stills, index):
                return
    decoded = read_frame(source, frame, kind)
    if (pixels := without_burned_in_text(decoded.image.pixels, header, kind)) is None:
        raise BurnedInText
    _set_uncompressed(photo, pixels, 8)
    if decoded.aspect != 1:  # a video states it in its stream
        set_aspect(photo, decoded.aspect)


def set_aspect(photo: Dataset, aspect: float) -> None:
    if not ("PixelSpacing" in photo or "ImagerPixelSpacing" in photo):
        across, down = Fraction(aspect).limit_denominator(1000).as_integer_ratio()
        photo.PixelAspectRatio = [down, across]


def _keep_jpeg(photo: Dataset, stills: Stills, index: int) -> bool:
    """A camera's usual stream, without its metadata and without decoding it in full."""
    if stills.syntax != uid.JPEGBaseline8Bit:
        return False
    stills.bulk.stream.seek(stills.bulk.offset)
    jpeg = Jpeg.parse(get_frame(stills.bulk.stream, index, number_of_frames=stills.count))
    if (jpeg.process, jpeg.rows, jpeg.columns) != (BASELINE, stills.rows, stills.columns):
        return False
    if jpeg.holds_rgb(stills.colour_model == RGB) or not jpeg.has_usual_sampling:
        return False
    stream = replace(
        jpeg, segments=[it for it in jpeg.segments if it[0] in _NEEDED_SEGMENTS]
    ).without_metadata()
    if not (stream and _is_all_picture(stream) and _keep_profile(photo, stills.profile or jpeg.profile)):
        return False
    set_jpeg(photo, stream, jpeg.rows, jpeg.columns)
    return True


def _is_all_picture(stream: bytes) -> bool:
    """Only a decoder can tell whether other bytes lie between the last block and the end marker."""
    try:
        simplejpeg.decode_jpeg(stream, "GRAY", min_height=1, min_width=1, strict=True)
    except ValueError:
        return False
    return True


def _keep_samples(photo: Dataset, stills: Stills, index: int) -> bool:
    stills.bulk.stream.seek(stills.bulk.offset)
    if index >= stills.count:
        raise UnreadableImage(f"the object has no frame {index + 1}")
    [(_, samples)] = stills.samples([index])
    if not _keep_profile(photo, stills.profile or samples.profile):
        return False
    if samples.model == RGB and samples.bits > 8:
        _set_uncompressed(photo, (samples.values & (1 << samples.bits) - 1).astype("<u2"), samples.bits)
        photo.SOPClassUID, photo.ConversionType = uid.SecondaryCaptureImageStorage, "DI"  # VL is 8-bit
        del photo.AcquisitionContextSequence
    else:
        _set_uncompressed(photo, samples.to_rgb(stills.header), 8)
    return True


def _keep_profile(photo: Dataset, profile: bytes | None) -> bool:
    """Whether the stored values can keep their meaning."""
    if profile and (plain := without_words(profile)):
        photo.ICCProfile = plain
    return not profile or "ICCProfile" in photo


def _set_uncompressed(photo: Dataset, pixels: NDArray[Any], bits: int) -> None:
    photo.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    photo.PhotometricInterpretation = RGB
    photo.Rows, photo.Columns = pixels.shape[:2]
    photo.BitsAllocated, photo.BitsStored, photo.HighBit = 8 * pixels.itemsize, bits, bits - 1
    photo.add_new("PixelData", "OB" if pixels.dtype == np.uint8 else "OW", pixels.tobytes())
