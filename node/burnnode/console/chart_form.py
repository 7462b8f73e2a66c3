"""The chart's form: its fields as text, from an assessment and to one."""

from collections.abc import Mapping
from datetime import date

from pydantic import ValidationError

from burnnode.burn.assessment import Assessment, Measured
from burnnode.burn.chart import REGIONS, Chart
from burnnode.burn.depths import Depth
from burnnode.records import BadValue

INHALATION = {"": None, "yes": True, "no": False}


def fields_of(assessment: Assessment) -> dict[str, str]:
    fields = {
        f"{key}.{depth}": f"{percent:g}"
        for key, percents in assessment.chart.burnt.items()
        for depth, percent in percents.items()
    }
    for name, measured in (("height", assessment.height), ("weight", assessment.weight)):
        if measured:
            fields |= {name: f"{measured.value:g}", f"{name}_on": str(measured.on)}
    return fields | {
        "injured_on": str(assessment.injured_on or ""),
        "age": "" if assessment.age_years is None else str(assessment.age_years),
        "inhalation": next(word for word, it in INHALATION.items() if it is assessment.inhalation_injury),
    }


def assessment_of(fields: Mapping[str, str]) -> Assessment:
    """As it was typed. Raises `BadValue`."""
    age = _number(fields, "age", "the age")
    if age is not None and not age.is_integer():
        raise BadValue("give the age in completed years, which is 0 for an infant")
    if (inhalation := fields.get("inhalation", "")) not in INHALATION:
        raise BadValue("inhalation injury is yes, no or not stated")
    return Assessment(
        chart=_chart(fields),
        injured_on=_day(fields, "injured_on", "the date of injury"),
        age_years=None if age is None else int(age),
        height=_measured(fields, "height"),
        weight=_measured(fields, "weight"),
        inhalation_injury=INHALATION[inhalation],
    )


def _chart(fields: Mapping[str, str]) -> Chart:
    burnt: dict[str, dict[Depth, float]] = {}
    for key, region in REGIONS.items():
        for depth in Depth:
            if percent := _number(fields, f"{key}.{depth}", region.name):
                if not 0 < percent <= 100:
                    raise BadValue(f"{region.name}: give the percent of this region, from 0 to 100")
                burnt.setdefault(key, {})[depth] = percent
    try:
        return Chart(burnt=burnt)
    except ValidationError as error:
        raise BadValue(error.errors()[0]["msg"].removeprefix("Value error, ")) from None


def _measured(fields: Mapping[str, str], name: str) -> Measured | None:
    if (value := _number(fields, name, f"the {name}")) is None:
        return None
    return Measured(value=value, on=_day(fields, f"{name}_on", f"the date of the {name}") or date.today())


def _number(fields: Mapping[str, str], name: str, words: str) -> float | None:
    try:
        return float(text) if (text := fields.get(name, "").strip()) else None
    except ValueError:
        raise BadValue(f"{words} must be a number, such as 12.5") from None


def _day(fields: Mapping[str, str], name: str, words: str) -> date | None:
    try:
        return date.fromisoformat(text) if (text := fields.get(name, "").strip()) else None
    except ValueError:
        raise BadValue(f"give {words} as year, month and day, such as 2024-03-31") from None
