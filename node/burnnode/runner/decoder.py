"""Decoding outside an analysis, in a child process: a damaged stream can crash a native decoder."""

import base64
import threading
from pathlib import Path
from typing import Any

from burnnode.api import Kind
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.dicom.visit import Visit
from burnnode.runner.worker import Worker, WorkFailed

SECONDS = 120


class Decoder:
    """It has a child of its own, so that a page never waits for an analysis. Raises `UnreadableImage`."""

    def __init__(self) -> None:
        self._worker = Worker()
        self._turn = threading.Lock()

    def close(self) -> None:
        self._worker.close()

    def preview(self, source: Path, frame: int | None, side: int) -> bytes:
        """A JPEG of the frame, or of the first, on the stored grid and at most `side` pixels long."""
        return base64.b64decode(self._call("preview", source=source, frame=frame, side=side))

    def pixel_digest(self, source: Path) -> str:
        return self._call("pixel_digest", source=source)

    def wrap(self, photo: Path, out: Path, visit: Visit, number: int, kind: Kind) -> None:
        if reason := self._call("wrap", photo=photo, kind=kind, out=out, visit=visit, number=number):
            raise UnreadableImage(reason)

    def _call(self, call: str, **arguments: Any) -> Any:
        with self._turn:
            try:
                return self._worker.call(call, SECONDS, **arguments)
            except WorkFailed as error:
                raise UnreadableImage(f"decoding it failed: {error}") from None
