"""What a video file says of itself. MediaInfo reads it, as OpenCV gives none of FFmpeg's metadata."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import BinaryIO, Self

from pymediainfo import MediaInfo

from burnnode.dicom.days import plausible_time
from burnnode.dicom.header import is_dicom
from burnnode.imaging.photo import is_photo

# The first has the phone's time zone. The last is in UTC, and changes when a clip is exported.
TIMES = ("comapplequicktimecreationdate", "recorded_date", "mastered_date", "encoded_date")


@dataclass(frozen=True)
class Container:
    holds_video: bool
    taken: datetime | None
    is_rotated: bool
    is_wide_gamut: bool

    @classmethod
    def read(cls, stream: BinaryIO) -> Self:
        """Given a stream and no name, MediaInfo can open no file that a playlist refers to."""
        info = MediaInfo.parse(stream, parse_speed=0, encoding_errors="replace")
        general, videos = info.general_tracks[0], info.video_tracks
        times = (str(getattr(general, name)).partition(" / ")[0] for name in TIMES)
        return cls(
            bool(videos) or str(general.internet_media_type).startswith("video/"),  # also if it is cut short
            next(filter(None, map(_local_time, times)), None),
            any(float(it.rotation or 0) for it in videos[:1]),
            any(it.color_primaries == "BT.2020" for it in videos),
        )


def is_video(path: Path) -> bool:
    """Whether the content is video, whatever the file's name."""
    if is_dicom(path) or is_photo(path):
        return False
    try:
        with Path(path).open("rb") as file:
            return Container.read(file).holds_video
    except OSError:
        return False


def _local_time(stated: str) -> datetime | None:
    """A time in UTC says nothing of where the camera was, so this machine's zone is taken."""
    time = plausible_time(stated.replace(" UTC", "Z"))
    return time.astimezone() if time and "UTC" in stated else time
