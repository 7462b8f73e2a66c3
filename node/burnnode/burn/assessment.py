"""What a clinician signs for an admission, and the figures that follow from it."""

from datetime import date, timedelta

from pydantic import BaseModel, ConfigDict

from burnnode.burn.body_surface import MAX_HEIGHT_CM, MAX_WEIGHT_KG, MIN_HEIGHT_CM, MIN_WEIGHT_KG
from burnnode.burn.chart import ADULT_YEARS, Chart
from burnnode.burn.depths import Depth

BAUX_INHALATION_POINTS = 17
MAX_AGE_YEARS = 120


def age_on(day: date, born: date) -> int:
    """Completed years."""
    return day.year - born.year - ((day.month, day.day) < (born.month, born.day))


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
    def differs_from_grade(self) -> bool:
        """That can be right: a bronchoscopy shows neither poisoning nor the smallest airways."""
        return self.ais_grade is not None and self.inhalation_injury is (self.ais_grade == 0)

    @property
    def revised_baux(self) -> float | None:
        """Osler et al., 2010. It fits children poorly, so they have none."""
        if self.age_years is None or self.age_years < ADULT_YEARS or self.inhalation_injury is None:
            return None
        return (
            self.age_years + self.chart.tbsa(self.age_years) + BAUX_INHALATION_POINTS * self.inhalation_injury
        )


def checked(typed: Assessment, born: date | None) -> Assessment:
    """Fit to be signed, with the age from the birth date if there is one. Raises `ValueError`."""
    _check_day(typed.injured_on, "injury", born)
    _check_size(typed.height, "height", "cm", MIN_HEIGHT_CM, MAX_HEIGHT_CM, born)
    _check_size(typed.weight, "weight", "kg", MIN_WEIGHT_KG, MAX_WEIGHT_KG, born)
    age = typed.age_years
    if born:
        if typed.injured_on is None:
            raise ValueError("give the date of injury: the chart goes by the age on that day")
        age = age_on(typed.injured_on, born)
    if age is None or not 0 <= age <= MAX_AGE_YEARS:
        raise ValueError(f"with no age there is no total; the age at the injury is from 0 to {MAX_AGE_YEARS}")
    return typed.model_copy(update={"age_years": age})


def _check_size(
    measured: Measured | None, name: str, unit: str, least: float, most: float, born: date | None
) -> None:
    if measured:
        if not least <= measured.value <= most:
            raise ValueError(f"give the {name} in {unit}, from {least:g} to {most:g}")
        _check_day(measured.on, f"the {name}", born)


def _check_day(day: date | None, of: str, born: date | None) -> None:
    # A browser's day may be ahead of this machine's.
    if day and not (born or date(1900, 1, 1)) <= day <= date.today() + timedelta(days=1):
        raise ValueError(f"the date of {of} must lie between the patient's birth and today")
