"""What a reviewer did, as steps that are replayed on the full-size masks that they started from.

The browser replays the same steps by the same rules, so what it shows is what is signed.
"""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from burnnode.api import Finding, Tissue
from burnnode.burn.body_surface import MAX_HEIGHT_CM, MAX_WEIGHT_KG, MIN_HEIGHT_CM, MIN_WEIGHT_KG
from burnnode.burn.depths import Depth
from burnnode.outcome import Comment, Line, Outcome

MAX_STEPS = 2000
MAX_POINTS = 100_000
MAX_LASSO_POINTS = 5000
MAX_RADIUS = 2000
MAX_STROKE_WORK = 2_500_000  # points times radius, which the memory for a stroke grows with
MAX_COMMENT_LENGTH = 10_000

Coordinate = Annotated[float, Field(ge=-100_000, le=100_000)]


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class _Step(_Strict):
    zone: Depth | None = None
    """The depth that the burn gets where the step covers it. `UNKNOWN` puts it in no zone."""

    @property
    def inside(self) -> bool | None:
        """Whether what it covers ends up inside the outline. None leaves the outline as it is."""
        return None


class Stroke(_Step):
    """`points` are (column, row) from the image's top left corner, and like `radius` in its pixels."""

    tool: Literal["brush", "eraser"]
    label: str
    radius: float = Field(ge=0.5, le=MAX_RADIUS)
    points: list[tuple[Coordinate, Coordinate]] = Field(min_length=1)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self.points) * self.radius > MAX_STROKE_WORK:
            raise ValueError("a stroke is too long for its width; undo it, and make several shorter ones")
        return self

    @property
    def inside(self) -> bool | None:
        return None if self.zone else self.tool == "brush"


class Lasso(_Step):
    tool: Literal["lasso"]
    label: str
    points: list[tuple[Coordinate, Coordinate]] = Field(min_length=3, max_length=MAX_LASSO_POINTS)
    removes: bool = False

    @property
    def inside(self) -> bool | None:
        return None if self.zone else not self.removes


class RegionClick(_Step):
    """A click on one of the analyzer's regions."""

    tool: Literal["cluster"]
    region: int = Field(ge=0)
    tissue: Literal[0, 1, 2] | None = None

    @property
    def inside(self) -> bool | None:
        return None if self.tissue is None else self.tissue == Tissue.BURN


class Rest(_Step):
    """Covers all of the burn that is in no zone."""

    tool: Literal["rest"]


Step = Stroke | Lasso | RegionClick | Rest


class Edits(_Strict):
    steps: list[Annotated[Step, Field(discriminator="tool")]] = Field([], max_length=MAX_STEPS)
    wound_label: Literal["Burn", "Wound"] | None = None
    findings: dict[str, str] = {}
    """Those that the reviewer chose, be it the value that the analyzer gave."""
    line: Line | None = None
    spacing: tuple[float, float] | None = None
    """The PixelSpacing that the reviewer confirms. It counts only while the image states that very one."""
    height_cm: float | None = Field(None, ge=MIN_HEIGHT_CM, le=MAX_HEIGHT_CM)
    weight_kg: float | None = Field(None, ge=MIN_WEIGHT_KG, le=MAX_WEIGHT_KG)
    comment: str = Field("", max_length=MAX_COMMENT_LENGTH)
    tissues_checked: bool = False
    """The reviewer vouches for which clusters are skin and which are background."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(len(step.points) for step in self.drawn) > MAX_POINTS:
            raise ValueError(f"the strokes are past the limit of {MAX_POINTS:,} points; undo some")
        for name, value in self.findings.items():
            Finding(name, value)
        return self

    @property
    def drawn(self) -> list[Stroke | Lasso]:
        return [step for step in self.steps if isinstance(step, Stroke | Lasso)]

    @property
    def moves(self) -> list[RegionClick]:
        return [step for step in self.steps if isinstance(step, RegionClick)]

    def carried_over(self) -> Edits:
        """What the next review starts with. The rest is in this one's masks and findings."""
        return Edits(
            **self.model_dump(include={"line", "spacing", "height_cm", "weight_kg", "tissues_checked"})
        )


class Correction(BaseModel):
    """What is signed: edits to one frame of the result `start`, which has those SEG and regions files."""

    start: Outcome
    frame: int | None = None
    segs: list[Path] = []
    regions: Path | None = None
    edits: Edits = Edits()
    reviewer: str
    signed_at: float
    comments: list[Comment] = []
    """Those of earlier reviews."""
    predecessors: list[Path] = []
    """The outline reports that this supersedes."""
