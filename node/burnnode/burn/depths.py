"""The depths of a burn, and the name of the airway's grade."""

from burnnode.api import BURN_DEPTH, INDETERMINATE, Finding

DEPTHS = ("superficial", "partial-thickness", "full-thickness")
AIRWAY_GRADE = "Inhalation injury grade"


def in_prose(finding: Finding, burn_stated: bool) -> str:
    """A finding's value for a reader. A depth means nothing unless the wound is a burn."""
    if finding.name != BURN_DEPTH or finding.value == INDETERMINATE or burn_stated:
        return finding.value
    return f"{finding.value.replace('-', ' ')}, if a burn"
