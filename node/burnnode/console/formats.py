"""How stored values read on a page."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from burnnode.burn.airway import ais_words
from burnnode.burn.depths import in_prose
from burnnode.dicom.days import day_in_words, parse_day
from burnnode.results.assessment.wording import figure, inhalation
from burnnode.results.wording import finding_value, number, quantity


def iso_day(digits: str) -> str:
    date = parse_day(digits)
    return date.date().isoformat() if date else ""


def moment(timestamp: float, seconds: bool = False) -> str:
    time = datetime.fromtimestamp(timestamp)
    return f"{time.day} {time:%b %Y, %H:%M}" + (f":{time:%S}" if seconds else "")


def sentence(words: object) -> str:
    text = str(words)
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "?")) else ".")


FILTERS: dict[str, Callable[..., Any]] = {
    "day": day_in_words,
    "rounded": figure,
    "inhalation": inhalation,
    **{
        write.__name__: write
        for write in (ais_words, finding_value, in_prose, iso_day, moment, number, quantity, sentence)
    },
}
