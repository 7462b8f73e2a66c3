import struct
import tracemalloc
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import pytest
from PIL import ImageOps
from pydicom import uid

from burnnode.demo.synthetic import draw_burn
from burnnode.dicom.header import is_own_result, read_whole_header
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.dicom.visit import Visit
from burnnode.imaging.photo import is_photo, read_photo
from burnnode.imaging.pixels import read_frames
from burnnode.imaging.wrapping import wrap_photo
from tests.support import dciodvfy
from tests.support.encodings import as_display_p3, convert, difference, exif_with, jpeg_of
from tests.support.field import FIXTURES, WOUND, assert_is_the_picture
from tests.support.objects import photo_object, save

PHOTO, _ = draw_burn(97, 131, 0)
P3, PROFILE = as_display_p3(PHOTO)
# draw_burn(96, 128, 0) as a phone saves it: on its side with a rotation to apply, and in Display P3.
HEIC = Path(__file__).parent / "fixtures" / "synthetic-turned-p3.heic"

FORMS = {
    "baseline.jpg": lambda path: path.write_bytes(jpeg_of(PHOTO)),
    "progressive.jpg": lambda path: path.write_bytes(jpeg_of(PHOTO, progressive=True)),
    "restarts.jpg": lambda path: path.write_bytes(jpeg_of(PHOTO, restart_marker_rows=1, subsampling=2)),
    "rgb.jpg": lambda path: path.write_bytes(jpeg_of(PHOTO, keep_rgb=True)),
    "p3.jpg": lambda path: path.write_bytes(jpeg_of(P3, icc_profile=PROFILE)),
    "turned.jpg": lambda path: path.write_bytes(jpeg_of(np.rot90(PHOTO), exif=exif_with(6))),
    "broken-exif.jpg": lambda path: path.write_bytes(jpeg_of(PHOTO, exif=b"Exif\0\0nonsense")),
    "cmyk.jpg": lambda path: PIL.Image.fromarray(PHOTO).convert("CMYK").save(path, quality=98),
    "plain.png": lambda path: PIL.Image.fromarray(PHOTO).save(path),
    "p3.png": lambda path: PIL.Image.fromarray(P3).save(path, icc_profile=PROFILE),
    "turned.png": lambda path: PIL.Image.fromarray(np.rot90(PHOTO)).save(path, exif=exif_with(6)),
    "alpha.png": lambda path: PIL.Image.fromarray(PHOTO).convert("RGBA").save(path),
    "palette.png": lambda path: PIL.Image.fromarray(PHOTO).quantize(256).save(path),
    "plain.bmp": lambda path: PIL.Image.fromarray(PHOTO).save(path),
    "p3.tiff": lambda path: PIL.Image.fromarray(P3).save(path, icc_profile=PROFILE, compression="tiff_lzw"),
    "turned.tiff": lambda path: PIL.Image.fromarray(np.rot90(PHOTO)).save(path, exif=exif_with(6)),
    "turned.webp": lambda path: PIL.Image.fromarray(np.rot90(PHOTO)).save(
        path, exif=exif_with(6), lossless=True
    ),
    "turned.avif": lambda path: PIL.Image.fromarray(np.rot90(PHOTO)).save(
        path, exif=exif_with(6), quality=100, subsampling="4:4:4", speed=10
    ),
    "deep.png": lambda path: cv2.imwrite(str(path), PHOTO[..., ::-1].astype(np.uint16) * 257),
}
KEPT = {"baseline", "restarts", "p3", "broken-exif"}


def photo_file(folder, name):
    FORMS[name](folder / name)
    return folder / name


@pytest.mark.parametrize("name", FORMS)
def test_photo_is_upright_srgb_and_the_same_once_wrapped(tmp_path, name):
    path = photo_file(tmp_path, name)
    assert is_photo(path)
    assert difference(read_photo(path), PHOTO) < 3
    wrapped = save(wrap_photo(path, Visit.for_test()), tmp_path / "wrapped.dcm")
    compressed_again = path.suffix in (".jpg", ".webp", ".avif") and path.stem not in KEPT
    loss = difference(next(read_frames(wrapped)).image.pixels, read_photo(path))
    assert loss <= (2.5 if compressed_again else 0)


@pytest.mark.parametrize("name", ["hlg.heic", "pq.heic", "no-end-marker.jpg", "sampling-410.jpg"])
def test_hdr_and_blemished_photos_give_the_picture(tmp_path, name):
    wrapped = save(wrap_photo(FIXTURES / name, Visit.for_test()), tmp_path / "wrapped.dcm")
    assert_is_the_picture(next(read_frames(wrapped)).image.pixels)


def test_turned_jpeg_stays_small(tmp_path):
    path = tmp_path / "turned.jpg"
    path.write_bytes(jpeg_of(draw_burn(600, 800, 0)[0], exif=exif_with(6), quality=90, subsampling=2))
    assert len(wrap_photo(path, Visit.for_test()).PixelData) < 3 * path.stat().st_size


def test_200_megapixels_are_halved_as_they_are_decoded(tmp_path):
    stream = jpeg_of(np.full((16, 16_320, 3), WOUND, np.uint8), subsampling=2, restart_marker_rows=1)
    start = stream.index(b"\xff\xda") + 14
    rows = b"".join(stream[start:-2] + bytes([0xFF, 0xD0 + row % 8]) for row in range(765))
    header = stream[:start].replace(struct.pack(">HH", 16, 16_320), struct.pack(">HH", 12_240, 16_320))
    (tmp_path / "huge.jpg").write_bytes(header + rows[:-2] + stream[-2:])
    tracemalloc.start()
    wrapped = wrap_photo(tmp_path / "huge.jpg", Visit.for_test())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (wrapped.Rows, wrapped.Columns) == (6120, 8160)
    assert peak < 200e6
    pixels = next(read_frames(save(wrapped, tmp_path / "wrapped.dcm"))).image.pixels
    assert pixels[-1, -1].tolist() == pytest.approx(WOUND, abs=3)


def test_raw_file_is_not_taken_for_its_thumbnail(tmp_path):
    PIL.Image.fromarray(PHOTO).save(tmp_path / "raw.dng", "TIFF", tiffinfo={254: 1})
    with pytest.raises(UnreadableImage, match="thumbnail"):
        read_photo(tmp_path / "raw.dng")


def test_heic_is_upright_and_srgb():
    assert is_photo(HEIC)
    assert difference(read_photo(HEIC), draw_burn(96, 128, 0)[0]) < 4


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_exif_orientation_matches_pillow(tmp_path, orientation):
    path = tmp_path / "photo.jpg"
    path.write_bytes(jpeg_of(PHOTO, exif=exif_with(orientation)))
    with PIL.Image.open(path) as picture:
        assert difference(read_photo(path), np.array(ImageOps.exif_transpose(picture))) < 0.5


def test_transparency_shows_white(tmp_path):
    PIL.Image.new("RGBA", (4, 4), (200, 0, 0, 0)).save(tmp_path / "clear.png")
    assert (read_photo(tmp_path / "clear.png") == 255).all()


def test_format_is_told_by_content(tmp_path):
    assert is_photo(photo_file(tmp_path, "plain.png").rename(tmp_path / "photo.dcm"))
    assert not is_photo(save(photo_object(PHOTO), tmp_path / "object.jpg"))
    assert not is_photo(tmp_path / "absent.jpg")
    with pytest.raises(UnreadableImage, match="not a JPEG, PNG, HEIC"):
        read_photo(tmp_path / "object.jpg")


@pytest.mark.parametrize("name", ["baseline.jpg", "progressive.jpg", "plain.png"])
@pytest.mark.parametrize("reader", [read_photo, lambda path: wrap_photo(path, Visit.for_test())])
def test_cut_photo_is_refused(tmp_path, name, reader):
    path = photo_file(tmp_path, name)
    path.write_bytes(path.read_bytes()[:-2000])
    with pytest.raises(UnreadableImage, match="cut short"):
        reader(path)


@pytest.mark.parametrize(
    ("mode", "name"), [("L", "a.jpg"), ("L", "a.png"), ("LA", "a.png"), ("I;16", "a.png")]
)
def test_grey_photo_is_refused(tmp_path, mode, name):
    PIL.Image.new(mode, (9, 9)).save(tmp_path / name)
    with pytest.raises(UnreadableImage, match="grey"):
        read_photo(tmp_path / name)


def test_small_file_of_a_huge_picture_is_refused(tmp_path):
    PIL.Image.new("1", (12_000, 12_000)).save(tmp_path / "huge.png")
    with pytest.raises(UnreadableImage, match="past the limit of 128 megapixels"):
        read_photo(tmp_path / "huge.png")


@pytest.mark.parametrize("kind", ["photo", "bronchoscopy"])
@pytest.mark.parametrize("name", ["p3.jpg", "turned.jpg", "plain.png"])
def test_wrapped_photo_is_valid_and_not_a_result(tmp_path, name, kind):
    visit = Visit.for_patient("P-1", "Nguyễn^Đức")
    path = save(wrap_photo(photo_file(tmp_path, name), visit, 2, kind), tmp_path / "wrapped.dcm")
    assert dciodvfy.errors(path) == []
    header = read_whole_header(path)
    assert (header.PatientName, header.InstanceNumber) == ("Nguyễn^Đức", 2)
    assert header.Modality == {"photo": "XC", "bronchoscopy": "ES"}[kind]
    assert not is_own_result(header)


def test_jpeg_is_kept_without_any_metadata(tmp_path):
    exif = exif_with(1)
    exif[PIL.ExifTags.Base.Artist] = "SECRET"
    stream = jpeg_of(PHOTO, exif=exif, comment="SECRET", xmp=b"SECRET")
    (tmp_path / "photo.jpg").write_bytes(stream + jpeg_of(PHOTO[:8], exif=exif))  # as a phone's depth map
    wrapped = wrap_photo(tmp_path / "photo.jpg", Visit.for_test())
    path = save(wrapped, tmp_path / "wrapped.dcm")
    assert wrapped.file_meta.TransferSyntaxUID == uid.JPEGBaseline8Bit
    assert stream[stream.index(b"\xff\xda") :] in wrapped.PixelData
    assert b"SECRET" not in path.read_bytes()
    assert difference(next(read_frames(convert(path, "dcmdjpeg"))).image.pixels, PHOTO) < 2


def test_each_test_visit_is_new_and_marked():
    first, second = Visit.for_test(), Visit.for_test()
    assert first.patient.patient_id != second.patient.patient_id
    assert first.study_uid != second.study_uid
    assert first.patient.patient_id.startswith("TEST")


@pytest.mark.parametrize("patient_id", [" ", "a\\b", "a\nb", "x" * 65])
def test_id_that_dicom_cannot_hold_is_refused(patient_id):
    with pytest.raises(ValueError, match="patient id"):
        Visit.for_patient(patient_id)
