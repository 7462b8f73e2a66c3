import tracemalloc
from io import BytesIO
from pathlib import Path

import numpy as np
import PIL.Image
import pydicom
import pytest
from PIL import ImageCms
from pydicom import uid
from pydicom.encaps import encapsulate, generate_frames

from burnnode.demo.synthetic import draw_burn
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.imaging.limits import MAX_SAMPLED_FRAMES
from burnnode.imaging.pixels import read_frames
from tests.support.encodings import (
    DISPLAY_P3,
    LOSSLESS,
    LOSSY,
    SRGB,
    as_display_p3,
    convert,
    difference,
    exif_with,
    icc_profile,
    jpeg_object,
    jpeg_of,
)
from tests.support.objects import photo_object, save

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # pytest undoes the filter that header.py sets

PHOTO, _ = draw_burn(121, 163, 0)
PYDICOM_FILES = Path(pydicom.__file__).parent / "data" / "test_files"


@pytest.fixture
def file(tmp_path):
    return lambda dataset: save(dataset, tmp_path / "image.dcm")


def pixels_of(path):
    (frame,) = read_frames(path)
    assert frame.number is None
    assert frame.image.pixels.flags.writeable
    return frame.image.pixels


@pytest.mark.parametrize("command", LOSSLESS)
def test_lossless_encoding_gives_the_plain_twin(file, command):
    assert np.array_equal(pixels_of(convert(file(photo_object(PHOTO)), command)), PHOTO)


@pytest.mark.parametrize("command", LOSSY)
def test_lossy_encoding_keeps_the_colours(file, command):
    assert difference(pixels_of(convert(file(photo_object(PHOTO)), command)), PHOTO) < 3


@pytest.mark.parametrize(
    "command", ["dcmconv +te", "dcmconv +tb", "dcmcrle", "dcmcjpeg +e1", "gdcmconv --j2k", "dcmcjpls"]
)
@pytest.mark.parametrize("bits", [12, 16])
def test_deep_colour_is_scaled_to_8_bits(file, command, bits):
    deep = photo_object(PHOTO.astype(np.uint16) << (bits - 8) | 5, BitsStored=bits, HighBit=bits - 1)
    assert np.array_equal(pixels_of(convert(file(deep), command)), PHOTO)


@pytest.mark.parametrize("command", LOSSLESS[:-1])
def test_planar_source_gives_the_plain_twin(file, command):
    planar = photo_object(PHOTO, PlanarConfiguration=1, PixelData=PHOTO.transpose(2, 0, 1).tobytes())
    assert np.array_equal(pixels_of(convert(file(planar), command)), PHOTO)


@pytest.mark.parametrize(
    "command", ["dcmconv +te", "dcmcrle", "dcmcjpeg +e1", "dcmcjpls", "gdcmconv --j2k", "gdcmconv --jpeg"]
)
def test_ybr_full_is_converted(file, command):
    ybr = pydicom.pixels.convert_color_space(PHOTO, "RGB", "YBR_FULL")
    path = convert(file(photo_object(ybr, PhotometricInterpretation="YBR_FULL")), command)
    assert difference(pixels_of(path), PHOTO) < 1


def test_uncompressed_ybr_with_halved_chroma_is_converted(file):
    photo = PHOTO[:, :162]
    pairs = pydicom.pixels.convert_color_space(photo, "RGB", "YBR_FULL").reshape(-1, 6)
    packed = pairs[:, [0, 3, 1, 2]].tobytes()
    path = file(photo_object(photo, PhotometricInterpretation="YBR_FULL_422", PixelData=packed))
    assert difference(pixels_of(path), photo) < 3


@pytest.mark.parametrize("command", ["dcmconv +te", "dcmconv +ti", "dcmconv +tb", "dcmcrle", "dcmcjpeg +e1"])
@pytest.mark.parametrize("scale", [1, 256, 257])
def test_palette_is_applied(file, command, scale):
    indexed = PIL.Image.fromarray(PHOTO).quantize(256)
    dataset = photo_object(PHOTO, PhotometricInterpretation="PALETTE COLOR", SamplesPerPixel=1)
    dataset.PixelData = indexed.tobytes()
    del dataset.PlanarConfiguration
    table = np.array(indexed.getpalette(), "<u2").reshape(-1, 3) * scale
    for colour, entries in zip(["Red", "Green", "Blue"], table.T, strict=True):
        dataset.add_new(f"{colour}PaletteColorLookupTableDescriptor", "US", [256, 0, 16])
        dataset.add_new(f"{colour}PaletteColorLookupTableData", "OW", entries.tobytes())
    assert np.array_equal(pixels_of(convert(file(dataset), command)), np.array(indexed.convert("RGB")))


def test_jfif_under_an_rgb_header_keeps_its_colours(file):
    path = file(jpeg_object(jpeg_of(PHOTO), PHOTO, PhotometricInterpretation="RGB"))
    assert difference(pixels_of(path), PHOTO) < 2


def test_rgb_jpeg_without_any_marker_follows_the_header(file):
    stream = jpeg_of(PHOTO, keep_rgb=True)
    adobe = stream.index(b"\xff\xee")
    stream = stream[:adobe] + stream[adobe + 16 :]
    stream = stream.replace(b"R\x11\0G\x11\0B\x11\0", b"\1\x11\0\2\x11\0\3\x11\0").replace(
        b"R\0G\0B\0", b"\1\0\2\0\3\0"
    )
    path = file(jpeg_object(stream, PHOTO, PhotometricInterpretation="RGB"))
    assert difference(pixels_of(path), PHOTO) < 2


def test_exif_rotation_leaves_the_stored_grid(file):
    assert difference(pixels_of(file(jpeg_object(jpeg_of(PHOTO, exif=exif_with(6)), PHOTO))), PHOTO) < 2


def test_display_p3_becomes_srgb(file):
    p3, profile = as_display_p3(PHOTO)
    assert difference(p3, PHOTO) > 10
    assert difference(pixels_of(file(photo_object(p3, ICCProfile=profile))), PHOTO) < 1.5
    assert difference(pixels_of(file(jpeg_object(jpeg_of(p3, icc_profile=profile), p3))), PHOTO) < 3


@pytest.mark.parametrize(("primaries", "gamma"), [(SRGB, 2.4), (DISPLAY_P3, 2.4), (DISPLAY_P3, 1.8)])
def test_any_profile_agrees_with_little_cms(file, primaries, gamma):
    colours = np.random.default_rng(0).integers(0, 256, (99, 99, 3), np.uint8)
    profile = icc_profile(primaries, gamma)
    expected = ImageCms.profileToProfile(
        PIL.Image.fromarray(colours), BytesIO(profile), ImageCms.createProfile("sRGB")
    )
    assert (
        np.abs(pixels_of(file(photo_object(colours, ICCProfile=profile))) - np.array(expected, int)).max()
        <= 2
    )


def test_unusable_profile_is_taken_as_srgb(file):
    assert np.array_equal(pixels_of(file(photo_object(PHOTO, ICCProfile=b"nonsense"))), PHOTO)


@pytest.mark.parametrize(
    "command", ["dcmconv +te", "dcmcjpeg +eb", "dcmcjpeg +e1", "dcmcjpls", "gdcmconv --j2k", "dcmcrle"]
)
@pytest.mark.parametrize("columns", [160, 170])
def test_size_that_disagrees_with_the_data_is_refused(file, command, columns):
    dataset = pydicom.dcmread(convert(file(photo_object(PHOTO)), command))
    dataset.Columns = columns
    with pytest.raises(UnreadableImage, match=r"Columns|header calls for"):
        pixels_of(file(dataset))


@pytest.mark.parametrize("command", ["dcmcjpeg +eb", "dcmcjpeg +e1", "dcmcjpls", "gdcmconv --j2k", "dcmcrle"])
@pytest.mark.parametrize("ending", [b"", b"\xff\xd9"])
def test_cut_stream_is_refused(file, command, ending):
    dataset = pydicom.dcmread(convert(file(photo_object(PHOTO)), command))
    (stream,) = generate_frames(dataset.PixelData, number_of_frames=1)
    dataset.PixelData = encapsulate([stream[: len(stream) * 2 // 3] + ending])
    with pytest.raises(UnreadableImage, match="cut short"):
        pixels_of(file(dataset))


@pytest.mark.parametrize("command", ["dcmcjpeg +e1", "gdcmconv --j2k"])
def test_cut_stream_of_deep_colour_is_refused(file, command):
    dataset = pydicom.dcmread(
        convert(file(photo_object(PHOTO.astype(np.uint16) << 4, BitsStored=12, HighBit=11)), command)
    )
    (stream,) = generate_frames(dataset.PixelData, number_of_frames=1)
    dataset.PixelData = encapsulate([stream[: len(stream) * 2 // 3] + b"\xff\xd9"])
    with pytest.raises(UnreadableImage, match="cut short"):
        pixels_of(file(dataset))


def test_harmless_quirks_of_cameras_are_read(file):
    stream = jpeg_of(PHOTO)
    zeroed_scan_header = stream.replace(b"\3\x11\0\x3f\0", b"\3\x11\0\0\0")
    assert zeroed_scan_header != stream
    for quirky in (zeroed_scan_header, stream[:-2] + bytes(100) + stream[-2:], stream + b"trailer"):
        assert difference(pixels_of(file(jpeg_object(quirky, PHOTO))), PHOTO) < 2


def test_12_bit_lossy_jpeg_is_refused_by_name(file):
    with pytest.raises(UnreadableImage, match="lossy JPEG of 12 bits"):
        pixels_of(convert(file(photo_object(PHOTO)), "dcmcjpeg +ee +bt"))


def test_grey_image_is_refused(file):
    grey = PHOTO[..., 0]
    native = photo_object(
        PHOTO, PhotometricInterpretation="MONOCHROME2", SamplesPerPixel=1, PixelData=grey.tobytes()
    )
    for dataset in (native, jpeg_object(jpeg_of(grey), PHOTO)):
        with pytest.raises(UnreadableImage, match="grey"):
            pixels_of(file(dataset))


def test_video_with_no_picture_in_it_is_refused(file):
    dataset = jpeg_object(b"\0\0\0\1", PHOTO)
    dataset.file_meta.TransferSyntaxUID = uid.MPEG4HP41
    with pytest.raises(UnreadableImage, match="video is damaged"):
        pixels_of(file(dataset))


@pytest.mark.parametrize(
    "claim", [{"Rows": 20_000, "Columns": 20_000}, {"NumberOfFrames": 2**31 - 1}], ids=["pixels", "frames"]
)
def test_size_past_a_limit_is_refused_before_allocating(file, claim):
    path = file(jpeg_object(jpeg_of(PHOTO), PHOTO, **claim))
    tracemalloc.start()
    with pytest.raises(UnreadableImage, match="past the limit"):
        pixels_of(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1 << 20


def test_100_megapixels_pass(file):
    stream = BytesIO()
    PIL.Image.new("RGB", (11_648, 8_736), (200, 90, 80)).save(stream, "JPEG")
    pixels = pixels_of(file(jpeg_object(stream.getvalue(), PHOTO, Rows=8_736, Columns=11_648)))
    assert pixels.shape == (8_736, 11_648, 3)
    assert pixels[-1, -1].tolist() == pytest.approx([200, 90, 80], abs=2)


@pytest.mark.parametrize(
    "command", ["dcmconv +te", "dcmconv +tb", "dcmconv +td", "dcmcrle", "dcmcjpeg +e1 +fs 1 -ot"]
)
def test_frames_come_in_order_with_their_numbers(file, command):
    frames = np.stack([PHOTO, PHOTO[::-1], PHOTO[:, ::-1]])
    read = list(read_frames(convert(file(photo_object(frames)), command), "bronchoscopy"))
    assert [(frame.number, frame.image.kind) for frame in read] == [(n, "bronchoscopy") for n in (1, 2, 3)]
    assert np.array_equal([frame.image.pixels for frame in read], frames)


@pytest.mark.parametrize("command", ["dcmconv +te", "dcmcrle"])
def test_long_clip_is_sampled_evenly_in_little_memory(file, command):
    frames = np.arange(250, dtype=np.uint8).repeat(PHOTO.size).reshape(-1, *PHOTO.shape)
    path = convert(file(photo_object(frames)), command)
    tracemalloc.start()
    seen = {frame.number: frame.image.pixels[0, 0, 0] for frame in read_frames(path)}
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(seen), min(seen), max(seen)) == (MAX_SAMPLED_FRAMES, 1, 250)
    assert set(np.diff(list(seen))) <= {3, 4}
    assert all(number == value + 1 for number, value in seen.items())
    assert peak < frames.nbytes / 10


def test_missing_frame_is_refused(file):
    with pytest.raises(UnreadableImage, match="fewer than the 2 frames"):
        list(read_frames(file(jpeg_object(jpeg_of(PHOTO), PHOTO, NumberOfFrames=2))))


def test_only_calibrated_spacing_is_a_scale(file):
    def scale(**attributes):
        return next(read_frames(file(photo_object(PHOTO, **attributes)))).image.scale

    assert scale(PixelSpacing=[0.2, 0.1]) is None
    assert scale(PixelSpacing=[0, 0], PixelSpacingCalibrationType="FIDUCIAL") is None
    assert scale(PixelSpacingCalibrationType="FIDUCIAL") is None
    to_mm = scale(PixelSpacing=[0.2, 0.1], PixelSpacingCalibrationType="FIDUCIAL").to_mm
    assert to_mm @ [100, 10, 1] == pytest.approx([10, 2, 1])


@pytest.mark.parametrize(
    "path",
    [*sorted(PYDICOM_FILES.glob("SC_rgb_dcmtk*")), *sorted(PYDICOM_FILES.glob("SC_rgb_j*_l*"))],
    ids=lambda path: path.name,
)
def test_pydicom_colour_bars_match_their_plain_twin(path):
    assert difference(pixels_of(path), pydicom.dcmread(PYDICOM_FILES / "SC_rgb_rle.dcm").pixel_array) < 12


@pytest.mark.parametrize(
    ("name", "twin"),
    [
        ("SC_rgb_jpeg.dcm", "SC_rgb_jpeg_dcmd.dcm"),
        ("SC_jpeg_no_color_transform.dcm", "SC_rgb_jpeg_dcmd.dcm"),
        ("SC_jpeg_no_color_transform_2.dcm", "SC_rgb_jpeg_app14_dcmd.dcm"),
        ("SC_rgb_small_odd_big_endian.dcm", "SC_rgb_small_odd.dcm"),
        ("SC_rgb_rle_16bit.dcm", "SC_rgb_rle.dcm"),
        *[(name, name) for name in ["ExplVR_BigEnd.dcm", "GDCMJ2K_TextGBR.dcm", "examples_jpeg2k.dcm"]],
        *[(name, name) for name in ["SC_ybr_full_422_uncompressed.dcm", "SC_rgb_gdcm_KY.dcm"]],
    ],
)
def test_pydicom_oddities_have_the_right_colours(name, twin):
    assert difference(pixels_of(PYDICOM_FILES / name), pydicom.dcmread(PYDICOM_FILES / twin).pixel_array) < 1
