"""What became of one image in one analyzer or review: plain JSON that crosses processes and is stored."""

import math
import re
from enum import StrEnum
from typing import Annotated, Any, Literal, Self, cast

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, field_validator, model_validator

from burnnode.api import BURN, Declaration, Finding, Kind, Measurement
from burnnode.escaping import escaped

Status = Literal["ok", "no-finding", "failed", "refused"]  # the best first

MIN_LINE_PIXELS = 10
UNKNOWN_DOUBT = 0.5

_FOLDERS = re.compile(
    r"""(?<=['"])~?/[^'"\n]+/"""  # in quotes, as an OSError gives it, a path may hold spaces
    r"""|(?<![\w.:/)\]])(?:~|\.\.?)?(?:/[^\s/'"]+)+/"""
)


def without_folders(text: str) -> str:
    """Results leave the machine, so a path in one is cut to its last name."""
    return escaped(_FOLDERS.sub("", text))


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Role(StrEnum):
    """What a file is."""

    SEG = "seg"
    OUTLINE = "outline"
    CAPTURE = "capture"
    PREVIEW = "preview"  # a capture again, as PNG
    REGIONS = "regions"
    REPORT = "report"
    ASSESSMENT = "assessment"
    SUMMARY_PDF = "summary-pdf"  # an assessment on one page, as a plain PDF
    SUMMARY_DOC = "summary-doc"  # that page as an Encapsulated PDF
    SUMMARY_CAPTURE = "summary-capture"
    REJECTION_NOTE = "rejection-note"
    FORWARDED_PHOTO = "forwarded-photo"  # somebody else's object, sent on unchanged
    REISSUED_PHOTO = "reissued-photo"  # a copy that the node made under new UIDs

    @property
    def is_dicom(self) -> bool:
        return self not in (Role.PREVIEW, Role.REGIONS, Role.SUMMARY_PDF)


class OutputFile(_Record):
    """`name` is its place in the output folder, and `label` a picture's title."""

    name: str
    role: Role
    frame: int | None = None
    label: str = ""


class Algorithm(_Record):
    """Who made a result. Only the name is known of an analyzer that could not be loaded."""

    name: str
    version: str = "unknown"
    options: dict[str, Any] = {}
    model_name: str | None = None
    model_checksum: str | None = None

    @field_validator("options")
    @classmethod
    def _hide_folders(cls, options: dict[str, Any]) -> dict[str, Any]:
        return cast(dict[str, Any], _last_names(options))

    @property
    def title(self) -> str:
        return f"{self.name} {self.version}" + (f", model {self.model_name}" if self.model_name else "")


def _last_names(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _last_names(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_last_names(item) for item in value]
    if not isinstance(value, str):
        return value
    return escaped(value.rstrip("/").rpartition("/")[2] if value.startswith(("/", "~/")) else value)


class Conclusion(_Record):
    status: Status
    reason: str | None = None
    findings: list[Finding] = []
    measurements: list[Measurement] = []
    notes: list[str] = []
    scale_source: str | None = None
    """What the areas in cm2 were measured against."""
    analyzer_measurements: list[Measurement] = []
    analyzer_notes: list[str] = []
    """What the node did not add to `measurements` and `notes`. A review that changes nothing keeps it."""

    @property
    def succeeded(self) -> bool:
        return self.status in ("ok", "no-finding")

    def bare(self) -> Conclusion:
        """Without what a subclass adds."""
        return Conclusion(**{name: getattr(self, name) for name in Conclusion.model_fields})


class FrameOutcome(Conclusion):
    number: int | None = None
    """DICOM's frame number, from 1; None for a single-frame object."""
    outlined: list[str] = []
    """Labels of the segments that are not empty."""
    stated_doubt: float | None = None
    region_tissues: list[int] = []
    """The `Tissue` of each cluster in the regions' file, by its number."""


class Comment(_Record):
    author: str
    text: str


class Review(_Record):
    """Who signed a result off. The rest covers the earlier reviews that it builds on too."""

    reviewer: str
    signed_at: float
    mended: bool = False
    changed: list[str] = []
    """Names of the findings whose values a reviewer set."""
    confirmed: list[str] = []
    """Names of those for which a reviewer chose the analyzer's value. Any other is still the analyzer's."""
    comments: list[Comment] = []
    zones: list[str] = []
    """Labels of the segments that divide the burn by depth."""


class Framing(_Record):
    """What decides how a result is worded."""

    kind: Kind = "photo"
    subject: str = ""
    """`BURN` for a burn or another wound. Otherwise the analyzer's name."""
    burn_stated: bool = False
    """Whether the study or a reviewer says that it is a burn."""
    review: Review | None = None

    def is_unconfirmed(self, finding: Finding) -> bool:
        """Whether a reviewer signed the result off and left this finding alone, so that it is not theirs."""
        return self.review is not None and finding.name not in (*self.review.changed, *self.review.confirmed)


class Facts(_Record):
    """What the record knows of an image. A person may have corrected what its header says."""

    part: str = ""
    side: str = ""
    taken: str = ""
    patient_has_burn: bool = False
    place: int = 0
    """Its place among the study's images, from 1."""
    earlier_results: int = 0
    """How many analyses and reviews of it came before."""


class Outcome(Conclusion, Framing):
    """The conclusion for a whole object. `frames` is empty when none could be read."""

    algorithm: Algorithm
    declaration: Declaration = Declaration()
    facts: Facts = Facts()
    frames: list[FrameOutcome] = []
    files: list[OutputFile] = []

    @property
    def doubt(self) -> float:
        """From 0 to 1: how much it needs a person's eye. To find nothing may be a miss, so that is 1."""
        if self.status != "ok" or (self.subject == BURN and not any(it.outlined for it in self.frames)):
            return 1.0
        stated = [frame.stated_doubt for frame in self.frames if frame.stated_doubt is not None]
        by_scores = [1 - max(finding.scores.values()) for finding in self.findings if finding.scores]
        return round(max(stated or by_scores, default=UNKNOWN_DOUBT), 3)

    def frame(self, number: int | None) -> FrameOutcome | None:
        return next((it for it in self.frames if it.number == number), None)

    def stated_for(self, frame: FrameOutcome) -> Conclusion:
        """The grade that a reviewer sees for a clip is the clip's, not one frame's."""
        return self if self.findings else frame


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
