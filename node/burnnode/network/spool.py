"""The file that an object is written to while it arrives."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from burnnode.config import NodeSettings

MB = 1 << 20
CHECK_DISK_EVERY = 32 * MB


class NoRoom(Exception):
    """The object is past a limit, or the disk is too full for it."""


def is_disk_full(folder: Path, settings: NodeSettings) -> bool:
    return shutil.disk_usage(folder).free < settings.min_free_mb * MB


class SpoolFile:
    """Stands in for pynetdicom's temporary file, and never raises while data arrives.

    After a limit or a write error it drops the rest, so the sender hears a status instead of an abort.
    """

    def __init__(self, folder: Path, settings: NodeSettings) -> None:
        self._folder = folder
        self._settings = settings
        self._size = self._next_check = 0
        self._refusal: str | None = None
        self._out: BinaryIO | None = None
        self.file = self  # pynetdicom flushes through this name
        self.name = str(folder / "unwritten")
        try:
            descriptor, self.name = tempfile.mkstemp(dir=folder)
            self._out = os.fdopen(descriptor, "wb")
        except OSError as error:
            self._refuse(f"it could not be written: {error.strerror}")

    def write(self, data: bytes | bytearray) -> int:
        self._size += len(data)
        try:
            if self._out and self._has_room():
                self._out.write(data)
        except OSError as error:
            self._refuse(f"it could not be written: {error.strerror}")
        return len(data)

    def flush(self) -> None:
        pass

    def finish(self) -> Path:
        """Raises `NoRoom` unless every byte was written."""
        try:
            if self._out:
                self._out.close()
        except OSError as error:
            self._refuse(f"it could not be written: {error.strerror}")
        if self._refusal:
            raise NoRoom(self._refusal)
        return Path(self.name)

    def close(self) -> None:
        """Remove the file, unless somebody has moved it away."""
        with suppress(OSError):
            if self._out:
                self._out.close()
        self._out = None
        Path(self.name).unlink(missing_ok=True)

    def _has_room(self) -> bool:
        if self._size > self._settings.max_object_mb * MB:
            self._refuse(f"it is past the limit of {self._settings.max_object_mb} MB")
        elif self._size >= self._next_check:
            self._next_check = self._size + CHECK_DISK_EVERY
            if is_disk_full(self._folder, self._settings):
                self._refuse(f"under {self._settings.min_free_mb} MB of disk is free; send it again later")
        return self._refusal is None

    def _refuse(self, reason: str) -> None:
        self._refusal = reason
        self.close()
