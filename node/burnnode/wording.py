"""The cautions and figures that reports, overlays and the console all state, in the same words."""

from burnnode.api import Kind, Measurement, Scale
from burnnode.burn.body_surface import Body
from burnnode.measure.shapes import PIXELS, SAME_PLANE, SQUARE_CM
from burnnode.outcome import FrameOutcome, Review

NOT_FOR_CARE = "Not for diagnosis or treatment."
UNCHECKED = "No person has checked these results."
ASSUMES_BURN = "The analyzer assumes that the wound is a burn: it does not tell a burn from another wound."
NO_BURN = "No burn outlined. This does not exclude a burn."

SCALE, NO_SCALE = "Scale: ", "No scale: "
SHARE, NO_SHARE = "Body surface: ", "No share of body surface: "
SIGNED, COMMENT = "Signed off by ", "Reviewer's comment: "
NODES_OWN_NOTES = (NO_BURN, SCALE, NO_SCALE, SHARE, NO_SHARE, SIGNED, COMMENT)


def scale_used(scale: Scale) -> str:
    return f"{SCALE}{scale.source}." + (f" {SAME_PLANE}" if scale.marks else "")


def out_of_reach(labels: list[str]) -> str:
    return (
        f"the marker is too small or too blurred for an outline so far from it ({', '.join(labels)}); "
        "put a larger one beside the wound, or one on each side"
    )


def share_given(body: Body) -> str:
    return (
        f"{SHARE}{body.surface_m2():.2f} m² (Haycock; {body.height_cm:g} cm, {body.weight_kg:g} kg). "
        "The share is this view's alone, not a total %TBSA, and the outline may include erythema."
    )


def review_notes(review: Review, comment: str) -> list[str]:
    changes = [*(["the outline"] if review.mended else []), *review.changed]
    what = f"Set in review, not by the analyzer: {', '.join(changes)}." if changes else "Accepted as it was."
    return [f"{SIGNED}{review.reviewer}. {what}", *([f"{COMMENT}{comment}"] if comment.strip() else [])]


def nothing_found(frame: FrameOutcome, kind: Kind) -> list[str]:
    """The sentence, if one is due, that keeps an empty result from being read as a healthy one."""
    if frame.status in ("refused", "failed") or frame.outlined:
        return []
    if kind == "photo":
        return ["Nothing outlined. This does not exclude a burn."]
    return ["No finding. This does not exclude an injury."] if frame.status == "no-finding" else []


_UNITS = {"1": "", SQUARE_CM: "cm²", PIXELS: "px"}


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def quantity(measurement: Measurement) -> str:
    return f"{number(measurement.value)} {_UNITS.get(measurement.unit, measurement.unit)}".strip()
