"""The outline report: TID 1500 with one TID 1410 group per region, which viewers draw on the photo."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import highdicom as hd
from pydicom.sr.codedict import codes as standard

from burnnode.dicom import codes, sr
from burnnode.dicom.provenance import Provenance, Series, save
from burnnode.dicom.source import Source
from burnnode.measure.shapes import Region


def write_outlines(
    regions: Mapping[str, Sequence[Region]],
    source: Source,
    provenance: Provenance,
    path: Path,
    predecessors: Sequence[Path] = (),
) -> None:
    """`regions` are keyed by their segment's label."""
    observer = hd.sr.ObserverContext(
        standard.DCM.Device,
        hd.sr.DeviceObserverIdentifyingAttributes(
            provenance.device_uid, name=f"{provenance.name} ({codes.RESEARCH_USE.lower()})"
        ),
    )
    groups = [
        _group(label, number, region, source, provenance, alone=len(regions) == 1)
        for label, found in regions.items()
        for number, region in enumerate(found, 1)
    ]
    [root] = hd.sr.MeasurementReport(
        hd.sr.ObservationContext(observer_device_context=observer), standard.SCT.ImagingProcedure, groups
    )
    instance = provenance.new_instance(Series.OUTLINE, f"outline {source.short_name}", source.frame)
    reviews = [provenance.review] if provenance.review else []
    save(sr.document(root, [source], reviews, predecessors, **instance), source, path)


def _group(
    label: str, number: int, region: Region, source: Source, provenance: Provenance, *, alone: bool
) -> hd.sr.PlanarROIMeasurementsAndQualitativeEvaluations:
    """Every group needs its outline: one without makes OHIF drop the whole report."""
    twin = source.stand_in()  # highdicom knows no retired or private class
    region_item = hd.sr.ImageRegion(
        "POLYLINE", region.outline, hd.sr.SourceImageForRegion(twin.SOPClassUID, twin.SOPInstanceUID)
    )
    region_item.ContentSequence[0].ReferencedSOPSequence = [source.reference()]
    # The measurement's name is all that tells one segment's outlines from another's on screen.
    name = codes.AREA if alone else codes.private(codes.area_name(label))
    area = hd.sr.Measurement(
        name,
        region.area.value,
        codes.unit(region.area.unit),
        # Not at the head of Imaging Measurements, where dwv would take it for the only group.
        algorithm_id=sr.algorithm_identification(provenance),
    )
    return hd.sr.PlanarROIMeasurementsAndQualitativeEvaluations(
        hd.sr.TrackingIdentifier(provenance.uid("region", source.frame, label, number), f"{label} {number}"),
        referenced_region=region_item,
        finding_type=codes.segment(label, provenance.declaration)[1],
        measurements=[area],
    )
