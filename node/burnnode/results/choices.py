"""What a reviewer may paint and pick in a result."""

from burnnode.api import BURN, BURN_DEPTH, INDETERMINATE, WOUND
from burnnode.burn.cause import LABELS
from burnnode.burn.depths import DEPTHS
from burnnode.outcome import FrameOutcome, Outcome


def wound_label(frame: FrameOutcome) -> str:
    return WOUND if WOUND in frame.outlined and BURN not in frame.outlined else BURN


def paintable(outcome: Outcome, frame: FrameOutcome) -> list[str]:
    """A wound is painted under the label that it has. Whether it is a burn is a choice of its own."""
    wound = [wound_label(frame)] if outcome.subject == BURN or frame.region_tissues else []
    declared = [label for label in outcome.declaration.segments if label not in LABELS]
    return list(dict.fromkeys([*wound, *frame.outlined, *declared]))


def allowed_values(outcome: Outcome, frame: FrameOutcome) -> dict[str, list[str]]:
    """By finding: the declared values, or else those that were scored. With none, the value is typed."""
    stated = {finding.name: finding for finding in outcome.stated_for(frame).findings}
    known = {name: list(finding.scores) for name, finding in stated.items()}
    if (outcome.subject == BURN or BURN_DEPTH in stated) and not known.get(BURN_DEPTH):
        known[BURN_DEPTH] = list(DEPTHS)
    known |= {name: list(it) or known.get(name, []) for name, it in outcome.declaration.findings.items()}
    return {
        name: list(dict.fromkeys([*values, *([stated[name].value] if name in stated else []), INDETERMINATE]))
        if values
        else []
        for name, values in known.items()
    }
