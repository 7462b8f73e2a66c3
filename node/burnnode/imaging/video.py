"""Sampling MPEG-2, H.264 and HEVC video, in a time and memory that hardly grow with its length.

Splitting a stream into packets is cheap, and decoding them is not. So a long video is decoded only at its key
frames. OpenCV's own seeking would decode up to each target, and cannot seek in a bare stream at all.
"""

import io
import os
import re
import threading
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, BinaryIO, Self, cast

import cv2
from pydicom.encaps import parse_basic_offsets, parse_fragments

from burnnode.api import Pixels
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.imaging.limits import MAX_VIDEO_FRAMES, evenly_spread, require_size

CODECS = {"mpg2": "MPEG-2", "h264": "H.264", "hevc": "HEVC"}
# From a sequence's header up to its first picture. Some streams state this only once.
PARAMETER_SETS = {
    "MPEG-2": rb"\x00\x00\x01\xb3.*?(?=\x00\x00\x01[\x00\xb8])",
    "H.264": rb"\x00\x00\x01[\x27\x47\x67].*?(?=\x00\x00\x01[\x21\x41\x61\x25\x45\x65])",
    "HEVC": rb"\x00\x00\x01\x40.*?(?=\x00\x00\x01[\x00-\x3f])",
}
MIN_KEY_FRAMES = 16  # with fewer, the whole video is decoded
CLIP_PACKETS = 8  # a key frame, and the pictures that may be stored after it but shown before it
ITEM_HEADER_BYTES = 8

# OpenCV takes FFmpeg's options only from the environment. Playlists would open other files, and its log
# would garble the terminal.
FFMPEG_SETTINGS = {
    "OPENCV_FFMPEG_CAPTURE_OPTIONS": "format_whitelist;mov,mpeg,mpegts,mpegvideo,h264,hevc",
    "OPENCV_FFMPEG_LOGLEVEL": "-8",
}
_environment = threading.Lock()


@dataclass(frozen=True)
class Video:
    """`key_frames` counts from 0, in stored order."""

    stream: BinaryIO
    codec: str
    rows: int
    columns: int
    ten_bits: bool
    frames_per_second: float
    count: int
    key_frames: Sequence[int]

    @classmethod
    def open(cls, stream: BinaryIO) -> Self:
        """Walk through the stream without decoding it. Raises `UnreadableImage`."""
        with _capture(stream, decode=False) as capture:
            if not capture.isOpened():
                raise UnreadableImage("the video is damaged, or is not MP4 or MPEG; export it again as MP4")
            codec = CODECS.get(_four_bytes(capture, cv2.CAP_PROP_FOURCC).decode("latin-1").lower())
            if codec is None:
                raise UnreadableImage("the video is not MPEG-2, H.264 or HEVC; export it as one of those")
            rows, columns = (
                int(capture.get(p)) for p in (cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FRAME_WIDTH)
            )
            require_size(rows, columns)
            count, key_frames = 0, []
            while capture.grab():
                if capture.get(cv2.CAP_PROP_LRF_HAS_KEY_FRAME):
                    key_frames.append(count)
                if (count := count + 1) > MAX_VIDEO_FRAMES:
                    raise UnreadableImage(
                        f"the video is past the limit of {MAX_VIDEO_FRAMES:,} frames; split it"
                    )
            ten_bits = _four_bytes(capture, cv2.CAP_PROP_CODEC_PIXEL_FORMAT)[3] == 10
            return cls(
                stream, codec, rows, columns, ten_bits, capture.get(cv2.CAP_PROP_FPS), count, key_frames
            )

    def sample(self) -> Iterator[tuple[int, Pixels]]:
        """Frames from all along the video, each with its index in the order of showing."""
        decoded = False
        for frame in self._key_frames() if len(self.key_frames) >= MIN_KEY_FRAMES else self._any_frames():
            decoded = True
            yield frame
        if not decoded:
            raise UnreadableImage("no frame of the video can be decoded; export it again")

    def _any_frames(self) -> Iterator[tuple[int, Pixels]]:
        wanted = set(evenly_spread(self.count))
        with _capture(self.stream) as capture:
            for index in range(self.count):
                if capture.grab() and index in wanted:
                    yield index, _rgb(capture)

    def _key_frames(self) -> Iterator[tuple[int, Pixels]]:
        for start, packets, clip in self._clips():
            with _capture(io.BytesIO(clip)) as capture:
                if not capture.grab():
                    continue
                pixels, shown = _rgb(capture), 1
                while capture.grab():
                    shown += 1
            # The decoder drops the pictures that come before the key frame, as they need the previous one.
            yield start + max(0, packets - shown), pixels

    def _clips(self) -> Iterator[tuple[int, int, bytes]]:
        """Bare streams that each open with a key frame: its index, the number of packets, and the bytes."""
        ends = [*self.key_frames[1:], self.count]
        position, parameters = 0, b""
        with _capture(self.stream, decode=False) as capture:
            for chosen in evenly_spread(len(self.key_frames)):
                start = self.key_frames[chosen]
                end = min(start + CLIP_PACKETS, ends[chosen])
                packets = [
                    capture.retrieve()[1].tobytes()
                    for index in range(position, end)
                    if capture.grab() and index >= start
                ]
                position = end
                clip = b"".join(packets)
                if stated := re.search(PARAMETER_SETS[self.codec], b"".join(packets[:1]), re.DOTALL):
                    parameters = stated[0]
                yield start, len(packets), clip if stated else parameters + clip


class Fragments(io.RawIOBase):
    """Encapsulated pixel data as the one stream that was cut into it (PS3.5 8.2.5), read in place."""

    def __init__(self, file: BinaryIO) -> None:
        parse_basic_offsets(file)
        self._file, self._position = file, 0
        self._offsets = [offset + ITEM_HEADER_BYTES for offset in parse_fragments(file)[1]]
        self._starts = [0, *accumulate(map(self._length_before, self._offsets))]

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._starts[-1])[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._starts[-1]:
            return 0
        fragment = bisect_right(self._starts, self._position) - 1
        self._file.seek(self._offsets[fragment] + self._position - self._starts[fragment])
        data = self._file.read(min(len(buffer), self._starts[fragment + 1] - self._position))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def _length_before(self, offset: int) -> int:
        self._file.seek(offset - 4)
        return int.from_bytes(self._file.read(4), "little")


@contextmanager
def _capture(stream: BinaryIO, decode: bool = True) -> Iterator[cv2.VideoCapture]:
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    stream.seek(0)
    with _ffmpeg_settings():
        mode = [] if decode else [cv2.CAP_PROP_FORMAT, -1]
        capture = cv2.VideoCapture(cast(Any, stream), cv2.CAP_FFMPEG, mode)
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 0)  # results lie on the stored grid
    try:
        yield capture
    finally:
        capture.release()


@contextmanager
def _ffmpeg_settings() -> Iterator[None]:
    """Only for a moment, because a program that imports burnnode may open videos of its own."""
    with _environment:
        before = {name: os.environ[name] for name in FFMPEG_SETTINGS if name in os.environ}
        os.environ.update(FFMPEG_SETTINGS)
        try:
            yield
        finally:
            for name in FFMPEG_SETTINGS:
                del os.environ[name]
            os.environ.update(before)


def _rgb(capture: cv2.VideoCapture) -> Pixels:
    return cast(Pixels, cv2.cvtColor(capture.retrieve()[1], cv2.COLOR_BGR2RGB))


def _four_bytes(capture: cv2.VideoCapture, field: int) -> bytes:
    return (int(capture.get(field)) & 0xFFFFFFFF).to_bytes(4, "little")
