"""What a clinician signs for an admission, and the figures that follow from it."""

from datetime import date

from pydantic import BaseModel, ConfigDict

from burnnode.burn.chart import ADULT_YEARS, Chart
from burnnode.burn.depths import Depth

BAUX_INHALATION_POINTS = 17


class Measured(BaseModel):
    """A height in cm or a weight in kg, with the day on which it was taken."""

    model_config = ConfigDict(frozen=True)

    value: float
    on: date


class Assessment(BaseModel):
    """`age_years` is the completed years at the injury. `inhalation_injury` is None unless it was stated."""

    model_config = ConfigDict(frozen=True)

    chart: Chart = Chart()
    injured_on: date | None = None
    age_years: int | None = None
    height: Measured | None = None
    weight: Measured | None = None
    inhalation_injury: bool | None = None
    ais_grade: int | None = None

    @property
    def tbsa(self) -> float | None:
        return None if self.age_years is None else self.chart.tbsa(self.age_years)

    @property
    def by_depth(self) -> dict[Depth, float]:
        return {} if self.age_years is None else self.chart.by_depth(self.age_years)

    @property
    def revised_baux(self) -> float | None:
        """Osler et al., 2010. It fits children poorly, so they have none."""
        if self.age_years is None or self.age_years < ADULT_YEARS or self.inhalation_injury is None:
            return None
        return (
            self.age_years + self.chart.tbsa(self.age_years) + BAUX_INHALATION_POINTS * self.inhalation_injury
        )
