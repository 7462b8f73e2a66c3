"""The sentences and figures that reports, overlays and the console all state, in the same words."""

from collections.abc import Iterator

from burnnode.api import BURN, Finding, Measurement, Scale
from burnnode.burn import cautions
from burnnode.burn.depths import in_prose
from burnnode.measure.shapes import PIXELS, SAME_PLANE, SQUARE_CM
from burnnode.outcome import Conclusion, FrameOutcome, Framing, Outcome, Review

NOT_FOR_CARE = "Not for diagnosis or treatment."
NOT_ANALYZED = "could not be analyzed"
UNCONFIRMED = "the analyzer's, not confirmed"

_UNITS = {"1": "", SQUARE_CM: "cm²", PIXELS: "px"}


def scale_used(scale: Scale) -> str:
    return f"Scale: {scale.source}." + (f" {SAME_PLANE}" if scale.marks else "")


def out_of_reach(labels: list[str]) -> str:
    return (
        f"the marker is too small or too blurred for an outline so far from it ({', '.join(labels)}); "
        "put a larger one beside it, or one on each side"
    )


def signed_by(review: Review | None) -> str:
    return f"signed off by {review.reviewer}" if review else "not reviewed"


def review_notes(review: Review) -> list[str]:
    changes = [*(["the outline"] if review.mended else []), *review.changed]
    what = f"Set in review, not by the analyzer: {', '.join(changes)}." if changes else "Accepted as it was."
    comments = [f"Comment by {comment.author}: {comment.text}" for comment in review.comments]
    return [f"Signed off by {review.reviewer}. {what}", *comments]


def finding_value(finding: Finding, framing: Framing) -> str:
    return in_prose(finding, framing.burn_stated) + attribution(finding, framing)


def attribution(finding: Finding, framing: Framing) -> str:
    """To follow a finding's value, where it could be taken for the reviewer's."""
    return f" ({UNCONFIRMED})" if framing.is_unconfirmed(finding) else ""


def nothing_found(frame: FrameOutcome, framing: Framing) -> list[str]:
    """The sentence, if one is due, that keeps an empty result from being read as a healthy one."""
    if not frame.succeeded or frame.outlined:
        return []
    if framing.subject == BURN:
        return [cautions.NO_BURN_IN_REVIEW if framing.review else cautions.NOTHING_OUTLINED]
    if frame.status == "ok":
        return []
    return ["Nothing outlined." if framing.kind == "photo" else cautions.NO_AIRWAY_FINDING]


def cautions_of(outcome: Outcome) -> Iterator[str]:
    if not outcome.burn_stated and any(BURN in frame.outlined for frame in outcome.frames):
        yield cautions.CAUSE_NOT_STATED
    yield from outcome.declaration.cautions


def in_one_line(conclusion: Conclusion, framing: Framing) -> str:
    figures = [f"{it.name} {quantity(it)}" for it in conclusion.measurements]
    findings = [f"{it.name}: {finding_value(it, framing)}" for it in conclusion.findings]
    return "; ".join([*figures, *findings]) or "see its own series"


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def quantity(measurement: Measurement) -> str:
    return f"{number(measurement.value)} {_UNITS.get(measurement.unit, measurement.unit)}".strip()
