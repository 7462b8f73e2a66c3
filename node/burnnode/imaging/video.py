"""Sampling video, in a time and memory that hardly grow with its length.

Splitting a stream into packets is cheap, and decoding them is not. So a long video is decoded only at its key
frames. OpenCV's own seeking would decode up to each target, and cannot seek in a bare stream at all.
"""

import io
import os
import re
import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, BinaryIO, Self, cast

import cv2

from burnnode.api import Pixels
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.imaging.containers import Container
from burnnode.imaging.limits import MAX_VIDEO_FRAMES, evenly_spread, require_size

CONTAINERS = "mov,mpeg,mpegts,mpegvideo,h264,hevc,m4v,avi,matroska,asf,dv,mxf"
CODECS = {"mpg2": "MPEG-2", "h264": "H.264", "hevc": "HEVC"}
BITS_OF_420 = {b"I420": 8, b"Y3\x0b\x0a": 10}  # by FFmpeg's tag for the pixel format
# From a sequence's header up to its first picture. Some streams state this only once.
PARAMETER_SETS = {
    "MPEG-2": rb"\x00\x00\x01\xb3.*?(?=\x00\x00\x01[\x00\xb8])",
    "H.264": rb"\x00\x00\x01[\x27\x47\x67].*?(?=\x00\x00\x01[\x21\x41\x61\x25\x45\x65])",
    "HEVC": rb"\x00\x00\x01\x40.*?(?=\x00\x00\x01[\x00-\x3f])",
}
SHAPE = cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_SAR_NUM, cv2.CAP_PROP_SAR_DEN
MIN_KEY_FRAMES = 16  # with fewer, the whole video is decoded
CLIP_PACKETS = 8  # a key frame, and the pictures that may be stored after it but shown before it

# OpenCV takes FFmpeg's options only from the environment. Playlists would open other files, and its log
# would garble the terminal.
FFMPEG_SETTINGS = {
    "OPENCV_FFMPEG_CAPTURE_OPTIONS": f"format_whitelist;{CONTAINERS}",
    "OPENCV_FFMPEG_LOGLEVEL": "-8",
}
_environment = threading.Lock()


@dataclass(frozen=True)
class Video:
    """`key_frames` counts from 0, and `times` says when each frame is shown. Both are in stored order.

    `codec` is empty unless DICOM has a transfer syntax for it. `aspect` is a pixel's width over its height.
    """

    stream: BinaryIO
    container: Container
    codec: str
    rows: int
    columns: int
    aspect: float
    bits_of_420: int | None
    frames_per_second: float
    times: Sequence[float]
    key_frames: Sequence[int]

    @classmethod
    def open(cls, stream: BinaryIO) -> Self:
        """Walk through the stream without decoding it. Raises `UnreadableImage`."""
        container = Container.read(stream)
        with _capture(stream, decode=False) as capture:
            if not capture.isOpened():
                raise UnreadableImage("the video is damaged, or in an unusual format; export it again as MP4")
            rows, columns, wide, high = (int(capture.get(field)) for field in SHAPE)
            require_size(rows, columns)
            times: list[float] = []
            key_frames = []
            while capture.grab():
                if capture.get(cv2.CAP_PROP_LRF_HAS_KEY_FRAME):
                    key_frames.append(len(times))
                times.append(capture.get(cv2.CAP_PROP_POS_MSEC))
                if len(times) > MAX_VIDEO_FRAMES:
                    raise UnreadableImage(
                        f"the video is past the limit of {MAX_VIDEO_FRAMES:,} frames; split it"
                    )
            return cls(
                stream,
                container,
                CODECS.get(_four_bytes(capture, cv2.CAP_PROP_FOURCC).decode("latin-1").lower(), ""),
                rows,
                columns,
                wide / high if wide > 0 and high > 0 else 1.0,
                BITS_OF_420.get(_four_bytes(capture, cv2.CAP_PROP_CODEC_PIXEL_FORMAT)),
                capture.get(cv2.CAP_PROP_FPS),
                times,
                key_frames,
            )

    @property
    def count(self) -> int:
        return len(self.times)

    def sample(self) -> Iterator[tuple[int, Pixels]]:
        """Frames from all along the video, each with its index in the order of showing."""
        # For each clip in a wide gamut, FFmpeg would take seconds to work out its conversion.
        by_clips = self.codec and len(self.key_frames) >= MIN_KEY_FRAMES and not self.container.is_wide_gamut
        return _at_least_one(self._key_frames() if by_clips else self._frames(set(evenly_spread(self.count))))

    def as_shown(self) -> Iterator[Pixels]:
        """Every frame, upright and with square pixels."""
        for _, pixels in _at_least_one(self._frames(range(self.count), upright=True)):
            if self.aspect != 1:
                size = round(self.columns * self.aspect), self.rows
                on_its_side = pixels.shape[:2] != (self.rows, self.columns)
                pixels = cast(Pixels, cv2.resize(pixels, size[::-1] if on_its_side else size))
            yield pixels

    def packets(self) -> Iterator[bytes]:
        """Each frame's compressed data, in stored order, as a bare stream holds it."""
        with _capture(self.stream, decode=False) as capture:
            while capture.grab():
                yield capture.retrieve()[1].tobytes()

    def _frames(self, wanted: Collection[int], upright: bool = False) -> Iterator[tuple[int, Pixels]]:
        with _capture(self.stream) as capture:
            capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, int(upright))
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


def _at_least_one(frames: Iterator[tuple[int, Pixels]]) -> Iterator[tuple[int, Pixels]]:
    if not (first := next(frames, None)):
        raise UnreadableImage("no frame of the video can be decoded; export it again as MP4")
    yield first
    yield from frames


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
