"""When an image was taken, as the digits YYYYMMDDHHMMSS or the start of them."""

import re
from datetime import date, datetime, timedelta

from pydicom import Dataset

from burnnode.dicom.attributes import text


def time_taken(header: Dataset) -> str:
    for level in ("Acquisition", "Content", "Series", "Study"):
        day, time = (re.sub(r"\D", "", text(header, level + part)) for part in ("Date", "Time"))
        if len(day) == 8 and int(day):
            return day + time[:6]
    return ""


def plausible_time(iso_time: str) -> datetime | None:
    """None for a clock that was never set, which shows the start of an epoch, or one that is days ahead."""
    try:
        time = datetime.fromisoformat(iso_time)
    except ValueError:
        return None
    return time if time.year > 1980 and has_begun(time.date()) else None


def has_begun(day: date) -> bool:
    """Anywhere: a camera's or a browser's day may be ahead of this machine's."""
    return day <= date.today() + timedelta(days=1)


def parse_day(digits: str) -> datetime | None:
    try:
        return datetime.strptime(digits[:8], "%Y%m%d")
    except ValueError:
        return None


def day_in_words(digits: str) -> str:
    day = parse_day(digits)
    return f"{day.day} {day:%b %Y}" if day else digits
