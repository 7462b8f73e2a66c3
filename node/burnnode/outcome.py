"""What became of one image in one analyzer: plain JSON that crosses processes and is kept in the store."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from burnnode.api import Finding, Kind, Measurement

Status = Literal["ok", "no-finding", "refused", "failed"]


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


class FrameOutcome(Conclusion):
    number: int | None = None
    """DICOM's frame number, from 1; None for a single-frame object."""
    outlined: list[str] = []
    """Labels of the segments that are not empty."""


class Outcome(Conclusion):
    """The conclusion for a whole object. `frames` is empty when none could be read."""

    algorithm: Algorithm
    kind: Kind = "photo"
    frames: list[FrameOutcome] = []
    outputs: list[str] = []
    """Names of the files written, within the output folder."""
