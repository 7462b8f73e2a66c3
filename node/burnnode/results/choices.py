"""What a reviewer may paint and pick in a result."""

from burnnode.api import BURN, BURN_DEPTH, INDETERMINATE, WOUND
from burnnode.burn.cause import LABELS
from burnnode.burn.depths import DEPTHS, ZONES, Depth
from burnnode.outcome import FrameOutcome, Outcome

_SHALLOWEST_FIRST = (*DEPTHS[:2], Depth.SUPERFICIAL_PARTIAL, Depth.DEEP_PARTIAL, DEPTHS[2])


def wound_label(frame: FrameOutcome) -> str:
    return WOUND if WOUND in frame.outlined and BURN not in frame.outlined else BURN


def zones_of(outcome: Outcome) -> list[str]:
    return outcome.review.zones if outcome.review else []


def paintable(outcome: Outcome, frame: FrameOutcome) -> list[str]:
    """A wound is painted under the label that it has. Whether it is a burn is a choice of its own."""
    wound = [wound_label(frame)] if outcome.subject == BURN or frame.region_tissues else []
    declared = [label for label in outcome.declaration.segments if label not in LABELS]
    outlined = [label for label in frame.outlined if label not in zones_of(outcome)]
    return list(dict.fromkeys([*wound, *outlined, *declared]))


def can_be_zoned(outcome: Outcome, frame: FrameOutcome) -> bool:
    """Not if the analyzer has a segment of its own under a zone's label."""
    return outcome.subject == BURN and ZONES.keys().isdisjoint(paintable(outcome, frame))


def allowed_values(outcome: Outcome, frame: FrameOutcome) -> dict[str, list[str]]:
    """By finding: the declared values, or else those that were scored. With none, the value is typed."""
    stated = {finding.name: finding for finding in outcome.stated_for(frame).findings}
    known = {name: list(finding.scores) for name, finding in stated.items()}
    if (outcome.subject == BURN or BURN_DEPTH in stated) and not known.get(BURN_DEPTH):
        known[BURN_DEPTH] = list(DEPTHS)
    known |= {name: list(it) or known.get(name, []) for name, it in outcome.declaration.findings.items()}
    if outcome.subject == BURN:
        depths = dict.fromkeys([*known[BURN_DEPTH], *(depth.value for depth in ZONES.values())])
        known[BURN_DEPTH] = sorted(depths, key=lambda it: [*_SHALLOWEST_FIRST, it].index(it))
    if zones_of(outcome):  # the stated depth follows from them, and is not one to pick
        stated.pop(BURN_DEPTH, None)
    return {
        name: list(dict.fromkeys([*values, *([stated[name].value] if name in stated else []), INDETERMINATE]))
        if values
        else []
        for name, values in known.items()
    }
