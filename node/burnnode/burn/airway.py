"""The Abbreviated Injury Score (AIS) for inhalation injury (Endorf and Gamelli, 2007)."""

from collections.abc import Iterable
from typing import NamedTuple

AIRWAY_GRADE = "Inhalation injury grade"
AIS_SCALE = "ais"


class AisGrade(NamedTuple):
    name: str
    at_bronchoscopy: str


AIS = (
    AisGrade("none", "no soot, redness, swelling, secretions or obstruction"),
    AisGrade("mild", "slight or patchy redness or soot"),
    AisGrade("moderate", "moderate redness, soot, secretions or obstruction"),
    AisGrade("severe", "severe inflammation with friable mucosa, copious soot, secretions or obstruction"),
    AisGrade("massive", "sloughing, necrosis or an obliterated lumen"),
)
"""By grade, from 0."""


def scale_of(grades: Iterable[str]) -> str:
    """As a manifest names the scale with these grades: `ais`, the paper's `degrees`, or empty for neither."""
    return {"01234": AIS_SCALE, "123456": "degrees"}.get("".join(sorted(grades)), "")


def ais_words(grade: int) -> str:
    return f"AIS {grade} ({AIS[grade].name})"
