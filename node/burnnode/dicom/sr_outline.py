"""The outline report: TID 1500 with one TID 1410 group per region, which viewers draw on the photo."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import highdicom as hd
import numpy as np
from pydicom import dcmread
from pydicom.sr.codedict import codes as standard

from burnnode.dicom import codes, sr, sr_text
from burnnode.dicom.provenance import Provenance, Series, save
from burnnode.dicom.source import Source
from burnnode.measure.shapes import PIXELS, SQUARE_CM, Area, Region

# OHIF previews a report on one series alone. It draws on the others only what it may take over as its own
# annotations, and labels those with its own figures.
OHIF_ANNOTATION = "Cornerstone3DTools@^0.1.0:PlanarFreehandROI"


@dataclass(frozen=True)
class Outlined:
    """One result on one photo or frame. `regions` are keyed by their segment's label."""

    source: Source
    regions: Mapping[str, Sequence[Region]]
    provenance: Provenance


def write_outlines(
    results: Sequence[Outlined], filed_with: Source, title: str, path: Path, predecessors: Sequence[Path] = ()
) -> None:
    """It is verified only if a person has signed every result in it."""
    reviews = [it.provenance.review for it in results if it.provenance.review]
    reviews = reviews if len(reviews) == len(results) else []
    provenance = replace(results[0].provenance, review=next(iter(reviews), None))
    observer = hd.sr.ObserverContext(
        standard.DCM.Device,
        hd.sr.DeviceObserverIdentifyingAttributes(
            provenance.device_uid, name=f"{provenance.name} ({codes.RESEARCH_USE.lower()})"
        ),
    )
    spans_series = len({it.source.header.SeriesInstanceUID for it in results}) > 1
    groups = [
        _group(result, label, number, region, as_annotation=spans_series)
        for result in results
        for label, found in result.regions.items()
        for number, region in enumerate(found, 1)
    ]
    [root] = hd.sr.MeasurementReport(
        hd.sr.ObservationContext(observer_device_context=observer), standard.SCT.ImagingProcedure, groups
    )
    instance = provenance.new_instance(Series.OUTLINE, title, filed_with.frame)
    makers = {it.provenance.device_uid: it.provenance for it in results}
    instance["contributing_equipment"] = [maker.equipment for maker in makers.values()]
    sources = list({it.source.header.SOPInstanceUID: it.source for it in results}.values())
    save(sr.document(root, sources, reviews, predecessors, **instance), filed_with, path)


def read_outlines(path: Path) -> tuple[int | None, dict[str, list[Region]]]:
    """The frame's number and the regions in one result's own file, as any release wrote it."""
    frame, regions = None, defaultdict(list)
    for group in dcmread(path).ContentSequence[-1].ContentSequence:
        if group.ValueType == "CONTAINER":
            items = {it.ValueType: it for it in reversed(group.ContentSequence)}  # the first of each type
            label = items["TEXT"].TextValue.rpartition(" ")[0]  # the tracking identifier
            frame = items["SCOORD"].ContentSequence[0].ReferencedSOPSequence[0].get("ReferencedFrameNumber")
            [area] = items["NUM"].MeasuredValueSequence
            unit = SQUARE_CM if area.MeasurementUnitsCodeSequence[0].CodeValue == SQUARE_CM else PIXELS
            outline = np.array(items["SCOORD"].GraphicData, np.float32).reshape(-1, 2)
            regions[label].append(Region(outline, Area(float(area.NumericValue), unit)))
    return frame and int(frame), regions


def _group(
    result: Outlined, label: str, number: int, region: Region, *, as_annotation: bool
) -> hd.sr.PlanarROIMeasurementsAndQualitativeEvaluations:
    """Every group needs its outline: one without makes OHIF drop the whole report."""
    source, provenance = result.source, result.provenance
    twin = source.stand_in()  # highdicom knows no retired or private class
    image = hd.sr.SourceImageForRegion(twin.SOPClassUID, twin.SOPInstanceUID)
    outline = hd.sr.ImageRegion("POLYLINE", region.outline, image)
    outline.ContentSequence[0].ReferencedSOPSequence = [source.reference()]
    area = hd.sr.Measurement(
        # The measurement's name is all that tells one segment's outlines from another's on screen.
        codes.AREA if len(result.regions) == 1 else codes.private(codes.area_name(label)),
        region.area.value,
        codes.unit(region.area.unit),
        # Not at the head of Imaging Measurements, where dwv would take it for the only group.
        algorithm_id=sr.algorithm_identification(provenance),
    )
    uid = provenance.uid("region", twin.SOPInstanceUID, source.frame, label, number)
    group = hd.sr.PlanarROIMeasurementsAndQualitativeEvaluations(
        hd.sr.TrackingIdentifier(
            uid, f"{OHIF_ANNOTATION}:{label} {number}" if as_annotation else f"{label} {number}"
        ),
        referenced_region=outline,
        finding_type=codes.segment(label, provenance.declaration)[1],
        measurements=[area],
    )
    if as_annotation:  # OHIF looks for it under the measurement, where TID 1410 does not repeat it
        again = hd.sr.CoordinatesForMeasurement("POLYLINE", region.outline, outline.ContentSequence[0])
        area[0].ContentSequence.append(again)
    signer = f"Signed off by {provenance.review.reviewer}" if provenance.review else "Not reviewed"
    group[0].ContentSequence.extend(sr_text.comments([signer]))
    return group
