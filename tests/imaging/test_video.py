import io
import struct

import numpy as np
import pydicom
import pytest
from pydicom import uid
from pydicom.encaps import generate_frames

from burnnode.dicom.unreadable import UnreadableImage
from burnnode.dicom.visit import Visit
from burnnode.imaging import video
from burnnode.imaging.containers import is_video
from burnnode.imaging.limits import MAX_SAMPLED_FRAMES
from burnnode.imaging.pixels import read_frames
from burnnode.imaging.wrapping import write_wrapped
from tests.support import dciodvfy
from tests.support.objects import save
from tests.support.videos import encode, ffmpeg, video_object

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


def test_playlist_is_not_followed(tmp_path):
    clip = encode(numbered(2), tmp_path / "video.ts")
    (tmp_path / "list.m3u8").write_text(
        f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{clip}\n#EXT-X-ENDLIST\n"
    )
    with pytest.raises(UnreadableImage, match="unusual format"):
        next(read(tmp_path / "list.m3u8", 2))


def test_video_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(video, "MAX_VIDEO_FRAMES", 10)
    with pytest.raises(UnreadableImage, match="limit of 10 frames"):
        next(read(encode(numbered(20), tmp_path / "video.mp4"), 20))


def wrapped(path):
    assert is_video(path)
    write_wrapped(path, out := path.with_name("wrapped"), Visit.for_test(), kind="bronchoscopy")
    assert not is_video(out)
    return out


@pytest.mark.parametrize(
    ("codec", "suffix", "options", "syntax"),
    [
        ("MPEG-2", "mpg", [], uid.MPEG2MPML),
        ("H.264", "mov", ["-x264-params", "keyint=6:open-gop=1:b-adapt=0:scenecut=0"], uid.MPEG4HP41),
        ("H.264", "m2ts", [], uid.MPEG4HP41),
        ("H.264", "mkv", [], uid.MPEG4HP41),
        ("H.264", "avi", [], uid.MPEG4HP41),
        ("H.264", "h264", [], uid.MPEG4HP41),
        ("HEVC", "mp4", [], uid.HEVCMP51),
        ("HEVC", "mov", ["-pix_fmt", "yuv420p10le"], uid.HEVCM10P51),
        ("H.264", "mp4", ["-pix_fmt", "yuv422p"], uid.JPEGBaseline8Bit),
        ("MPEG-2", "avi", ["-c:v", "mjpeg", "-bf", "0", "-pix_fmt", "yuvj422p"], uid.JPEGBaseline8Bit),
        ("MPEG-2", "mp4", ["-c:v", "mpeg4"], uid.JPEGBaseline8Bit),
        ("MPEG-2", "wmv", ["-c:v", "wmv2", "-bf", "0"], uid.JPEGBaseline8Bit),
    ],
)
def test_video_file_is_wrapped_whole_as_a_valid_object(tmp_path, codec, suffix, options, syntax):
    out = wrapped(encode(numbered(20), tmp_path / f"video.{suffix}", codec, *options))
    dataset, frames = pydicom.dcmread(out), [frame.image.pixels for frame in read_frames(out)]
    assert (dataset.file_meta.TransferSyntaxUID, dataset.NumberOfFrames) == (syntax, 20)
    assert [number_shown(pixels) for pixels in frames] == list(range(1, 21))
    assert frames[-1][48, 80].tolist() == pytest.approx(MUCOSA, abs=6)
    assert codec == "HEVC" or dciodvfy.errors(out) == []  # it does not know HEVC's transfer syntax


@pytest.mark.parametrize("quarter_turns", [1, 2, 3])
def test_phone_video_is_turned_upright(tmp_path, quarter_turns):
    path = encode(np.rot90(numbered(3), quarter_turns, (1, 2)), tmp_path / "video.mp4")
    cosine, sine = {1: (0, 1), 2: (-1, 0), 3: (0, -1)}[quarter_turns]
    matrix = struct.pack(">5i", *(it << 16 for it in (cosine, sine, 0, -sine, cosine)))
    data = bytearray(path.read_bytes())
    start = data.rindex(b"tkhd") + 44
    data[start : start + len(matrix)] = matrix
    path.write_bytes(data)
    assert [number_shown(frame.image.pixels) for frame in read_frames(wrapped(path))] == [1, 2, 3]


@pytest.mark.parametrize("codec", ["H.264", "HEVC", "MPEG-2"])
def test_wrapped_video_has_the_same_pictures_and_nothing_else(tmp_path, codec):
    plain, path = encode(numbered(20), tmp_path / "plain.mp4", codec), tmp_path / "video.mp4"
    (tmp_path / "words.srt").write_text("1\n00:00:00,000 --> 00:00:00,500\nSECRET\n")
    note = ["-bsf:v", f"h264_metadata=sei_user_data={'ab' * 16}+SECRET"] if codec == "H.264" else []
    ffmpeg(
        *("-i", plain, "-i", tmp_path / "words.srt", "-f", "lavfi", "-i", "sine=d=1", "-c:s", "mov_text"),
        *("-c:v", "copy", *note, "-metadata", "title=SECRET", "-metadata", "location=+48.85+002.29/", path),
    )
    marks = [b"SECRET", b"loci", b"mp4a"]
    assert all(mark in path.read_bytes() for mark in marks)
    out = wrapped(path)
    assert not any(mark in out.read_bytes() for mark in marks)
    with plain.open("rb") as original, out.open("rb") as file:
        copy = io.BytesIO(next(generate_frames(pydicom.dcmread(file).PixelData, number_of_frames=1)))
        assert video.Video.open(copy).key_frames == video.Video.open(original).key_frames
    for before, after in zip(read(plain, 20, codec), read_frames(out), strict=True):
        assert np.array_equal(before.image.pixels, after.image.pixels)


def test_recording_that_starts_between_key_frames_is_wrapped_from_the_next(tmp_path):
    path = encode(numbered(36), tmp_path / "video.h264", "H.264", "-x264-params", "keyint=12:scenecut=0")
    with path.open("rb") as file:
        packets = list(video.Video.open(file).packets())
    path.write_bytes(b"".join(packets[5:]))
    shown = [number_shown(frame.image.pixels) for frame in read_frames(wrapped(path))]
    assert shown == list(range(13, 37))


def test_cut_video_file_is_called_damaged(tmp_path):
    path = encode(numbered(20), tmp_path / "video.mp4")
    path.write_bytes(path.read_bytes()[:1000])
    with pytest.raises(UnreadableImage, match="video is damaged"):
        wrapped(path)
