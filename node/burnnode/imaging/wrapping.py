"""Writing a camera's or a recorder's file as DICOM."""

from pathlib import Path
from typing import TYPE_CHECKING

from pydicom import uid
from pydicom.dataset import Dataset
from pydicom.encaps import encapsulate, encapsulate_buffer
from pydicom.valuerep import DSfloat

from burnnode.api import Kind
from burnnode.dicom.header import is_dicom
from burnnode.dicom.unreadable import UnreadableImage, file_start, open_file, refusing
from burnnode.dicom.visit import Visit, describe
from burnnode.imaging.jpeg import BASELINE, Jpeg
from burnnode.imaging.limits import MAX_VIDEO_FILE_BYTES
from burnnode.imaging.photo import colour_jpeg, decode, exif_orientation, format_of, is_photo, read_file

if TYPE_CHECKING:
    from burnnode.imaging.video import Video

MP4_BOXES = {b"ftyp", b"moov", b"mdat", b"wide", b"free"}
MPEG_STARTS = (b"\0\0\1\xba", b"\0\0\1\xb3")  # a program stream, and a bare MPEG-2 stream
TRANSPORT_STARTS = (b"\x47\x40", b"\x47\x1f\xff")  # the sync byte, then a table or padding
METHODS = {"MPEG-2": "ISO_13818_2", "H.264": "ISO_14496_10", "HEVC": "ISO_23008_2"}


def is_video(path: Path) -> bool:
    """Whether the content is MP4, QuickTime or MPEG, whatever the file's name."""
    start = file_start(path)
    starts_like_one = start[4:8] in MP4_BOXES or start.startswith(MPEG_STARTS + TRANSPORT_STARTS)
    return starts_like_one and not is_dicom(path) and not is_photo(path)


def write_wrapped(path: Path, out: Path, visit: Visit, number: int = 1, kind: Kind = "photo") -> None:
    """A video is copied as it is, a piece at a time. Raises `UnreadableImage`."""
    if not is_video(path):
        wrap_photo(path, visit, number, kind).save_as(out, enforce_file_format=True)
        return
    from burnnode.imaging.video import Video  # loads OpenCV, which telling files apart does without

    with open_file(path) as file:
        if path.stat().st_size > MAX_VIDEO_FILE_BYTES:
            raise UnreadableImage("the video is past the limit of 4 GiB; split it")
        with refusing("the video"):
            dataset = _describe_video(Video.open(file), visit, number, kind)
        file.seek(0)
        dataset.add_new("PixelData", "OB", encapsulate_buffer([file], has_bot=False))  # type: ignore[list-item]
        dataset["PixelData"].is_undefined_length = True
        dataset.save_as(out, enforce_file_format=True)


def _describe_video(video: "Video", visit: Visit, number: int, kind: Kind) -> Dataset:
    dataset = describe(visit, number, kind)
    dataset.SOPClassUID = dataset.file_meta.MediaStorageSOPClassUID = (
        uid.VideoEndoscopicImageStorage if kind == "bronchoscopy" else uid.VideoPhotographicImageStorage
    )
    dataset.file_meta.TransferSyntaxUID = _transfer_syntax(video)
    # Viewers expect a series to hold stills or one video.
    dataset.SeriesInstanceUID, dataset.SeriesNumber = uid.generate_uid(None), 1 + number
    dataset.SeriesDescription = "Bronchoscopy video" if kind == "bronchoscopy" else "Video"
    region = Dataset()
    region.CodingSchemeDesignator = "SCT"
    region.CodeValue, region.CodeMeaning = (
        ("955009", "Bronchus") if kind == "bronchoscopy" else ("39937001", "Skin")
    )
    dataset.AnatomicRegionSequence = [region]
    dataset.Rows, dataset.Columns, dataset.NumberOfFrames = video.rows, video.columns, video.count
    dataset.FrameIncrementPointer = "FrameTime"
    dataset.FrameTime = DSfloat(1000 / video.frames_per_second, auto_format=True)
    dataset.CineRate = round(video.frames_per_second)
    dataset.PhotometricInterpretation = "YBR_PARTIAL_420"
    if dataset.file_meta.TransferSyntaxUID == uid.HEVCM10P51:
        dataset.BitsAllocated, dataset.BitsStored, dataset.HighBit = 16, 10, 9
    dataset.LossyImageCompression, dataset.LossyImageCompressionMethod = "01", METHODS[video.codec]
    return dataset


def _transfer_syntax(video: "Video") -> uid.UID:
    """PS3.5 8.2.5 to 8.2.11."""
    if video.codec == "MPEG-2":
        return uid.MPEG2MPML if video.rows <= 576 and video.columns <= 720 else uid.MPEG2MPHL
    if video.codec == "H.264":
        return uid.MPEG4HP422D if video.rows > 720 and video.frames_per_second > 31 else uid.MPEG4HP41
    return uid.HEVCM10P51 if video.ten_bits else uid.HEVCMP51


def wrap_photo(path: Path, visit: Visit, number: int = 1, kind: Kind = "photo") -> Dataset:
    """A VL Photographic or Endoscopic image, without the camera's metadata. Raises `UnreadableImage`."""
    dataset = describe(visit, number, kind)
    with refusing("the photo"):
        data = read_file(path)
        jpeg = colour_jpeg(data)
        if not (jpeg and _keep_stream(dataset, jpeg)):
            pixels = decode(data)
            dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
            dataset.PhotometricInterpretation = "RGB"
            dataset.Rows, dataset.Columns = pixels.shape[:2]
            dataset.add_new("PixelData", "OB", pixels.tobytes())
    dataset.LossyImageCompression = "00" if format_of(data) == "PNG" else "01"
    return dataset


def _keep_stream(dataset: Dataset, jpeg: Jpeg) -> bool:
    """Use the camera's own compression where every viewer will show it upright and in the right colours."""
    if jpeg.process != BASELINE or jpeg.holds_rgb() or exif_orientation(jpeg) != 1:
        return False
    if not (stream := jpeg.without_metadata()):
        return False
    dataset.file_meta.TransferSyntaxUID = uid.JPEGBaseline8Bit
    dataset.PhotometricInterpretation = "YBR_FULL_422"  # whatever the subsampling: PS3.3 C.8.12.1.1.1
    dataset.Rows, dataset.Columns = jpeg.rows, jpeg.columns
    dataset.LossyImageCompressionMethod = "ISO_10918_1"
    if profile := jpeg.icc_profile:
        dataset.ICCProfile = profile
    dataset.add_new("PixelData", "OB", encapsulate([stream]))
    dataset["PixelData"].is_undefined_length = True
    return True
