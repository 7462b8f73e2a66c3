"""When an image was taken, as the digits YYYYMMDDHHMMSS or the start of them."""

import re
from datetime import datetime

from pydicom import Dataset

from burnnode.dicom.attributes import text


def time_taken(header: Dataset) -> str:
    for level in ("Acquisition", "Content", "Series", "Study"):
        date = re.sub(r"\D", "", text(header, f"{level}Date"))
        if len(date) == 8 and int(date):
            return date + re.sub(r"\D", "", text(header, f"{level}Time"))[:6]
    return ""


def parse_day(digits: str) -> datetime | None:
    try:
        return datetime.strptime(digits[:8], "%Y%m%d")
    except ValueError:
        return None


def day_in_words(digits: str) -> str:
    date = parse_day(digits)
    return f"{date.day} {date:%b %Y}" if date else digits
