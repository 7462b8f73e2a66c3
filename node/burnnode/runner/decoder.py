"""Decoding outside an analysis, in a child process: a damaged stream can crash a native decoder."""

import base64
import threading
from collections.abc import Callable
from pathlib import Path

from burnnode.api import Kind
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.dicom.visit import Visit
from burnnode.measure.own_scale import OwnScale
from burnnode.runner import tasks
from burnnode.runner.messages import PhotoInfo
from burnnode.runner.process import ChildProcess, WorkFailed

SECONDS = 120


class Decoder:
    """It has a child of its own, so that a page never waits for an analysis. Raises `UnreadableImage`."""

    def __init__(self) -> None:
        self._child = ChildProcess()
        self._turn = threading.Lock()

    def close(self) -> None:
        self._child.close()

    def preview(self, source: Path, frame: int | None, side: int) -> bytes:
        """A JPEG of the frame, or of the first, on the stored grid and at most `side` pixels long."""
        return base64.b64decode(self._call(tasks.preview, source, frame, side))

    def photo_info(self, photo: Path, side: int | None = None) -> PhotoInfo:
        """With a `side`, it has a thumbnail that is at most so long."""
        photo_info = self._call(tasks.photo_info, photo, side)
        if photo_info.problem:
            raise UnreadableImage(photo_info.problem)
        return photo_info

    def own_scale(self, source: Path, frame: int | None, kind: Kind) -> OwnScale:
        return self._call(tasks.own_scale, source, frame, kind)

    def pixel_digest(self, source: Path) -> str:
        return self._call(tasks.pixel_digest, source)

    def wrap(self, photo: Path, out: Path, visit: Visit, number: int, kind: Kind) -> None:
        if reason := self._call(tasks.wrap, photo, kind, out, visit, number):
            raise UnreadableImage(reason)

    def _call[**P, T](self, task: Callable[P, T], /, *arguments: P.args, **keywords: P.kwargs) -> T:
        with self._turn:
            try:
                return self._child.call(SECONDS, task, *arguments, **keywords)
            except WorkFailed as error:
                raise UnreadableImage(f"decoding it failed: {error}") from None
