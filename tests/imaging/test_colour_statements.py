"""However a file states its colour space, an analyzer gets sRGB."""

import struct

import numpy as np
import PIL.Image
import pytest
from PIL.ExifTags import IFD, Base
from PIL.PngImagePlugin import PngInfo
from pydicom import Dataset

from burnnode.dicom.visit import Visit
from burnnode.imaging.pixels import read_frame
from burnnode.imaging.wrapping import wrap_photo
from tests.support.encodings import as_display_p3, difference, jpeg_object, jpeg_of
from tests.support.field import field_picture
from tests.support.objects import photo_object, save

PHOTO = field_picture()
P3, PROFILE = as_display_p3(PHOTO)
LINEAR = ((PHOTO / 255 + 0.055) / 1.055) ** 2.4
TO_ADOBE_RGB = [[0.7152, 0.2848, 0], [0, 1, 0], [0, 0.0412, 0.9588]]
TO_ROMM_RGB = [[0.5293, 0.3301, 0.1406], [0.0984, 0.8735, 0.0281], [0.0169, 0.1177, 0.8654]]


def encoded(matrix, gamma):
    return ((LINEAR @ np.transpose(matrix)) ** (1 / gamma) * 255).round().astype(np.uint8)


def assert_srgb(dataset, folder):
    assert difference(read_frame(save(dataset, folder / "a.dcm"), None).image.pixels, PHOTO) < 3


@pytest.mark.parametrize(
    ("name", "pixels"),
    [("ADOBERGB", encoded(TO_ADOBE_RGB, 2.2)), ("ROMMRGB", encoded(TO_ROMM_RGB, 1.8)), ("DISPLAYP3", P3)],
)
def test_dicom_colour_space(tmp_path, name, pixels):
    assert_srgb(photo_object(pixels, ColorSpace=name), tmp_path)


def test_profile_in_an_optical_path(tmp_path):
    (path := Dataset()).ICCProfile = PROFILE
    assert_srgb(photo_object(P3, OpticalPathSequence=[path]), tmp_path)


def test_adobe_rgb_stated_only_in_exif(tmp_path):
    exif = PIL.Image.Exif()
    exif[IFD.Exif] = {Base.ColorSpace: 0xFFFF, IFD.Interop: {1: "R03"}}
    (tmp_path / "a.jpg").write_bytes(stream := jpeg_of(encoded(TO_ADOBE_RGB, 2.2), exif=exif))
    assert_srgb(wrap_photo(tmp_path / "a.jpg", Visit.for_test()), tmp_path)
    assert_srgb(jpeg_object(stream, PHOTO), tmp_path)


@pytest.mark.parametrize(
    ("chunk", "content", "pixels"),
    [
        (b"cICP", bytes([12, 13, 0, 1]), P3),
        (b"cHRM", struct.pack(">8I", 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000), P3),
        (b"cHRM", bytes(32), PHOTO),
        (b"gAMA", struct.pack(">I", 55556), encoded(np.eye(3), 1.8)),
        (b"gAMA", struct.pack(">I", 45455), PHOTO),
    ],
    ids=["code points", "primaries", "nonsense", "gamma", "usual gamma"],
)
def test_png_chunk(tmp_path, chunk, content, pixels):
    (info := PngInfo()).add(chunk, content)
    PIL.Image.fromarray(pixels).save(tmp_path / "a.png", pnginfo=info)
    assert_srgb(wrap_photo(tmp_path / "a.png", Visit.for_test()), tmp_path)


def test_avif_code_points(tmp_path):
    PIL.Image.fromarray(P3).save(path := tmp_path / "a.avif", quality=100, subsampling="4:4:4", speed=10)
    path.write_bytes(path.read_bytes().replace(b"nclx\0\1", b"nclx\0\x0c"))
    assert_srgb(wrap_photo(path, Visit.for_test()), tmp_path)
