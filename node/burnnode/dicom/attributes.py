"""A header's values, whatever a sender has made of them."""

import re
from functools import cache

from pydicom.dataset import Dataset
from pydicom.multival import MultiValue
from pydicom.sequence import Sequence
from pydicom.tag import Tag

_tag = cache(Tag)


def text(dataset: Dataset, keyword: str) -> str:
    """An attribute's values joined by backslashes, or "" if it is absent or malformed."""
    try:
        # By tag, since a keyword that is absent costs an exception, and the listener reads thirty.
        element = dataset.get(_tag(keyword))
        value = None if element is None else element.value
        values = value if isinstance(value, MultiValue | list | Sequence) else [value]
        if any(item is None or isinstance(item, bytes | Dataset) for item in values):
            return ""
        return "\\".join(str(item).strip(" \0") for item in values)
    except Exception:  # noqa: BLE001 - pydicom converts on first use, and each VR fails in its own way
        return ""


def indexable(dataset: Dataset, keyword: str) -> str:
    """An attribute's text as any database will index it."""
    return text(dataset, keyword).replace("\0", "")[:256]


def items(dataset: Dataset, keyword: str) -> list[Dataset]:
    """A sequence's items, or none if it is absent or malformed."""
    try:
        return [item for item in dataset.get(keyword) or () if isinstance(item, Dataset)]
    except Exception:  # noqa: BLE001 - as in `text`
        return []


def whole_number(dataset: Dataset, keyword: str, default: int = 0) -> int:
    """A positive attribute such as Rows, or the default if it is absent, zero or malformed."""
    digits = re.fullmatch(r"\+?0*([1-9][0-9]{0,11})(\.0*)?", text(dataset, keyword))
    return int(digits[1]) if digits else default
