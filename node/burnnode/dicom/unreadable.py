"""Refusing a file, in words that name the cause and quote none of its values."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


class UnreadableImage(Exception):
    """The file is damaged, unsupported or past a limit. The message holds no patient identity."""


@contextmanager
def refusing(what: str) -> Iterator[None]:
    """Raise `UnreadableImage` for any error of a parser or decoder, without its words: they quote values."""
    try:
        yield
    except UnreadableImage, MemoryError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise  # the disk's fault, not the image's, and so worth another try
        cause = type(error).__name__
        raise UnreadableImage(f"{what} is damaged or cut short ({cause}); export it again") from None


def open_file(path: Path) -> BinaryIO:
    try:
        return Path(path).open("rb")
    except OSError as error:
        raise UnreadableImage(f"the file cannot be opened: {error.strerror}") from error


def file_start(path: Path) -> bytes:
    """Enough to tell a file's format by, or nothing if it cannot be read."""
    try:
        with Path(path).open("rb") as file:
            return file.read(132)
    except OSError:
        return b""


def cut_short(what: str) -> UnreadableImage:
    return UnreadableImage(f"{what}, so the object is cut short or mislabelled; export it again")
