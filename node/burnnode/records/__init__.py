"""What stands now, and every change to it. A change is one function and one transaction, and is audited."""

from collections.abc import Iterator
from contextlib import contextmanager


class ChangeRefused(Exception):
    """Nothing was changed. The message says why, and what to do."""


class BadValue(ChangeRefused):
    """What was typed or drawn is at fault, and not the state of the record."""


@contextmanager
def validating(prefix: str = "") -> Iterator[None]:
    """Turn a check's `ValueError` into a `BadValue`."""
    try:
        yield
    except ValueError as error:
        raise BadValue(f"{prefix}{error}") from None
