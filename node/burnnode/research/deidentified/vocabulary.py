"""A signed result in the node's own words alone. What a person or a plugin could type stays behind."""

import re

from burnnode.api import BURN, BURN_DEPTH, INDETERMINATE, Finding, Measurement
from burnnode.burn.airway import AIRWAY_GRADE
from burnnode.burn.body_surface import SHARE
from burnnode.burn.cause import LABELS
from burnnode.burn.depths import ALL_DEPTHS, NO_ZONE_AREA, ZONES
from burnnode.dicom.codes import area_name
from burnnode.outcome import Algorithm, Facts, FrameOutcome, Outcome, Review

NAMELESS = Review(reviewer="a reviewer", signed_at=0)

_LABELS = {*LABELS, *ZONES, "Skin"}
_VALUES = {BURN_DEPTH: {*ALL_DEPTHS, INDETERMINATE}, AIRWAY_GRADE: {*"0123456", INDETERMINATE}}
_FIGURES = [SHARE, NO_ZONE_AREA, *(f"{label} {it}" for label in LABELS for it in ("length", "width"))]
_VERSION = re.compile(r"[0-9]{1,3}(\.[0-9]{1,3}){0,2}")


def plain_labels(signed: Outcome) -> dict[str, str]:
    """From each segment's label to the one that goes out."""
    labels = signed.frames[0].outlined
    return {it: it if it in _LABELS else f"Segment {number}" for number, it in enumerate(labels, 1)}


def plain_outcome(signed: Outcome, facts: Facts) -> Outcome:
    """For a review, which is of one frame."""
    [frame], labels = signed.frames, plain_labels(signed)
    names = {it: it for it in _FIGURES} | {area_name(old): area_name(new) for old, new in labels.items()}
    by_node = frame.measurements[: len(frame.measurements) - len(frame.analyzer_measurements)]
    findings = [
        Finding(it.name, it.value, it.scores if it.scores.keys() <= _VALUES[it.name] else {})
        for it in frame.findings
        if it.value in _VALUES.get(it.name, ())
    ]
    plain = FrameOutcome(
        status=frame.status,
        findings=findings,
        measurements=[Measurement(names[it.name], it.value, it.unit) for it in by_node if it.name in names],
        outlined=list(labels.values()),
    )
    algorithm = signed.algorithm
    return Outcome(
        **dict(plain.bare()),
        frames=[plain],
        facts=facts,
        kind=signed.kind,
        subject=BURN if signed.subject == BURN else algorithm.name,
        burn_stated=signed.burn_stated,
        algorithm=Algorithm(
            name=algorithm.name,
            version=algorithm.version if _VERSION.fullmatch(algorithm.version) else "unknown",
        ),
        review=_plain_review(signed.review) if signed.review else None,
    )


def _plain_review(review: Review) -> Review:
    lists = review.model_dump(include={"changed", "confirmed", "zones"})
    known = {field: [it for it in names if it in _VALUES or it in ZONES] for field, names in lists.items()}
    return NAMELESS.model_copy(update={"mended": review.mended, **known})
