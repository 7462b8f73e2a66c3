"""The cautions that reports and overlays both state."""

from burnnode.api import Kind
from burnnode.outcome import FrameOutcome

NOT_FOR_CARE = "Not for diagnosis or treatment. No person has checked these results."
ASSUMES_BURN = "The analyzer assumes that the wound is a burn: it does not tell a burn from another wound."
NO_BURN = "No burn outlined. This does not exclude a burn."


def nothing_found(frame: FrameOutcome, kind: Kind) -> list[str]:
    """The sentence, if one is due, that keeps an empty result from being read as a healthy one."""
    if frame.status in ("refused", "failed") or frame.outlined:
        return []
    if kind == "photo":
        return ["Nothing outlined. This does not exclude a burn."]
    return ["No finding. This does not exclude an injury."] if frame.status == "no-finding" else []
