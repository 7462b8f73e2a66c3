"""Photos as cameras save them: JPEG, PNG or HEIC, turned upright and brought to sRGB."""

from io import BytesIO
from pathlib import Path

import numpy as np
import PIL.Image
from PIL import ExifTags, ImageOps
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile

from burnnode.api import Pixels
from burnnode.dicom.unreadable import UnreadableImage, file_start, open_file, refusing
from burnnode.imaging.colour import cmyk_to_srgb, grey_refusal, to_srgb
from burnnode.imaging.jpeg import Jpeg
from burnnode.imaging.limits import require_size

MAX_FILE_BYTES = 1 << 30
HEIC_BRANDS = {b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1"}


def is_photo(path: Path) -> bool:
    """Whether the content is JPEG, PNG or HEIC, whatever the file's name."""
    return format_of(file_start(path)) is not None


def read_photo(path: Path) -> Pixels:
    """The photo upright and in sRGB, with white behind any transparency. Raises `UnreadableImage`."""
    with refusing("the photo"):
        return decode(read_file(path))


def open_picture(path: Path) -> PIL.Image.Image:
    """A picture upright, but with the values that it stores, as a mask needs. Raises `UnreadableImage`."""
    with refusing("the picture"):
        return _open_upright(read_file(path))


def format_of(data: bytes) -> str | None:
    if data[128:132] == b"DICM":  # its preamble may imitate another format
        return None
    if data.startswith(b"\xff\xd8\xff"):
        return "JPEG"
    if data.startswith(b"\x89PNG\r\n\x1a\n"):
        return "PNG"
    return "HEIC" if data[4:8] == b"ftyp" and data[8:12] in HEIC_BRANDS else None


def read_file(path: Path) -> bytes:
    with open_file(path) as file:
        if not format_of(file.read(132)):
            raise UnreadableImage("this is not a JPEG, PNG or HEIC picture; export it as one of those")
        if Path(path).stat().st_size > MAX_FILE_BYTES:
            raise UnreadableImage(
                f"the file is past the limit of {MAX_FILE_BYTES >> 20} MiB; export it smaller"
            )
        file.seek(0)
        return file.read()


def colour_jpeg(data: bytes) -> Jpeg | None:
    if format_of(data) != "JPEG":
        return None
    jpeg = Jpeg.parse(data)
    require_size(jpeg.rows, jpeg.columns)
    return jpeg if (jpeg.bits, jpeg.channels) == (8, 3) else None


def decode(data: bytes) -> Pixels:
    if jpeg := colour_jpeg(data):
        return to_srgb(_upright(jpeg.decode(), exif_orientation(jpeg)), jpeg.icc_profile)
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
    if format_of(data) == "HEIC":
        from pi_heif import HeifImageFile

        picture = HeifImageFile(BytesIO(data))
    else:
        picture = (PngImageFile if format_of(data) == "PNG" else JpegImageFile)(BytesIO(data))
    require_size(picture.height, picture.width)
    ImageOps.exif_transpose(picture, in_place=True)
    return picture


def exif_orientation(jpeg: Jpeg) -> int:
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
