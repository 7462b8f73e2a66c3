"""The Abbreviated Injury Score (AIS) for inhalation injury (Endorf and Gamelli, 2007)."""

from typing import NamedTuple

AIRWAY_GRADE = "Inhalation injury grade"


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


def ais_words(grade: int) -> str:
    return f"AIS {grade} ({AIS[grade].name})"
