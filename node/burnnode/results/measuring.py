"""What the node itself states about a result: areas, lengths and the share of body surface."""

from collections.abc import Collection, Mapping

import numpy as np
from pydicom import Dataset

from burnnode.api import BURN, BURN_DEPTH, Finding, Mask, Measurement, Result, Scale
from burnnode.burn import body_surface, cautions
from burnnode.burn.body_surface import Body
from burnnode.burn.cause import LABELS
from burnnode.burn.depths import NO_ZONE_AREA, ZONES, Depth
from burnnode.dicom.attributes import text
from burnnode.dicom.codes import area_name
from burnnode.measure import shapes
from burnnode.outcome import FrameOutcome
from burnnode.results import wording


def body_of(header: Dataset) -> Body:
    metres = _number(header, "PatientSize")
    return Body(metres and 100 * metres, _number(header, "PatientWeight"))


def measured(
    result: Result,
    number: int | None,
    scale: Scale | None,
    body: Body,
    scale_problem: str | None = None,
    zones: Collection[str] = (),
) -> FrameOutcome:
    """Each outlined segment's area comes first among the measurements. `zones` divide the burn."""
    masks = {segment.label: segment.mask for segment in result.segments}
    areas = {
        label: shapes.area(mask, shapes.scale_within(masks[BURN], scale) if label in zones else scale)
        for label, mask in masks.items()
        if mask.any()
    }
    measurements = [Measurement(area_name(label), a.value, a.unit) for label, a in areas.items()]
    rest = _in_no_zone(masks, zones, scale)
    measurements += rest
    real = {label: a.value for label, a in areas.items() if a.unit == shapes.SQUARE_CM}
    notes = [cautions.NO_BURN_OUTLINED] if areas and BURN in masks and areas.keys().isdisjoint(LABELS) else []
    if scale and real:
        notes.append(wording.scale_used(scale))
        measurements += [
            it for label in LABELS if label in real for it in _extent(label, masks[label], scale)
        ]
    if (unscaled := [label for label in areas if label not in (*real, *zones)]) and (scale or scale_problem):
        notes.append(f"No scale: {scale_problem or wording.out_of_reach(unscaled)}.")
    if BURN in real:
        shares, remark = (
            _share_of_zones({ZONES[label]: real[label] for label in zones}, not rest, body)
            if zones
            else body_surface.stated_share(real[BURN], result.findings, body)
        )
        measurements += shares
        notes.append(remark)
    # Measurements beside empty masks only describe that emptiness.
    found = areas or result.findings or (result.measurements and not result.segments)
    return FrameOutcome(
        status="ok" if found else "no-finding",
        number=number,
        outlined=list(areas),
        findings=list(result.findings),
        measurements=[*measurements, *result.measurements],
        notes=[*result.notes, *notes],
        scale_source=scale.source if scale and real else None,
        analyzer_measurements=list(result.measurements),
        analyzer_notes=list(result.notes),
        stated_doubt=result.doubt,
        region_tissues=[int(tissue) for tissue in result.regions.tissues] if result.regions else [],
    )


def wound_cm2(outcome: FrameOutcome) -> float | None:
    """The area of the burn or wound, if one is outlined and there is a scale."""
    names = [area_name(label) for label in LABELS if label in outcome.outlined]
    area = next((it for it in outcome.measurements if it.name in names[:1]), None)
    return area.value if area and area.unit == shapes.SQUARE_CM else None


def no_burn(scale: Scale | None) -> Measurement:
    """What a reviewer states by signing an empty outline. An analyzer's empty outline proves nothing."""
    return Measurement(area_name(BURN), 0, shapes.SQUARE_CM if scale else shapes.PIXELS)


def _in_no_zone(masks: Mapping[str, Mask], zones: Collection[str], scale: Scale | None) -> list[Measurement]:
    if not zones or not (rest := masks[BURN] & ~np.any([masks[label] for label in zones], axis=0)).any():
        return []
    area = shapes.area(rest, shapes.scale_within(masks[BURN], scale))
    return [Measurement(NO_ZONE_AREA, area.value, area.unit)]


def _share_of_zones(
    areas: Mapping[Depth, float], cover_all: bool, body: Body
) -> tuple[list[Measurement], str]:
    """`areas` are in cm2, and the deepest is last."""
    if not cover_all:
        return [], "No share of body surface: it depends on the depth, and part of the burn is in no zone."
    counted = sum(area for depth, area in areas.items() if depth is not Depth.SUPERFICIAL)
    shares, remark = body_surface.stated_share(counted, [Finding(BURN_DEPTH, [*areas][-1].value)], body)
    return shares, remark + (
        " It leaves out the superficial zone." if shares and Depth.SUPERFICIAL in areas else ""
    )


def _extent(label: str, mask: Mask, scale: Scale) -> list[Measurement]:
    length, width = shapes.length_and_width(mask, scale)
    return [
        Measurement(f"{label} length", length, shapes.CM),
        Measurement(f"{label} width", width, shapes.CM),
    ]


def _number(header: Dataset, keyword: str) -> float | None:
    try:
        return float(text(header, keyword)) or None  # devices write 0 for "not known"
    except ValueError:
        return None
