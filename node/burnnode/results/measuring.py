"""What the node itself states about a result: areas, lengths and the share of body surface."""

from collections.abc import Sequence

from pydicom import Dataset

from burnnode import wording
from burnnode.api import BURN, Finding, Mask, Measurement, Result, Scale
from burnnode.burn import body_surface
from burnnode.burn.body_surface import Body, NoShare
from burnnode.dicom.attributes import text
from burnnode.dicom.codes import area_name
from burnnode.measure import shapes
from burnnode.outcome import Conclusion, FrameOutcome

LENGTH, WIDTH = f"{BURN} length", f"{BURN} width"


def body_of(header: Dataset) -> Body:
    metres = _number(header, "PatientSize")
    return Body(metres and 100 * metres, _number(header, "PatientWeight"))


def measured(
    result: Result, number: int | None, scale: Scale | None, body: Body, scale_problem: str | None = None
) -> FrameOutcome:
    """Each outlined segment's area comes first among the measurements."""
    masks = {segment.label: segment.mask for segment in result.segments}
    areas = {label: shapes.area(mask, scale) for label, mask in masks.items() if mask.any()}
    measurements = [Measurement(area_name(label), a.value, a.unit) for label, a in areas.items()]
    real = {label: a.value for label, a in areas.items() if a.unit == shapes.SQUARE_CM}
    notes = [wording.NO_BURN] if areas and BURN in masks and BURN not in areas else []
    if scale and real:
        notes.append(wording.scale_used(scale))
    if (unscaled := [label for label in areas if label not in real]) and (scale or scale_problem):
        notes.append(f"{wording.NO_SCALE}{scale_problem or wording.out_of_reach(unscaled)}.")
    if scale and BURN in real:
        shares, remark = _share(real[BURN], result.findings, body)
        measurements += [*_extent(masks[BURN], scale), *shares]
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
        region_tissues=[int(tissue) for tissue in result.regions.tissues] if result.regions else [],
    )


def analyzers_own(conclusion: Conclusion, outlined: Sequence[str]) -> tuple[list[Measurement], list[str]]:
    """The measurements and notes that the node did not add."""
    added = {*map(area_name, outlined), *((LENGTH, WIDTH, body_surface.SHARE) if BURN in outlined else ())}
    return (
        [measurement for measurement in conclusion.measurements if measurement.name not in added],
        [note for note in conclusion.notes if not note.startswith(wording.NODES_OWN_NOTES)],
    )


def _extent(mask: Mask, scale: Scale) -> list[Measurement]:
    length, width = shapes.length_and_width(mask, scale)
    return [Measurement(LENGTH, length, shapes.CM), Measurement(WIDTH, width, shapes.CM)]


def _share(area_cm2: float, findings: Sequence[Finding], body: Body) -> tuple[list[Measurement], str]:
    try:
        percent = body_surface.share(area_cm2, findings, body)
    except NoShare as reason:
        return [], f"{wording.NO_SHARE}{reason}."
    return [Measurement(body_surface.SHARE, percent, "%")], wording.share_given(body)


def _number(header: Dataset, keyword: str) -> float | None:
    try:
        return float(text(header, keyword)) or None  # devices write 0 for "not known"
    except ValueError:
        return None
