"""What a camera notes of a photo. Viewers show a photo with broken EXIF as it is stored, and so do we."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

import PIL.Image
from PIL.ExifTags import IFD, Base

from burnnode.dicom.days import plausible_time
from burnnode.imaging.profiles import named_profile

TIMES = [  # the last is when the file was changed, which some cameras alone write
    (Base.DateTimeOriginal, Base.OffsetTimeOriginal),
    (Base.DateTimeDigitized, Base.OffsetTimeDigitized),
    (Base.DateTime, Base.OffsetTime),
]
ADOBE_RGB, INTEROPERABILITY_INDEX = 2, 1


@dataclass(frozen=True)
class Exif:
    tags: dict[int, Any]
    interoperability: Any = None

    @classmethod
    def of(cls, source: bytes | PIL.Image.Image) -> Self:
        tags: dict[int, Any] = {}
        interoperability = None
        with suppress(Exception):
            if isinstance(source, bytes):
                (exif := PIL.Image.Exif()).load(source)
            else:
                exif = PIL.Image.Image.getexif(source)  # PNG's own method decodes the whole picture
            tags.update(exif)
            tags.update(exif.get_ifd(IFD.Exif))
            interoperability = exif.get_ifd(IFD.Interop).get(INTEROPERABILITY_INDEX)
        return cls(tags, interoperability)

    @property
    def orientation(self) -> int:
        stated = self.tags.get(Base.Orientation, 1)
        return int(stated) if stated in range(1, 9) else 1

    @property
    def profile(self) -> bytes | None:
        """A camera that is set to Adobe RGB embeds no profile, and marks a DCF option file instead."""
        is_adobe_rgb = self.interoperability == "R03" or self.tags.get(Base.ColorSpace) == ADOBE_RGB
        return named_profile("ADOBERGB") if is_adobe_rgb else None

    @property
    def taken(self) -> datetime | None:
        """By the camera's clock, with its time zone if it states one."""
        for time_tag, zone_tag in TIMES:
            time, zone = (str(self.tags.get(tag, "")).strip(" \0") for tag in (time_tag, zone_tag))
            day = time[:10].replace(":", "-").replace("/", "-")
            if taken := plausible_time(day + time[10:] + zone) or plausible_time(day + time[10:]):
                return taken
        return None
