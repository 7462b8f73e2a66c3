"""What became of one image in one analyzer: plain JSON that crosses processes and is kept in the store."""

import math
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, StringConstraints, model_validator

from burnnode.api import Finding, Kind, Measurement, Segment

Status = Literal["ok", "no-finding", "refused", "failed"]
Positive = Annotated[FiniteFloat, Field(gt=0)]

REGIONS_FILE = "regions.png"
REPORT_FILE = "report.dcm"
MIN_LINE_PIXELS = 10
MAX_COMMENT_LENGTH = 10_000


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Algorithm(_Record):
    """Who made a result. Only the name is known of an analyzer that could not be loaded."""

    name: str
    version: str = "unknown"
    options: dict[str, Any] = {}
    model_checksum: str | None = None


class Conclusion(_Record):
    status: Status
    reason: str | None = None
    findings: list[Finding] = []
    measurements: list[Measurement] = []
    notes: list[str] = []
    scale_source: str | None = None
    """What the areas in cm2 were measured against."""

    def bare(self) -> "Conclusion":
        """Without what a subclass adds."""
        return Conclusion(**{name: getattr(self, name) for name in Conclusion.model_fields})


class FrameOutcome(Conclusion):
    number: int | None = None
    """DICOM's frame number, from 1; None for a single-frame object."""
    outlined: list[str] = []
    """Labels of the segments that are not empty."""
    region_tissues: list[int] = []
    """The `Tissue` of each cluster in regions.png, by its number."""


class Review(_Record):
    """Who signed a result off, and what in it is no longer the analyzer's."""

    reviewer: str
    mended: bool = False
    changed: list[str] = []
    """Names of the findings whose values a reviewer set."""


class Outcome(Conclusion):
    """The conclusion for a whole object. `frames` is empty when none could be read."""

    algorithm: Algorithm
    kind: Kind = "photo"
    review: Review | None = None
    frames: list[FrameOutcome] = []
    outputs: list[str] = []
    """Names of the files written, within the output folder."""


class Line(_Record):
    """A line of known length. Its ends are (column, row) in the image's pixels."""

    start: tuple[FiniteFloat, FiniteFloat]
    end: tuple[FiniteFloat, FiniteFloat]
    millimetres: Annotated[float, Field(ge=1, le=3000)]

    @model_validator(mode="after")
    def _long_enough(self) -> Self:
        if math.dist(self.start, self.end) < MIN_LINE_PIXELS:
            raise ValueError(f"the line is under {MIN_LINE_PIXELS} pixels long; draw a longer one")
        return self


class Correction(_Record):
    """What a reviewer signs off."""

    reviewer: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
    frame: int | None = None
    masks: dict[str, Path] = {}
    """Each accepted segment, changed or not: a PNG on the image's grid that is nonzero inside."""
    mended: bool = False
    """Whether a mask was changed."""
    findings: dict[str, str] = {}
    line: Line | None = None
    """Replaces any other scale."""
    height_cm: Positive | None = None
    weight_kg: Positive | None = None
    comment: str = Field("", max_length=MAX_COMMENT_LENGTH)

    @model_validator(mode="after")
    def _fits_dicom(self) -> Self:
        for label in self.masks:
            Segment(label, np.zeros((1, 1), np.bool_))
        for name, value in self.findings.items():
            Finding(name, value)
        return self
