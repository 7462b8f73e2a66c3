"""Masks as DICOM Segmentations that viewers lay on a photo."""

import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import highdicom as hd
import numpy as np
from pydicom import Dataset, dcmread
from pydicom.sr.codedict import codes as standard
from pydicom.uid import generate_uid
from pydicom.valuerep import DSfloat

from burnnode.api import Mask, Segment
from burnnode.config import SegGeometry
from burnnode.dicom import codes
from burnnode.dicom.attributes import text
from burnnode.dicom.provenance import Provenance, Series, person_name, save
from burnnode.dicom.site import Site
from burnnode.dicom.source import Source
from burnnode.dicom.spacing import mean_spacing, nominal_spacing
from burnnode.measure import shapes

_LOOKED_FOR_IN_EACH_FRAME = [
    "SegmentIdentificationSequence",
    "DerivationImageSequence",
    "PlanePositionSequence",
]
_ROUNDING = 3e-4  # of a spacing that is worked back from an area of four digits


def write_segs(
    segments: Sequence[Segment],
    palette: Mapping[str, tuple[int, int, int]],
    areas: Mapping[str, shapes.Area],
    source: Source,
    provenance: Provenance,
    stem: Path,
    geometry: SegGeometry,
) -> list[Path]:
    """Write STEM.dcm, and STEM-2.dcm and so on if the segments cannot share it. No mask may be empty."""
    # OHIF misreads a frame that starts within a byte, so such frames each get a file.
    groups = [segments] if segments[0].mask.size % 8 == 0 else [[segment] for segment in segments]
    paths = []
    for number, group in enumerate(groups, 1):
        descriptions = [
            _describe(n, segment.label, palette[segment.label], provenance)
            for n, segment in enumerate(group, 1)
        ]
        part = f" {number}/{len(groups)}" if len(groups) > 1 else ""
        seg = _empty_seg(descriptions, part, source, provenance, geometry)
        masks = [segment.mask for segment in group]
        _set_masks(seg, masks)
        _set_size(seg, masks, [areas[segment.label] for segment in group], source, geometry)
        paths.append(stem.with_name(f"{stem.name}.dcm" if number == 1 else f"{stem.name}-{number}.dcm"))
        save(seg, source, paths[-1])
    return paths


def read_masks(path: Path) -> dict[str, Mask]:
    """The masks in a SEG that burnnode wrote, by label."""
    seg = dcmread(path)
    labels = {item.SegmentNumber: item.SegmentLabel for item in seg.SegmentSequence}
    frames = seg.pixel_array.reshape(-1, seg.Rows, seg.Columns).view(np.bool_)
    return {
        labels[groups.SegmentIdentificationSequence[0].ReferencedSegmentNumber]: frame
        for groups, frame in zip(seg.PerFrameFunctionalGroupsSequence, frames, strict=True)
    }


def read_all_masks(paths: Iterable[Path]) -> dict[str, Mask]:
    """The masks in the files that one `write_segs` wrote."""
    return {label: mask for path in paths for label, mask in read_masks(path).items()}


def _describe(
    number: int, label: str, colour: tuple[int, int, int], provenance: Provenance
) -> hd.seg.SegmentDescription:
    algorithm = hd.AlgorithmIdentificationSequence(
        provenance.name,
        standard.DCM.ArtificialIntelligence,
        provenance.version,
        parameters=provenance.parameters or None,
    )
    review = provenance.review
    is_zone = review is not None and label in review.zones
    return hd.seg.SegmentDescription(
        number,
        label,
        *codes.segment(label, provenance.declaration),
        algorithm_type="MANUAL" if is_zone else "SEMIAUTOMATIC" if review and review.mended else "AUTOMATIC",
        algorithm_identification=None if is_zone else algorithm,
        display_color=hd.color.CIELabColor.from_rgb(*colour),
    )


def _empty_seg(
    descriptions: Sequence[hd.seg.SegmentDescription],
    part: str,
    source: Source,
    provenance: Provenance,
    geometry: SegGeometry,
) -> hd.seg.Segmentation:
    """A frame of one pixel per segment. highdicom would copy full-size masks several times over."""
    labels = [description.segment_label for description in descriptions]
    contents = ", ".join(labels) if len(labels) <= 2 else f"{labels[0]} and {len(labels) - 1} more"
    title = f"mask{part} {Site.of(source.header).words} {source.short_name} ({contents})"
    seg = hd.seg.Segmentation(
        [_placed_stand_in(source)],
        np.ones((1, 1, 1, len(labels)), np.uint8),
        "BINARY",
        descriptions,
        content_label="RESEARCH",
        **provenance.new_instance(Series.MASK, title, source.frame, labels, geometry),
    )
    if provenance.review:
        seg.ContentCreatorName = person_name(provenance.review.reviewer)
    organization = provenance.uid("dimensions", source.frame, labels)
    for item in (*seg.DimensionOrganizationSequence, *seg.DimensionIndexSequence):
        item.DimensionOrganizationUID = organization
    seg.update(source.lossy_compression())
    _refer_to(source, seg)
    if geometry == "orientation":
        _remove_position(seg)
    return seg


def _placed_stand_in(source: Source) -> Dataset:
    """A photo has no geometry, and without one OHIF and dcmqi fail on its SEG. So it gets a nominal one."""
    twin = source.stand_in()
    twin.Rows = twin.Columns = twin.SliceThickness = 1
    twin.FrameOfReferenceUID = text(source.header, "FrameOfReferenceUID") or generate_uid(
        entropy_srcs=["frame of reference", twin.SOPInstanceUID]
    )
    twin.ImageOrientationPatient = [1, 0, 0, 0, 1, 0]
    twin.ImagePositionPatient = [0, 0, 1 - (source.frame or 1)]
    twin.PixelSpacing = [1, 1]
    return twin


def _refer_to(source: Source, seg: Dataset) -> None:
    """Turn references to the stand-in into references to the real object and frame."""
    shared = seg.SharedFunctionalGroupsSequence[0]
    moved = [shared.pop(keyword) for keyword in _LOOKED_FOR_IN_EACH_FRAME if keyword in shared]
    for groups in seg.PerFrameFunctionalGroupsSequence:
        for element in moved:
            groups.add(element)
        groups.DerivationImageSequence[0].SourceImageSequence[0].update(source.reference())
    seg.SourceImageSequence = [source.reference()]
    seg.ReferencedSeriesSequence[0].ReferencedInstanceSequence = [Source(source.header).reference()]


def _remove_position(seg: Dataset) -> None:
    seg.DimensionIndexSequence = seg.DimensionIndexSequence[:1]  # the segment number
    for groups in seg.PerFrameFunctionalGroupsSequence:
        del groups.PlanePositionSequence
        content = groups.FrameContentSequence[0]
        content.DimensionIndexValues = content.DimensionIndexValues[0]


def _set_masks(seg: Dataset, masks: Sequence[Mask]) -> None:
    seg.Rows, seg.Columns = masks[0].shape
    frames = np.stack([np.packbits(mask, bitorder="little") for mask in masks])
    covered = np.bitwise_count(np.bitwise_or.reduce(frames)).sum()
    seg.SegmentsOverlap = "YES" if np.bitwise_count(frames).sum() > covered else "NO"
    seg.PixelData = frames.tobytes()


def _set_size(
    seg: Dataset, masks: Sequence[Mask], areas: Sequence[shapes.Area], source: Source, geometry: SegGeometry
) -> None:
    """Give each segment's area in words, and the SEG a pixel spacing, saying whether that is a true one.

    dwv sizes a mask by the SEG's spacing and a photo by the photo's, so by default the two are the same.
    """
    for item, area in zip(seg.SegmentSequence, areas, strict=True):
        item.SegmentDescription = f"Area: {area.value:.12g} {area.unit}"

    measures = seg.SharedFunctionalGroupsSequence[0].PixelMeasuresSequence[0]
    spacing, meaning = nominal_spacing(source.header), "nominal: do not measure"
    largest = int(np.argmax([np.count_nonzero(mask) for mask in masks]))
    if areas[largest].unit == shapes.SQUARE_CM:
        mean = mean_spacing(masks[largest], areas[largest].value, spacing)
        if math.isclose(mean[0], spacing[0], rel_tol=_ROUNDING):
            meaning = "the mean over the mask"
        elif geometry == "measured":
            spacing, meaning = mean, "the mean over the mask"
            del measures.SpacingBetweenSlices  # so that dwv refuses the mask, which it would misplace
    measures.PixelSpacing = [DSfloat(step, auto_format=True) for step in spacing]
    seg.ContentDescription = f"{codes.RESEARCH_USE}. Pixel spacing is {meaning}"
