"""A column of dates, however it was typed or saved."""

import re
from calendar import month_name
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, timedelta
from enum import StrEnum

_MONTHS = [name.lower() for name in month_name]
_TIME = re.compile(r"[T ,]+\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)? ?(Z|UTC|[+-]\d\d:?\d\d)?$", re.IGNORECASE)
_SPREADSHEET_EPOCH = date(1899, 12, 30)


class DateOrder(StrEnum):
    DMY = "dmy"
    MDY = "mdy"


def order_of(cells: Iterable[str]) -> DateOrder:
    """The one order in which the whole column can be read. Raises `ValueError` if the cells leave it open."""
    only: dict[DateOrder, str] = {}
    open_ones = []
    for cell in cells:
        days = {order: day for order in DateOrder if (day := parse(cell, order))}
        if len(days) == 1:
            only.setdefault(next(iter(days)), cell)
        elif len(set(days.values())) == 2:
            open_ones.append((cell, days[DateOrder.DMY], days[DateOrder.MDY]))
    if len(only) == 2:
        raise ValueError(
            f"its dates are in two orders: {only[DateOrder.DMY]!r} has the day first, and "
            f"{only[DateOrder.MDY]!r} the month. Write them as YYYY-MM-DD"
        )
    if open_ones and not only:
        cell, first, second = open_ones[0]
        raise ValueError(
            f"its dates do not show whether the day or the month comes first: {cell!r} may be "
            f"{first.day} {first:%B} or {second.day} {second:%B}. Give --dates dmy or --dates mdy"
        )
    return next(iter(only), DateOrder.DMY)


def parse(cell: str, order: DateOrder) -> date | None:
    """`order` decides only where the year comes last and the month is a number."""
    text = _TIME.sub("", cell)
    with suppress(ValueError, OverflowError):
        if serial := re.fullmatch(r"([2-6]\d{4})([.,]\d+)?", text):  # a date cell that was saved as a number
            return _SPREADSHEET_EPOCH + timedelta(int(serial[1]))
        if re.fullmatch(r"\d{8}(\.0)?", text):
            return date.fromisoformat(text[:8])
        parts = re.findall(r"\d+|[a-z]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text.lower()))
        first, second, _ = parts
        if len(first) == 4 and first.isdigit():
            year, month, day = parts
        elif first.isalpha() or (order is DateOrder.MDY and second.isdigit()):
            month, day, year = parts
        else:
            day, month, year = parts
        return date(_year(year), _month(month), int(day))
    return None


def _year(digits: str) -> int:
    this_year = date.today().year
    return this_year - (this_year - int(digits)) % 100 if len(digits) == 2 else int(digits)


def _month(word: str) -> int:
    named = (number for number, name in enumerate(_MONTHS) if len(word) >= 3 and name.startswith(word))
    return next(named, None) or int(word)
