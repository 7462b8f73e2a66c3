"""The Lund-Browder chart: regions of the body, their share of its surface by age, and %TBSA."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from math import fsum
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from burnnode.burn.depths import Depth

View = Literal["front", "back"]

AGE_COLUMNS = ("under 1", "1-4", "5-9", "10-14", "15-17", "adult")
ADULT_YEARS = 18
COLUMN_STARTS = (1, 5, 10, 15, ADULT_YEARS)

# Percent of body surface by age column, front and back together (Lund and Browder, 1944).
_ALL_ROUND: dict[str, tuple[float, ...]] = {"head": (19, 17, 13, 11, 9, 7), "neck": (2,) * 6}
_LIMBS = {
    "upper arm": (4,) * 6,
    "forearm": (3,) * 6,
    "hand": (2.5,) * 6,
    "thigh": (5.5, 6.5, 8, 8.5, 9, 9.5),
    "lower leg": (5, 5, 5.5, 6, 6.5, 7),
    "foot": (3.5,) * 6,
}


@dataclass(frozen=True)
class Region:
    """One face of a part of the body. `side` is the patient's own: L, R or empty."""

    part: str
    side: str
    view: View
    percent_by_column: tuple[float, ...]

    @property
    def key(self) -> str:
        return "-".join(self._words)

    @property
    def name(self) -> str:
        return f"{' '.join(self._words[:-1])}, {self.view}".capitalize()

    @property
    def _words(self) -> list[str]:
        return [*{"L": ["left"], "R": ["right"], "": []}[self.side], *self.part.split(), self.view]

    def percent_of_body(self, age_years: int) -> float:
        return self.percent_by_column[age_column(age_years)]


def age_column(age_years: int) -> int:
    return bisect_right(COLUMN_STARTS, age_years)


def _regions(view: View) -> Iterator[Region]:
    for part, percents in _ALL_ROUND.items():
        yield Region(part, "", view, tuple(it / 2 for it in percents))
    yield Region("trunk", "", view, (13,) * 6)
    if view == "front":
        yield Region("genitalia", "", view, (1,) * 6)
    else:
        yield from (Region("buttock", side, view, (2.5,) * 6) for side in "RL")
    for part, percents in _LIMBS.items():
        yield from (Region(part, side, view, tuple(it / 2 for it in percents)) for side in "RL")


REGIONS = {region.key: region for view in ("front", "back") for region in _regions(view)}


class Chart(BaseModel):
    """`burnt` has, by a region's key and by depth, the percent of that region which is burnt."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    burnt: dict[str, dict[Depth, Annotated[float, Field(ge=0, le=100)]]] = {}

    @model_validator(mode="after")
    def _check_regions(self) -> Self:
        for key, percents in self.burnt.items():
            if key not in REGIONS:
                raise ValueError(f"the chart has no region {key!r}")
            if (total := round(fsum(percents.values()), 6)) > 100:
                raise ValueError(f"{REGIONS[key].name} is {total:g}% burnt, and a region cannot exceed 100%")
        return self

    def by_depth(self, age_years: int) -> dict[Depth, float]:
        """Percent of the body at each depth, superficial included."""
        return {
            depth: fsum(
                REGIONS[key].percent_of_body(age_years) * percents.get(depth, 0) / 100
                for key, percents in self.burnt.items()
            )
            for depth in Depth
        }

    def tbsa(self, age_years: int) -> float:
        """Superficial burns are charted and never counted."""
        return fsum(it for depth, it in self.by_depth(age_years).items() if depth is not Depth.SUPERFICIAL)
