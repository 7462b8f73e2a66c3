"""What a reviewer did, as steps that are replayed on the full-size masks that they started from.

The browser paints on a reduced copy. Sending steps instead of that copy leaves every other pixel as it was.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, model_validator

from burnnode.api import Finding, Mask, Tissue
from burnnode.burn.body_surface import MAX_HEIGHT_CM, MAX_WEIGHT_KG, MIN_HEIGHT_CM, MIN_WEIGHT_KG
from burnnode.imaging.photo import open_picture
from burnnode.outcome import Comment, Line, Outcome

MAX_STEPS = 2000
MAX_POINTS = 100_000
MAX_RADIUS = 2000
MAX_COMMENT_LENGTH = 10_000
SUBPIXEL_BITS = 4

Coordinate = Annotated[float, Field(ge=-100_000, le=100_000)]


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Stroke(_Strict):
    """`points` are (column, row) from the image's top left corner, and like `radius` in its pixels."""

    tool: Literal["brush", "eraser"]
    label: str
    radius: float = Field(ge=0.5, le=MAX_RADIUS)
    points: list[tuple[Coordinate, Coordinate]] = Field(min_length=1)


class Move(_Strict):
    tool: Literal["cluster"]
    region: int = Field(ge=0)
    tissue: Literal[0, 1, 2]


class Edits(_Strict):
    steps: list[Annotated[Stroke | Move, Field(discriminator="tool")]] = Field([], max_length=MAX_STEPS)
    wound_label: Literal["Burn", "Wound"] | None = None
    findings: dict[str, str] = {}
    line: Line | None = None
    height_cm: float | None = Field(None, ge=MIN_HEIGHT_CM, le=MAX_HEIGHT_CM)
    weight_kg: float | None = Field(None, ge=MIN_WEIGHT_KG, le=MAX_WEIGHT_KG)
    comment: str = Field("", max_length=MAX_COMMENT_LENGTH)
    tissues_checked: bool = False
    """The reviewer vouches for which clusters are skin and which are background."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(len(step.points) for step in self.steps if isinstance(step, Stroke)) > MAX_POINTS:
            raise ValueError(f"the strokes are past the limit of {MAX_POINTS:,} points; undo some")
        for name, value in self.findings.items():
            Finding(name, value)
        return self

    @property
    def moves(self) -> list[Move]:
        return [step for step in self.steps if isinstance(step, Move)]

    def carried_over(self) -> "Edits":
        """What the next review starts with. The rest is in this one's masks and findings."""
        return Edits(**self.model_dump(include={"line", "height_cm", "weight_kg", "tissues_checked"}))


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


def replay(
    edits: Edits, masks: Mapping[str, Mask], wound: str, regions: NDArray[np.uint8] | None
) -> dict[str, Mask]:
    """The masks after the steps. Moves need `regions`, and change the mask that is labelled `wound`."""
    painted = {label: mask.astype(np.uint8) for label, mask in masks.items()}
    for step in edits.steps:
        if isinstance(step, Move):
            painted[wound][regions == step.region] = step.tissue == Tissue.BURN
        else:
            _paint(painted[step.label], step)
    return {label: mask.view(np.bool_) for label, mask in painted.items()}


def tissue_map(burn: Mask, regions: NDArray[np.uint8], tissues: Sequence[int]) -> NDArray[Any]:
    """Background, skin or burn for each pixel. What was erased from a burn cluster is skin."""
    outside = np.minimum(tissues, Tissue.SKIN).astype(np.uint8)
    return np.where(burn, np.uint8(Tissue.BURN), outside[regions])


def read_regions(path: Path) -> NDArray[np.uint8]:
    return np.asarray(open_picture(path))


def on_grid(regions: NDArray[np.uint8], shape: Sequence[int]) -> NDArray[Any]:
    return cv2.resize(regions, (shape[1], shape[0]), interpolation=cv2.INTER_NEAREST_EXACT)


def _paint(mask: NDArray[np.uint8], stroke: Stroke) -> None:
    # OpenCV counts from a pixel's centre, and draws nothing for a path of one point.
    centres = np.array([stroke.points[0], *stroke.points]) - 0.5
    path = np.round(centres * 2**SUBPIXEL_BITS).astype(np.int32)
    width = max(1, round(2 * stroke.radius - 1))  # it adds a pixel to the width
    cv2.polylines(mask, [path], False, (int(stroke.tool == "brush"),), width, shift=SUBPIXEL_BITS)
