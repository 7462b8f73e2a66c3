"""Photos as cameras save them: reading one, and wrapping one as DICOM."""

import secrets
from dataclasses import dataclass, field
from datetime import datetime
from io import BytesIO
from pathlib import Path
from typing import Self

import numpy as np
import PIL.Image
from PIL import ExifTags, ImageOps
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from pydicom import uid
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.encaps import encapsulate

from burnnode.api import Kind, Pixels
from burnnode.dicom.colour import cmyk_to_srgb, grey_refusal, to_srgb
from burnnode.dicom.header import MANUFACTURER, UnreadableImage, file_start, open_file, refusing
from burnnode.dicom.jpeg import BASELINE, Jpeg
from burnnode.dicom.limits import require_size

MAX_FILE_BYTES = 1 << 30
HEIC_BRANDS = {b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1"}


def is_photo(path: Path) -> bool:
    """Whether the content is JPEG, PNG or HEIC, whatever the file's name."""
    return _format(file_start(path)) is not None


def read_photo(path: Path) -> Pixels:
    """The photo upright and in sRGB, with white behind any transparency. Raises `UnreadableImage`."""
    with refusing("the photo"):
        return _decode(_read_file(path))


def open_picture(path: Path) -> PIL.Image.Image:
    """A picture upright, but with the values that it stores, as a mask needs. Raises `UnreadableImage`."""
    with refusing("the picture"):
        return _open_upright(_read_file(path))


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
        if not self.patient_id.strip():
            raise ValueError("the patient id is empty; give the one that the PACS knows the patient by")
        for what, value in [("id", self.patient_id), ("name", self.patient_name)]:
            if len(value.encode()) > 64 or "\\" in value or not value.isprintable():
                raise ValueError(
                    f"a patient {what} must be one line of up to 64 characters, with no backslash"
                )

    @classmethod
    def for_patient(cls, patient_id: str, name: str = "") -> Self:
        """Raises `ValueError` if DICOM cannot hold the id or the name."""
        return cls(patient_id.strip(), name.strip())

    @classmethod
    def for_test(cls) -> Self:
        return cls(
            f"TEST-{secrets.token_hex(4).upper()}", "TEST^NOT A PATIENT", "burnnode test, not a patient"
        )


def wrap_photo(path: Path, visit: Visit, number: int = 1, kind: Kind = "photo") -> Dataset:
    """A VL Photographic or Endoscopic image, without the camera's metadata. Raises `UnreadableImage`."""
    dataset = describe(visit, number, kind)
    with refusing("the photo"):
        data = _read_file(path)
        jpeg = _colour_jpeg(data)
        if not (jpeg and _keep_stream(dataset, jpeg)):
            pixels = _decode(data)
            dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
            dataset.PhotometricInterpretation = "RGB"
            dataset.Rows, dataset.Columns = pixels.shape[:2]
            dataset.add_new("PixelData", "OB", pixels.tobytes())
    dataset.LossyImageCompression = "00" if _format(data) == "PNG" else "01"
    return dataset


def _format(data: bytes) -> str | None:
    if data[128:132] == b"DICM":  # its preamble may imitate another format
        return None
    if data.startswith(b"\xff\xd8\xff"):
        return "JPEG"
    if data.startswith(b"\x89PNG\r\n\x1a\n"):
        return "PNG"
    return "HEIC" if data[4:8] == b"ftyp" and data[8:12] in HEIC_BRANDS else None


def _read_file(path: Path) -> bytes:
    with open_file(path) as file:
        if not _format(file.read(132)):
            raise UnreadableImage("this is not a JPEG, PNG or HEIC picture; export it as one of those")
        if Path(path).stat().st_size > MAX_FILE_BYTES:
            raise UnreadableImage(
                f"the file is past the limit of {MAX_FILE_BYTES >> 20} MiB; export it smaller"
            )
        file.seek(0)
        return file.read()


def _colour_jpeg(data: bytes) -> Jpeg | None:
    if _format(data) != "JPEG":
        return None
    jpeg = Jpeg.parse(data)
    require_size(jpeg.rows, jpeg.columns)
    return jpeg if (jpeg.bits, jpeg.channels) == (8, 3) else None


def _decode(data: bytes) -> Pixels:
    if jpeg := _colour_jpeg(data):
        return to_srgb(_upright(jpeg.decode(), _orientation(jpeg)), jpeg.icc_profile)
    picture = _open_upright(data)
    profile = picture.info.get("icc_profile")
    if picture.mode == "CMYK":
        return np.array(cmyk_to_srgb(picture, profile))
    if PIL.Image.getmodebase(picture.mode) == "L" and picture.mode != "P":
        raise grey_refusal()
    if picture.has_transparency_data:
        white = PIL.Image.new("RGBA", picture.size, "white")
        picture = PIL.Image.alpha_composite(white, picture.convert("RGBA"))
    return to_srgb(np.array(picture if picture.mode == "RGB" else picture.convert("RGB")), profile)


def _open_upright(data: bytes) -> PIL.Image.Image:
    # Not PIL.Image.open, which tries every format that it knows and has a lower limit of its own.
    picture: PIL.Image.Image
    if _format(data) == "HEIC":
        from pi_heif import HeifImageFile

        picture = HeifImageFile(BytesIO(data))
    else:
        picture = (PngImageFile if _format(data) == "PNG" else JpegImageFile)(BytesIO(data))
    require_size(picture.height, picture.width)
    ImageOps.exif_transpose(picture, in_place=True)
    return picture


def _orientation(jpeg: Jpeg) -> int:
    exif = PIL.Image.Exif()
    try:
        exif.load(jpeg.exif)
        orientation = exif.get(ExifTags.Base.Orientation, 1)
    except Exception:  # noqa: BLE001 - viewers show a photo with broken EXIF as it is stored
        return 1
    return int(orientation) if orientation in range(1, 9) else 1


def _upright(pixels: Pixels, orientation: int) -> Pixels:
    if orientation == 1:
        return pixels
    import cv2  # several times quicker at this than NumPy or Pillow

    turned = cv2.transpose(pixels) if orientation >= 5 else pixels
    flip = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}.get(orientation)
    return np.asarray(turned if flip is None else cv2.flip(turned, flip, turned), np.uint8)


def _keep_stream(dataset: Dataset, jpeg: Jpeg) -> bool:
    """Use the camera's own compression where every viewer will show it upright and in the right colours."""
    if jpeg.process != BASELINE or jpeg.holds_rgb() or _orientation(jpeg) != 1:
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
