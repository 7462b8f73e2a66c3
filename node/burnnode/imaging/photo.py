"""Photos as cameras and recorders save them, turned upright and brought to sRGB."""

import re
from contextlib import suppress
from functools import cache, cached_property
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
from PIL import ExifTags, ImageOps

from burnnode.api import Pixels
from burnnode.dicom.header import is_dicom
from burnnode.dicom.unreadable import UnreadableImage, file_start, open_file, refusing
from burnnode.imaging.colour import cmyk_to_srgb, coded_to_srgb, grey_refusal, to_srgb
from burnnode.imaging.exif import Exif
from burnnode.imaging.jpeg import Jpeg
from burnnode.imaging.limits import MAX_HALVED_PIXELS, MAX_PIXELS, require_size
from burnnode.imaging.profiles import BT_709, SRGB_CURVE, gamma, make_profile

MAX_FILE_BYTES = 1 << 30
FORMAT_NAMES = "JPEG, PNG, HEIC, AVIF, WebP, TIFF or BMP"
# Pillow does not give these two formats' code points for primaries and transfer, which precede the pixels.
CODE_POINTS = {"PNG": rb"\0\0\0\x04cICP(.)(.)", "AVIF": rb"colrnclx\0(.)\0(.)"}


def is_photo(path: Path) -> bool:
    """Whether the content is a picture in a format that is read, whatever the file's name."""
    return not is_dicom(path) and _format_of(file_start(path)) is not None  # a preamble may imitate TIFF


def read_photo(path: Path) -> Pixels:
    """The photo upright and in sRGB, with white behind any transparency. Raises `UnreadableImage`."""
    with refusing("the photo"):
        return Photo(path).decode()


def open_picture(path: Path) -> PIL.Image.Image:
    """A picture upright, but with the values that it stores, as a mask needs. Raises `UnreadableImage`."""
    with refusing("the picture"):
        return Photo(path).upright()


class Photo:
    """Use within `refusing`. A colour JPEG is decoded by `jpeg`, which is strict and quick."""

    def __init__(self, path: Path) -> None:
        with open_file(path) as file:
            if not is_photo(path):
                raise UnreadableImage(f"this is not a {FORMAT_NAMES} picture; export it as one of those")
            if Path(path).stat().st_size > MAX_FILE_BYTES:
                raise UnreadableImage(
                    f"the file is past the limit of {MAX_FILE_BYTES >> 20} MiB; export it smaller"
                )
            self._data = file.read()
        self._format = str(_format_of(self._data[:32]))
        jpeg = Jpeg.parse(self._data) if self._format == "JPEG" else None
        self.jpeg = jpeg if jpeg and (jpeg.bits, jpeg.channels) == (8, 3) else None
        self.halved = False
        if self.jpeg:
            rows, columns = self.jpeg.rows, self.jpeg.columns
            self.halved = MAX_PIXELS < rows * columns <= MAX_HALVED_PIXELS
            require_size(rows >> self.halved, columns >> self.halved)
        self.exif = Exif.of(self.jpeg.exif if self.jpeg else self._picture)

    @cached_property
    def _picture(self) -> PIL.Image.Image:
        picture = _openers()[self._format][0](BytesIO(self._data))
        require_size(picture.height, picture.width)
        return picture

    @property
    def is_lossy(self) -> bool:
        if self._format == "TIFF":
            return "jpeg" in self._picture.info["compression"]
        return self._format not in ("PNG", "BMP")

    def upright(self) -> PIL.Image.Image:
        ImageOps.exif_transpose(self._picture, in_place=True)
        return self._picture

    def decode(self) -> Pixels:
        if jpeg := self.jpeg:
            return to_srgb(_turned(jpeg.decode(halved=self.halved), self.exif.orientation), jpeg.profile)
        if self._format == "TIFF" and self.exif.tags.get(ExifTags.Base.NewSubfileType, 0) & 1:
            raise UnreadableImage("the file opens with a thumbnail, as raw files do; export a JPEG")
        picture = self.upright()
        if picture.mode == "CMYK":
            return np.array(cmyk_to_srgb(picture, picture.info.get("icc_profile")))
        if PIL.Image.getmodebase(picture.mode) == "L" and picture.mode != "P":
            raise grey_refusal()
        if picture.has_transparency_data:
            white = PIL.Image.new("RGBA", picture.size, "white")
            picture = PIL.Image.alpha_composite(white, picture.convert("RGBA"))
        return self._to_srgb(np.array(picture if picture.mode == "RGB" else picture.convert("RGB")))

    def _to_srgb(self, pixels: Pixels) -> Pixels:
        """By the statement that the file's format ranks first."""
        info = self._picture.info
        profile, codes = info.get("icc_profile"), self._code_points()
        if codes and (self._format == "PNG" or not profile):
            return coded_to_srgb(pixels, *codes)
        if not profile and "srgb" not in info and ("gamma" in info or "chromaticity" in info):
            exponent = 1 / (info.get("gamma") or 1 / 2.2)  # programs write 2.2 when they mean sRGB
            curve = SRGB_CURVE if abs(exponent - 2.2) < 0.05 else gamma(exponent)
            primaries = info.get("chromaticity", BT_709)
            with suppress(ValueError):  # numbers that describe no colours
                profile = make_profile(primaries if all(primaries[1::2]) else BT_709, curve)
        return to_srgb(pixels, profile or self.exif.profile)

    def _code_points(self) -> tuple[int, int] | None:
        if nclx := self._picture.info.get("nclx_profile"):
            return nclx["color_primaries"], nclx["transfer_characteristics"]
        pattern = CODE_POINTS.get(self._format)
        found = pattern and re.search(pattern, self._data[: 1 << 16], re.DOTALL)
        return (ord(found[1]), ord(found[2])) if found else None


@cache
def _openers() -> dict[str, Any]:
    """Not PIL.Image.open, whose lower limit on pixels can be changed only for the whole process."""
    import pi_heif
    from PIL import AvifImagePlugin, TiffImagePlugin, WebPImagePlugin  # noqa: F401 - each registers itself

    PIL.Image.preinit()
    pi_heif.register_heif_opener()
    return {name: PIL.Image.OPEN[name] for name in ("JPEG", "PNG", "HEIF", "AVIF", "WEBP", "TIFF", "BMP")}


def _format_of(start: bytes) -> str | None:
    return next((name for name, (_, accepts) in _openers().items() if accepts(start) is True), None)


def _turned(pixels: Pixels, orientation: int) -> Pixels:
    if orientation == 1:
        return pixels
    import cv2  # several times quicker at this than NumPy or Pillow

    turned = cv2.transpose(pixels) if orientation >= 5 else pixels
    flip = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}.get(orientation)
    return np.asarray(turned if flip is None else cv2.flip(turned, flip, turned), np.uint8)
