"""Dates as the store holds them."""

from datetime import datetime


def parse_day(digits: str) -> datetime | None:
    """From DICOM's YYYYMMDD, whatever follows it."""
    try:
        return datetime.strptime(digits[:8], "%Y%m%d")
    except ValueError:
        return None
