"""A video file as DICOM: its pictures alone, with no sound, position, title or other metadata."""

import re
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

import cv2
import numpy as np
from pydicom import uid
from pydicom.dataset import Dataset
from pydicom.encaps import encapsulate_buffer, itemize_fragment
from pydicom.valuerep import DSfloat

from burnnode.api import Kind
from burnnode.dicom.unreadable import UnreadableImage, open_file, refusing
from burnnode.dicom.visit import Visit, describe
from burnnode.imaging.jpeg import compress, describe_jpeg
from burnnode.imaging.limits import MAX_FRAMES, MAX_VIDEO_FILE_BYTES
from burnnode.imaging.video import Video

METHODS = {"MPEG-2": "ISO_13818_2", "H.264": "ISO_14496_10", "HEVC": "ISO_23008_2"}
MP4_TAGS = {"H.264": "avc1", "HEVC": "hvc1"}
# Free-form data among the pictures, where camcorders note their position. It ends at the next start code.
USER_DATA = {
    "MPEG-2": rb"\x00\x00\x01\xb2",
    "H.264": rb"\x00\x00\x01\x06\x05",
    "HEVC": rb"\x00\x00\x01[\x4e\x50].\x05",
}
FRAME_QUALITY = 90


def write_video(path: Path, out: Path, visit: Visit, number: int, kind: Kind) -> None:
    """A piece at a time, in little memory. Raises `UnreadableImage`."""
    with open_file(path) as file, TemporaryDirectory() as folder, refusing("the video"):
        if path.stat().st_size > MAX_VIDEO_FILE_BYTES:
            raise UnreadableImage("the video is past the limit of 4 GiB; split it")
        video, scratch = Video.open(file), Path(folder, "pictures.mp4")
        dataset = _describe(video, visit, number, kind)
        syntax = _transfer_syntax(video)
        if syntax:
            dataset.NumberOfFrames = _copy_stream(video, scratch)
            dataset.file_meta.TransferSyntaxUID = syntax
            dataset.Rows, dataset.Columns = video.rows, video.columns
            dataset.PhotometricInterpretation = "YBR_PARTIAL_420"
            if syntax == uid.HEVCM10P51:
                dataset.BitsAllocated, dataset.BitsStored, dataset.HighBit = 16, 10, 9
            dataset.LossyImageCompression, dataset.LossyImageCompressionMethod = "01", METHODS[video.codec]
        else:
            with scratch.open("wb") as frames:
                _compress_frames(video, frames, dataset)
        with scratch.open("rb") as pictures:
            value = encapsulate_buffer([pictures], has_bot=False) if syntax else pictures
            dataset.add_new("PixelData", "OB", value)
            dataset["PixelData"].is_undefined_length = True
            dataset.save_as(out, enforce_file_format=True)


def _describe(video: Video, visit: Visit, number: int, kind: Kind) -> Dataset:
    dataset = describe(visit, number, kind, video.container.taken)
    dataset.SOPClassUID = dataset.file_meta.MediaStorageSOPClassUID = (
        uid.VideoEndoscopicImageStorage if kind == "bronchoscopy" else uid.VideoPhotographicImageStorage
    )
    # Viewers expect a series to hold stills or one video.
    dataset.SeriesInstanceUID, dataset.SeriesNumber = uid.generate_uid(None), 1 + number
    dataset.SeriesDescription = "Bronchoscopy video" if kind == "bronchoscopy" else "Video"
    region = Dataset()
    region.CodingSchemeDesignator = "SCT"
    region.CodeValue, region.CodeMeaning = (
        ("955009", "Bronchus") if kind == "bronchoscopy" else ("39937001", "Skin")
    )
    dataset.AnatomicRegionSequence = [region]
    dataset.FrameIncrementPointer = "FrameTime"
    dataset.FrameTime = DSfloat(1000 / video.frames_per_second, auto_format=True)
    dataset.CineRate = round(video.frames_per_second)
    return dataset


def _transfer_syntax(video: Video) -> uid.UID | None:
    """PS3.5 8.2.5 to 8.2.11. None if the stream fits none, or viewers would show it on its side."""
    if video.container.is_rotated or not video.key_frames:
        return None
    match video.codec, video.bits_of_420:
        case "MPEG-2", 8:
            return uid.MPEG2MPML if video.rows <= 576 and video.columns <= 720 else uid.MPEG2MPHL
        case "H.264", 8:
            return uid.MPEG4HP422D if video.rows > 720 and video.frames_per_second > 31 else uid.MPEG4HP41
        case "HEVC", 8:
            return uid.HEVCMP51
        case "HEVC", 10:
            return uid.HEVCM10P51
    return None


def _copy_stream(video: Video, out: Path) -> int:
    """The compressed pictures as they are, from the first that can be decoded. Gives their number."""
    start, count = video.key_frames[0], video.count - video.key_frames[0]
    user_data = re.compile(USER_DATA[video.codec] + rb".*?(?=\x00\x00\x01|\Z)", re.DOTALL)
    packets = (user_data.sub(b"", packet) for packet in islice(video.packets(), start, None))
    if video.codec not in MP4_TAGS:  # MPEG-2 needs no container
        with out.open("wb") as file:
            file.writelines(packets)
        return count
    shown_as = np.argsort(np.argsort(video.times[start:], kind="stable"))
    key_frames = set(video.key_frames)
    tag, size = cv2.VideoWriter.fourcc(*MP4_TAGS[video.codec]), (video.columns, video.rows)
    # By default, every frame would be marked as a key frame.
    raw = [cv2.VIDEOWRITER_PROP_RAW_VIDEO, 1, cv2.VIDEOWRITER_PROP_KEY_INTERVAL, count + 1]
    writer = cv2.VideoWriter(str(out), cv2.CAP_FFMPEG, tag, video.frames_per_second, size, raw)
    try:
        writer.set(cv2.VIDEOWRITER_PROP_DTS_DELAY, int((np.arange(count) - shown_as).max()))
        for index, packet in enumerate(packets):
            writer.set(cv2.VIDEOWRITER_PROP_PTS, int(shown_as[index]))
            writer.set(cv2.VIDEOWRITER_PROP_KEY_FLAG, int(start + index in key_frames))
            writer.write(np.frombuffer(packet, np.uint8)[None])
    finally:
        writer.release()
    with open_file(out) as copy:  # the writer reports no error
        if Video.open(copy).count != count:
            raise UnreadableImage("some of the video could not be copied; check that the disk has room")
    return count


def _compress_frames(video: Video, out: BinaryIO, dataset: Dataset) -> None:
    """Each frame as a JPEG, since OpenCV comes with no encoder for H.264."""
    if video.count > MAX_FRAMES:
        raise UnreadableImage(f"the video is past the limit of {MAX_FRAMES:,} frames; split it")
    out.write(itemize_fragment(b""))  # an empty offset table
    count = 0
    for pixels in video.as_shown():
        stream = compress(pixels, FRAME_QUALITY, "420")
        out.write(itemize_fragment(stream + bytes(len(stream) % 2)))
        count += 1
        if out.tell() > MAX_VIDEO_FILE_BYTES:
            raise UnreadableImage("the video grows past 4 GiB as JPEG frames; export it upright as H.264")
    describe_jpeg(dataset, *pixels.shape[:2])
    dataset.NumberOfFrames = count
