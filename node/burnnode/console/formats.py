"""How stored values read on a page."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from burnnode.api import Measurement
from burnnode.console.sites import Site
from burnnode.measure import PIXELS, SQUARE_CM
from burnnode.review.days import parse_day

_UNITS = {"1": "", SQUARE_CM: "cm²", PIXELS: "px"}


def person(name: str) -> str:
    family, *others = name.split("=")[0].split("^")
    return ", ".join(filter(None, [family.strip(), " ".join(others).strip()]))


def day(digits: str) -> str:
    date = parse_day(digits)
    return f"{date.day} {date:%b %Y}" if date else digits


def moment(seconds: float) -> str:
    time = datetime.fromtimestamp(seconds)
    return f"{time.day} {time:%b %Y, %H:%M}"


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def quantity(measurement: Measurement) -> str:
    return f"{number(measurement.value)} {_UNITS.get(measurement.unit, measurement.unit)}".strip()


def sentence(words: object) -> str:
    text = str(words)
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "?")) else ".")


FILTERS: dict[str, Callable[..., Any]] = {
    "site": Site.stored,
    **{write.__name__: write for write in (person, day, moment, number, quantity, sentence)},
}
