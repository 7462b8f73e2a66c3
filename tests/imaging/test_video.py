import numpy as np
import pydicom
import pytest
from pydicom import uid

from burnnode.dicom.unreadable import UnreadableImage
from burnnode.dicom.visit import Visit
from burnnode.imaging import video
from burnnode.imaging.limits import MAX_SAMPLED_FRAMES
from burnnode.imaging.pixels import read_frames
from burnnode.imaging.wrapping import is_video, write_wrapped
from tests.support import dciodvfy
from tests.support.objects import save
from tests.support.videos import encode, video_object

BITS = 10
MUCOSA = (200, 90, 70)
FIXED_GROUPS = ["-g", "12", "-sc_threshold", "1000000000"]


def numbered(count):
    """Each frame shows its number in binary, above a patch of colour."""
    bits = np.arange(1, count + 1)[:, None] >> np.arange(BITS) & 1
    frames = np.full((count, 64, 16 * BITS, 3), MUCOSA, np.uint8)
    frames[:, :32] = np.repeat(bits * 255, 16, axis=1)[:, None, :, None]
    return frames


def number_shown(pixels):
    return int((pixels[16, 8::16, 1] > 127) @ (1 << np.arange(BITS)))


def read(path, count, codec="H.264", fragments=1):
    dataset = video_object(path, (count, 64, 16 * BITS), codec, fragments)
    return read_frames(save(dataset, path.with_suffix(".dcm")))


@pytest.mark.parametrize("count", [20, 900])
@pytest.mark.parametrize(
    ("codec", "suffix", "fragments", "options"),
    [
        ("MPEG-2", "mpg", 1, FIXED_GROUPS),
        ("MPEG-2", "m2v", 3, FIXED_GROUPS),
        ("MPEG-2", "ts", 1, ["-g", "1", "-bf", "0"]),
        ("H.264", "mp4", 7, ["-g", "12"]),
        ("H.264", "mp4", 1, ["-x264-params", "keyint=12:open-gop=1:b-adapt=0:scenecut=0"]),
        ("H.264", "mp4", 1, ["-g", "12", "-movflags", "frag_keyframe+empty_moov"]),
        ("H.264", "ts", 2, ["-g", "12"]),
        ("H.264", "h264", 1, ["-x264-params", "keyint=infinite:scenecut=0"]),
        ("HEVC", "mp4", 5, ["-g", "12"]),
        ("HEVC", "ts", 1, ["-g", "12", "-pix_fmt", "yuv420p10le"]),
    ],
)
def test_frames_come_from_all_along_a_video_with_their_true_numbers(
    tmp_path, count, codec, suffix, fragments, options
):
    path = encode(numbered(count), tmp_path / f"video.{suffix}", codec, *options)
    frames = list(read(path, count, codec, fragments))
    numbers = [frame.number for frame in frames]
    assert numbers == [number_shown(frame.image.pixels) for frame in frames]
    assert len(set(numbers)) == min(count, MAX_SAMPLED_FRAMES)
    assert np.diff([0, *numbers, count]).max() <= count / 20
    assert frames[-1].image.pixels[48, 80].tolist() == pytest.approx(MUCOSA, abs=6)


def test_high_definition_colours_are_read_as_tagged(tmp_path):
    options = ["-vf", "scale=out_color_matrix=bt709", "-colorspace", "bt709"]
    frame = next(read(encode(numbered(2), tmp_path / "video.mp4", "H.264", *options), 2))
    assert frame.image.pixels[48, 80].tolist() == pytest.approx(MUCOSA, abs=4)


def test_video_that_stops_early_gives_what_it_has_and_then_says_so(tmp_path):
    frames = read(encode(numbered(5), tmp_path / "video.ts"), 50)
    assert [next(frames).number for _ in range(5)] == [1, 2, 3, 4, 5]
    with pytest.raises(UnreadableImage, match="5 of the 50 frames"):
        next(frames)


def test_cut_video_is_refused(tmp_path):
    path = encode(numbered(20), tmp_path / "video.mp4")
    path.write_bytes(path.read_bytes()[:1000])
    with pytest.raises(UnreadableImage, match="video is damaged"):
        next(read(path, 20))


def test_other_containers_are_not_opened(tmp_path):
    with pytest.raises(UnreadableImage, match="not MP4 or MPEG"):
        next(read(encode(numbered(2), tmp_path / "video.mkv"), 2))


def test_video_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(video, "MAX_VIDEO_FRAMES", 10)
    with pytest.raises(UnreadableImage, match="limit of 10 frames"):
        next(read(encode(numbered(20), tmp_path / "video.mp4"), 20))


@pytest.mark.parametrize(
    ("codec", "suffix", "syntax"),
    [
        ("MPEG-2", "mpg", uid.MPEG2MPML),
        ("H.264", "mov", uid.MPEG4HP41),
        ("H.264", "ts", uid.MPEG4HP41),
        ("HEVC", "mp4", uid.HEVCMP51),
    ],
)
def test_video_file_is_wrapped_unchanged_as_a_valid_object(tmp_path, codec, suffix, syntax):
    path, out = encode(numbered(20), tmp_path / f"video.{suffix}", codec), tmp_path / "wrapped"
    assert is_video(path)
    write_wrapped(path, out, Visit.for_test(), kind="bronchoscopy")
    dataset = pydicom.dcmread(out)
    assert (dataset.file_meta.TransferSyntaxUID, dataset.NumberOfFrames) == (syntax, 20)
    assert path.read_bytes() in dataset.PixelData
    assert [number_shown(frame.image.pixels) for frame in read_frames(out)] == list(range(1, 21))
    assert not is_video(out)
    assert codec == "HEVC" or dciodvfy.errors(out) == []  # it does not know HEVC's transfer syntax


def test_video_file_in_a_codec_that_dicom_lacks_is_refused(tmp_path):
    path = encode(numbered(2), tmp_path / "video.mp4", "MPEG-2", "-c:v", "mpeg4")
    with pytest.raises(UnreadableImage, match=r"not MPEG-2, H\.264 or HEVC"):
        write_wrapped(path, tmp_path / "wrapped", Visit.for_test())
