"""Which regions of the chart a photo of a body site may show."""

from burnnode.burn.chart import Region

_ARM, _LEG = ("upper arm", "forearm"), ("thigh", "lower leg")

# From DICOM's Body Part Examined, without spaces, to the chart's parts. A joint lies in two.
_PARTS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(["SCALP", "FACE", "EAR", "NOSE", "MOUTH", "EYELID"], ("head",)),
    **dict.fromkeys(["CHEST", "BREAST", "ABDOMEN", "BACK", "THORAX"], ("trunk",)),
    **dict.fromkeys(["PERINEUM", "PENIS", "SCROTUM", "VULVA"], ("genitalia",)),
    **dict.fromkeys(["SHOULDER", "AXILLA"], ("trunk", "upper arm")),
    **dict.fromkeys(["FINGER", "THUMB"], ("hand",)),
    "HEADNECK": ("head", "neck"),
    "ARM": _ARM,
    "ELBOW": _ARM,
    "WRIST": ("forearm", "hand"),
    "HIP": ("trunk", "buttock", "thigh"),
    "LEG": _LEG,
    "KNEE": _LEG,
    "CALF": ("lower leg",),
    "ANKLE": ("lower leg", "foot"),
    "TOE": ("foot",),
}
_ONLY_VIEW = {"FACE": "front", "CHEST": "front", "BREAST": "front", "ABDOMEN": "front", "BACK": "back"}


def may_show(part: str, side: str, region: Region) -> bool:
    """A photo with no side, or with both, may show either."""
    part = part.replace(" ", "")
    return (
        (region.part in _PARTS.get(part, ()) or region.part.replace(" ", "").upper() == part)
        and _ONLY_VIEW.get(part, region.view) == region.view
        and {side, region.side} != {"L", "R"}
    )
