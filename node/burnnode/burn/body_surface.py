"""One view's burn area as a share of the patient's body surface. Never a total %TBSA."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from burnnode.api import BURN_DEPTH, INDETERMINATE, Finding, Measurement

SHARE = "Share of body surface in this view"

# From the most premature newborn to the largest adult. Outside them, the unit is most likely wrong.
MIN_HEIGHT_CM, MAX_HEIGHT_CM = 25, 250
MIN_WEIGHT_KG, MAX_WEIGHT_KG = 0.3, 400
MIN_BMI, MAX_BMI = 5, 120
MAX_SHARE = 50  # percent: one view shows at most one side of a body

_COUNTED = re.compile(
    r"((superficial|mid|deep) )?(partial( thickness)?|dermal)|full thickness|deep"
    r"|(second|third|fourth|2nd|3rd|4th) degree"
)


class NoShare(Exception):
    """The message is the reason."""


@dataclass(frozen=True)
class Body:
    height_cm: float | None = None
    weight_kg: float | None = None

    def surface_m2(self) -> float:
        """By Haycock, Schwartz and Wisotsky (1978), which holds from infants to adults. Raises `NoShare`."""
        height, weight = self.height_cm, self.weight_kg
        if height is None or weight is None:
            raise NoShare("it needs the patient's height and weight (PatientSize and PatientWeight)")
        if not MIN_HEIGHT_CM <= height <= MAX_HEIGHT_CM:
            raise NoShare(f"a height of {height / 100:g} m is not plausible (PatientSize is in metres)")
        if not MIN_WEIGHT_KG <= weight <= MAX_WEIGHT_KG:
            raise NoShare(f"a weight of {weight:g} kg is not plausible (PatientWeight is in kilograms)")
        if not MIN_BMI <= weight / (height / 100) ** 2 <= MAX_BMI:
            raise NoShare(f"a weight of {weight:g} kg is not plausible at a height of {height:g} cm")
        return float(0.024265 * weight**0.5378 * height**0.3964)


def share(area_cm2: float, findings: Sequence[Finding], body: Body) -> float:
    """In percent. Raises `NoShare`."""
    _require_counted_depth(findings)
    percent = area_cm2 / (100 * body.surface_m2())
    if percent > MAX_SHARE:
        raise NoShare("the area is more than one view can show of this body; check the scale")
    return float(f"{percent:.2g}")


def stated_share(area_cm2: float, findings: Sequence[Finding], body: Body) -> tuple[list[Measurement], str]:
    """The share, if there is one, and the note that explains it or its absence."""
    try:
        percent = share(area_cm2, findings, body)
    except NoShare as reason:
        return [], f"No share of body surface: {reason}."
    return [Measurement(SHARE, percent, "%")], (
        f"Body surface: {body.surface_m2():.2f} m² (Haycock; {body.height_cm:g} cm, {body.weight_kg:g} kg). "
        "The share is this view's alone, not a total %TBSA, and the outline may include erythema."
    )


def _require_counted_depth(findings: Sequence[Finding]) -> None:
    depth = next((finding.value for finding in findings if finding.name.lower() == BURN_DEPTH.lower()), None)
    if depth is None:
        raise NoShare("superficial burns do not count toward it, and no depth is stated")
    words = " ".join(re.findall("[a-z0-9]+", depth.lower()))
    if words == INDETERMINATE:
        raise NoShare("superficial burns do not count toward it, and the depth is indeterminate")
    if not _COUNTED.fullmatch(words):
        raise NoShare(f'only partial- and full-thickness burns count toward it, and the depth is "{depth}"')
