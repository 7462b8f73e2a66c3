"""Writing a camera's or a recorder's file as DICOM."""

from datetime import datetime
from pathlib import Path

from pydicom import uid
from pydicom.dataset import Dataset

from burnnode.api import Kind
from burnnode.dicom.unreadable import open_file, refusing
from burnnode.dicom.visit import Visit, describe
from burnnode.imaging.containers import Container, is_video
from burnnode.imaging.jpeg import BASELINE, compress, set_jpeg
from burnnode.imaging.photo import Photo, is_photo

QUALITY = 95  # of a photo that has to be compressed again


def when_taken(path: Path) -> datetime | None:
    """What a photo or video says, which a file's own date does not tell. Raises `UnreadableImage`."""
    with refusing("the file"):
        if is_photo(path):
            return Photo(path).exif.taken
        with open_file(path) as file:
            return Container.read(file).taken


def write_wrapped(path: Path, out: Path, visit: Visit, number: int = 1, kind: Kind = "photo") -> None:
    """Raises `UnreadableImage`."""
    if is_video(path):
        from burnnode.imaging.video_wrapping import write_video  # loads OpenCV, which most photos do without

        write_video(path, out, visit, number, kind)
    else:
        wrap_photo(path, visit, number, kind).save_as(out, enforce_file_format=True)


def wrap_photo(path: Path, visit: Visit, number: int = 1, kind: Kind = "photo") -> Dataset:
    """A VL Photographic or Endoscopic image, without the camera's metadata. Raises `UnreadableImage`."""
    with refusing("the photo"):
        photo = Photo(path)
        dataset = describe(visit, number, kind, photo.exif.taken)
        if _keep_stream(dataset, photo):
            return dataset
        pixels = photo.decode()
        if photo.is_lossy:
            set_jpeg(dataset, compress(pixels, QUALITY, "444"), *pixels.shape[:2])
        else:
            dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
            dataset.PhotometricInterpretation, dataset.LossyImageCompression = "RGB", "00"
            dataset.Rows, dataset.Columns = pixels.shape[:2]
            dataset.add_new("PixelData", "OB", pixels.tobytes())
    return dataset


def _keep_stream(dataset: Dataset, photo: Photo) -> bool:
    """Use the camera's own compression where every viewer will show it upright and in the right colours."""
    jpeg = photo.jpeg
    if not jpeg or photo.halved or photo.exif.orientation != 1:
        return False
    if jpeg.process != BASELINE or jpeg.holds_rgb() or not jpeg.has_usual_sampling:
        return False
    if not (stream := jpeg.without_metadata()):
        return False
    set_jpeg(dataset, stream, jpeg.rows, jpeg.columns)
    if profile := jpeg.profile:
        dataset.ICCProfile = profile
    return True
