"""Objects that depart from the standard, as an analyzer and an uncompressed-only PACS get them."""

from io import BytesIO

import numpy as np
import PIL.Image
import pytest
from pydicom import Dataset, dcmread, uid
from pydicom.encaps import encapsulate, generate_frames

from burnnode.demo.synthetic import draw_burn
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.imaging.photo import read_photo
from burnnode.imaging.pixels import read_frame
from burnnode.imaging.uncompressed import read_uncompressed
from burnnode.network.sender import store_files
from tests.support.encodings import as_display_p3, convert, difference, jpeg_object, jpeg_of
from tests.support.field import FIXTURES, assert_is_the_picture, field_picture
from tests.support.objects import photo_object, save
from tests.support.storescp import storescp

PHOTO, _ = draw_burn(121, 163, 0)
OBJECTS = sorted(FIXTURES.glob("*.dcm"))


def pixels_of(path):
    return read_frame(path, None).image.pixels


@pytest.mark.parametrize("path", OBJECTS, ids=lambda path: path.stem)
def test_analyzer_gets_the_picture(path):
    assert_is_the_picture(pixels_of(path))


@pytest.mark.parametrize("option", ["--prefer-little", "--implicit"])
def test_uncompressed_only_pacs_gets_the_picture(tmp_path, option):
    pixels, region = field_picture(), Dataset()
    region.Rows = 7
    bare = jpeg_object(jpeg_of(pixels), pixels)
    del bare.PlanarConfiguration
    plain = save(photo_object(pixels, AnatomicRegionSequence=[region]), tmp_path / "plain.dcm")
    paths = [*OBJECTS, save(bare, tmp_path / "bare.dcm"), convert(plain, "dcmconv +tb")]
    with storescp(tmp_path / "received", option) as peer:
        assert {receipt.status for receipt in store_files(peer, "BURNNODE", paths)} == {"delivered"}
    received = [dcmread(path) for path in (tmp_path / "received").iterdir()]
    assert {it.SOPInstanceUID for it in received} == {dcmread(path).SOPInstanceUID for path in paths}
    for dataset in received:
        assert dataset.PhotometricInterpretation == "RGB"
        assert_is_the_picture(dataset.pixel_array)
    assert [it.AnatomicRegionSequence[0].Rows for it in received if "AnatomicRegionSequence" in it] == [7]


@pytest.mark.parametrize("command", ["dcmconv +tb", "dcmconv +td", "dcmcrle", "dcmcjpls", "gdcmconv --j2k"])
@pytest.mark.parametrize("grey", [False, True])
def test_lossless_object_is_converted_without_loss(tmp_path, command, grey):
    values = np.stack([PHOTO, PHOTO[::-1]]).astype(np.uint16) << 4 | 5
    dataset = photo_object(values, BitsStored=12, HighBit=11)
    if grey:
        values = values[..., 0]
        dataset.update({"PhotometricInterpretation": "MONOCHROME2", "SamplesPerPixel": 1})
        dataset.PixelData = values.tobytes()
    converted = read_uncompressed(convert(save(dataset, tmp_path / "deep.dcm"), command))
    assert np.array_equal(dcmread(save(converted, tmp_path / "out.dcm")).pixel_array, values)


def test_converted_jpeg_keeps_its_profile_and_is_marked_as_lossy(tmp_path):
    p3, profile = as_display_p3(PHOTO)
    converted = read_uncompressed(save(jpeg_object(jpeg_of(p3, icc_profile=profile), p3), tmp_path / "a"))
    assert (converted.ICCProfile, converted.LossyImageCompression) == (profile, "01")
    assert difference(pixels_of(save(converted, tmp_path / "b")), PHOTO) < 3


def test_damaged_stream_is_not_converted(tmp_path):
    with pytest.raises(UnreadableImage, match="cut short"):
        read_uncompressed(save(jpeg_object(jpeg_of(PHOTO)[:-2000], PHOTO), tmp_path / "cut.dcm"))


def test_rgb_under_a_header_that_claims_a_transform_stays_rgb(tmp_path):
    PIL.Image.fromarray(PHOTO).save(stream := BytesIO(), "JPEG2000", mct=0)
    dataset = jpeg_object(stream.getvalue(), PHOTO, PhotometricInterpretation="YBR_RCT")
    dataset.file_meta.TransferSyntaxUID = uid.JPEG2000Lossless
    assert np.array_equal(pixels_of(save(dataset, tmp_path / "a.dcm")), PHOTO)


def test_lossless_rgb_with_a_stray_jfif_marker_stays_rgb(tmp_path):
    dataset = dcmread(convert(save(photo_object(PHOTO), tmp_path / "a.dcm"), "dcmcjpeg +e1"))
    (stream,) = generate_frames(dataset.PixelData, number_of_frames=1)
    dataset.PixelData = encapsulate([jpeg_of(PHOTO)[:20] + stream[2:]])
    assert np.array_equal(pixels_of(save(dataset, tmp_path / "b.dcm")), PHOTO)


@pytest.mark.parametrize("model", ["RGB", "YCbCr"])
def test_decompressed_data_under_its_old_label_is_read(tmp_path, model):
    values = np.array(PIL.Image.fromarray(PHOTO).convert(model))
    path = save(photo_object(values, PhotometricInterpretation="YBR_FULL_422"), tmp_path / "a.dcm")
    assert difference(pixels_of(path), PHOTO) < 2


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}], ids=str)
@pytest.mark.parametrize("ending", [b"", b"\xff", b"trailer" * 50 + b"\xff\xaa", b"stray bytes\xff\xd9"])
def test_jpeg_with_every_block_is_read_however_it_ends(tmp_path, options, ending):
    (tmp_path / "whole.jpg").write_bytes(stream := jpeg_of(PHOTO, **options))
    (tmp_path / "odd.jpg").write_bytes(stream[:-2] + ending)
    assert np.array_equal(read_photo(tmp_path / "odd.jpg"), read_photo(tmp_path / "whole.jpg"))


@pytest.mark.parametrize("ending", [b"", b"\xff\xd9"])
def test_jpeg_of_unusual_sampling_that_lacks_blocks_is_refused(tmp_path, ending):
    (tmp_path / "cut.jpg").write_bytes((FIXTURES / "sampling-410.jpg").read_bytes()[:-60] + ending)
    with pytest.raises(UnreadableImage, match="cut short"):
        read_photo(tmp_path / "cut.jpg")
