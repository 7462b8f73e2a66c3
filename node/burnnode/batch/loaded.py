"""`burnnode.load`: an analyzer in the caller's process, with the node's reading, scale and measuring."""

import io
import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
from pydicom import Dataset

from burnnode.api import Analyzer, CannotAnalyze, Finding, Image, Kind, Mask, Measurement, Pixels, Scale
from burnnode.burn.cause import cause_of, judged
from burnnode.dicom.descriptions import descriptions
from burnnode.dicom.header import read_header
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.imaging.containers import is_video
from burnnode.imaging.photo import is_photo, read_photo
from burnnode.imaging.pixels import Frame, read_frames
from burnnode.outcome import Outcome, Status
from burnnode.results import measuring
from burnnode.results.judging import judge_frame
from burnnode.runner import calls, plugins
from burnnode.runner.plugins import kind_for

SEVERAL_FRAMES = "it has several frames; give one as an array, or the file to burnnode.analyze"


@dataclass(frozen=True, eq=False)
class Analysis:
    """What was found in one image. A notebook shows it as its overlay. Research use only."""

    status: Status
    reason: str | None = None
    """Why it was refused, or failed."""
    masks: dict[str, Mask] = field(default_factory=dict, repr=False)
    """By label, for each segment that is not empty."""
    measurements: list[Measurement] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    area_cm2: float | None = None
    """Of the burn or wound; None without an outline or a scale."""
    doubt: float = 1.0
    _draw: Callable[[], Pixels] | None = field(default=None, repr=False)

    @cached_property
    def overlay(self) -> Pixels | None:
        """The photo with its outline and figures; None if it was not analyzed."""
        return self._draw() if self._draw else None

    def _repr_png_(self) -> bytes | None:
        if self.overlay is None:
            return None
        PIL.Image.fromarray(self.overlay).save(file := io.BytesIO(), "PNG", compress_level=1)
        return file.getvalue()


class LoadedAnalyzer:
    def __init__(self, analyzer: Analyzer) -> None:
        self._analyzer, self._algorithm = analyzer, calls.identify(analyzer)

    def __repr__(self) -> str:
        return f"<burnnode analyzer {self._algorithm.title}>"

    def analyze(
        self, image: Pixels | PIL.Image.Image | str | PathLike[str], mm_per_pixel: float | None = None
    ) -> Analysis:
        """Take an sRGB uint8 array of shape (rows, columns, 3), or a photo's or DICOM object's path.

        `mm_per_pixel` outranks a marker and the header. A file that cannot be read is `refused`.
        """
        if mm_per_pixel is not None and not 0 < mm_per_pixel < math.inf:
            raise ValueError(f"mm_per_pixel is {mm_per_pixel}; give a pixel's side in millimetres")
        try:
            frame, header = _read(image, kind_for(type(self._analyzer)))
            if mm_per_pixel:
                scale = Scale(np.diag([mm_per_pixel, mm_per_pixel, 1.0]), "the given pixel size")
                frame = replace(frame, image=replace(frame.image, scale=scale))
            return self._analyze(frame, header)
        except (UnreadableImage, CannotAnalyze, calls.AnalyzerFailed) as error:
            stopped = calls.stopped_by(error)
            return Analysis(stopped.status, stopped.reason)

    def _analyze(self, frame: Frame, header: Dataset) -> Analysis:
        analyzer, cause = self._analyzer, cause_of(descriptions(header), patient_has_burn=False)
        framing = calls.framing_of(analyzer, frame.image.kind, cause)
        body = measuring.body_of(header)
        seen = judge_frame(frame, lambda it: judged(calls.analyze(analyzer, it), cause), framing, body)
        found = seen.outcome
        outcome = Outcome(
            **dict(found.bare()), **dict(seen.framing), algorithm=self._algorithm, frames=[found]
        )
        return Analysis(
            status=found.status,
            masks={segment.label: segment.mask for segment in seen.result.segments},
            measurements=found.measurements,
            findings=found.findings,
            notes=found.notes,
            area_cm2=measuring.wound_cm2(found),
            doubt=outcome.doubt,
            _draw=lambda: seen.pictures("Image", self._algorithm.title)[0].pixels,
        )


def load(name: str, **options: Any) -> LoadedAnalyzer:
    """Load an analyzer, such as `dense`, with its options. Raises `Unavailable`."""
    return LoadedAnalyzer(plugins.start_analyzer(plugins.find_analyzer(name), options))


def _read(image: Pixels | PIL.Image.Image | str | PathLike[str], kind: Kind) -> tuple[Frame, Dataset]:
    if not isinstance(image, str | PathLike):
        pixels = np.asarray(image.convert("RGB")) if isinstance(image, PIL.Image.Image) else image
        given = Image(pixels, kind)  # a plugin may draw on what it is given, so it gets a copy
        return Frame(None, replace(given, pixels=given.pixels.copy())), Dataset()
    if is_video(path := Path(image)):
        raise UnreadableImage(SEVERAL_FRAMES)
    if is_photo(path):
        return Frame(None, Image(read_photo(path), kind)), Dataset()
    if (frame := next(read_frames(path, kind))).number is not None:
        raise UnreadableImage(SEVERAL_FRAMES)
    return frame, read_header(path)
