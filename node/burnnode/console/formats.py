"""How stored values read on a page."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from burnnode.console.sites import Site
from burnnode.review.days import parse_day
from burnnode.wording import number, quantity


def person(name: str) -> str:
    family, *others = name.split("=")[0].split("^")
    return ", ".join(filter(None, [family.strip(), " ".join(others).strip()]))


def day(digits: str) -> str:
    date = parse_day(digits)
    return f"{date.day} {date:%b %Y}" if date else digits


def moment(seconds: float) -> str:
    time = datetime.fromtimestamp(seconds)
    return f"{time.day} {time:%b %Y, %H:%M}"


def sentence(words: object) -> str:
    text = str(words)
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "?")) else ".")


FILTERS: dict[str, Callable[..., Any]] = {
    "site": Site.stored,
    **{write.__name__: write for write in (person, day, moment, number, quantity, sentence)},
}
