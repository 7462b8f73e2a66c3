"""The depths of a burn."""

from collections.abc import Collection
from enum import StrEnum

from burnnode.api import BURN_DEPTH, INDETERMINATE, Finding

DEPTHS = ("superficial", "partial-thickness", "full-thickness")
"""What analyzers tell apart. No public photos separate the two kinds of partial thickness."""


class Depth(StrEnum):
    """What a clinician tells apart, in a photo's zones and on the body chart."""

    SUPERFICIAL = "superficial"
    SUPERFICIAL_PARTIAL = "superficial-partial"
    DEEP_PARTIAL = "deep-partial"
    FULL = "full-thickness"
    UNKNOWN = "unknown"

    @property
    def label(self) -> str:
        return _LOOKS[self][0]

    @property
    def colour(self) -> tuple[int, int, int]:
        return _LOOKS[self][1]


# From Okabe and Ito's palette, which colour-blind readers can tell apart.
_LOOKS = {
    Depth.SUPERFICIAL: ("Superficial", (240, 228, 66)),
    Depth.SUPERFICIAL_PARTIAL: ("Superficial partial thickness", (86, 180, 233)),
    Depth.DEEP_PARTIAL: ("Deep partial thickness", (0, 114, 178)),
    Depth.FULL: ("Full thickness", (213, 94, 0)),
    Depth.UNKNOWN: ("Depth not yet known", (150, 150, 150)),
}

ZONES: dict[str, Depth] = {depth.label: depth for depth in Depth if depth is not Depth.UNKNOWN}
"""The depths that a burn can be divided into, by their segments' labels. The shallowest is first."""

NO_ZONE_AREA = "Burn area in no zone"
MIXED = "mixed-depth"
_PARTIAL = {Depth.SUPERFICIAL_PARTIAL, Depth.DEEP_PARTIAL}
_PARTLY = {depth: f"partly {depth}" for depth in ZONES.values()}
ALL_DEPTHS = frozenset({*DEPTHS, *Depth, MIXED, *_PARTLY.values()})


def depth_of(zones: Collection[Depth], cover_all: bool) -> str:
    """What is true of the whole burn, if it has zones of those depths."""
    if len(zones) == 1:
        [depth] = zones
        return depth.value if cover_all else _PARTLY[depth]
    return DEPTHS[1] if cover_all and set(zones) == _PARTIAL else MIXED


def training_label(value: str) -> str:
    """A signed depth as analyzers tell it apart; empty if no one class is true of the whole burn."""
    if value in _PARTIAL:
        return DEPTHS[1]
    return "" if value == MIXED or value in _PARTLY.values() else value


def in_prose(finding: Finding, burn_stated: bool) -> str:
    """A finding's value for a reader. A depth means nothing unless the wound is a burn."""
    if finding.name != BURN_DEPTH or finding.value == INDETERMINATE or burn_stated:
        return finding.value
    return f"{finding.value.replace('-', ' ')}, if a burn"
