"""A reviewer's edits, applied to the result that they started from. No plugin takes part."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from pydicom import Dataset

from burnnode.api import BURN, BURN_DEPTH, INDETERMINATE, Finding, Regions, Result, Scale, Segment, Tissue
from burnnode.burn import cause
from burnnode.burn.body_surface import Body
from burnnode.burn.depths import ZONES, depth_of
from burnnode.config import SegGeometry
from burnnode.dicom.provenance import Provenance
from burnnode.dicom.seg import read_all_masks
from burnnode.dicom.spacing import down_and_across
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.imaging.pixels import read_frame
from burnnode.measure import shapes
from burnnode.outcome import Comment, Facts, FrameOutcome, Framing, Outcome, Review
from burnnode.results import measuring
from burnnode.results.builder import Builder, open_source
from burnnode.results.choices import allowed_values, can_be_zoned, paintable, wound_label, zones_of
from burnnode.results.edits import Correction, Edits, Rest
from burnnode.results.files import ResultFiles
from burnnode.results.painting import (
    NO_ZONE,
    OUTSIDE,
    Layer,
    along_outline,
    layer_of,
    read_regions,
    replay,
    zones_in,
)


class BadEdits(Exception):
    """The message says what to change."""


def sign_off(
    path: Path, correction: Correction, facts: Facts | None, out: Path, key: str, geometry: SegGeometry
) -> Outcome:
    """Write the verified results for one photo or frame into the empty folder `out`.

    Edits that do not fit their start are `refused`, with no files.
    """
    start, edits = correction.start, correction.edits
    try:
        before = _require_fitting(correction)
        frame = read_frame(path, before.number, start.kind)
        result, review = _corrected(correction, before, frame.image.pixels.shape[:2])
    except (UnreadableImage, BadEdits) as error:
        return Outcome(status="refused", reason=str(error), algorithm=start.algorithm, kind=start.kind)

    source, facts = open_source(path, facts)
    recorded = measuring.body_of(source.header)
    body = Body(edits.height_cm or recorded.height_cm, edits.weight_kg or recorded.weight_kg)
    if scale := _reviewers_scale(edits, source.header, frame.aspect):
        frame = replace(frame, image=replace(frame.image, scale=scale))
    declaration = replace(
        start.declaration, findings=allowed_values(start, before)
    )  # a set value has no scores
    provenance = Provenance(start.algorithm, key, review, declaration)
    framing = Framing(kind=start.kind, subject=start.subject, burn_stated=True, review=review)
    with ResultFiles(out, source, provenance, geometry, facts, correction.predecessors) as files:
        builder = Builder(files, framing, facts, body)
        builder.add(frame, lambda _: result)
    return builder.outcome(builder.frames[0].bare(), builder.frames)


def _reviewers_scale(edits: Edits, header: Dataset, aspect: float) -> Scale | None:
    if edits.line:
        return shapes.line_scale(edits.line, aspect)
    if edits.spacing and edits.spacing == down_and_across(header, "PixelSpacing"):
        return Scale(np.diag([*edits.spacing[::-1], 1.0]), "pixel spacing confirmed by the reviewer")
    return None


def _require_fitting(correction: Correction) -> FrameOutcome:
    start, edits = correction.start, correction.edits
    before = start.frame(correction.frame)
    if before is None or not before.succeeded:
        raise BadEdits("that frame has no result to review")
    labels, allowed = paintable(start, before), allowed_values(start, before)
    divides = any(step.zone or isinstance(step, Rest) for step in edits.steps)
    if (
        any(step.label not in ([wound_label(before)] if step.zone else labels) for step in edits.drawn)
        or (divides and not can_be_zoned(start, before))
        or any(move.region >= len(before.region_tissues) for move in edits.moves)
        or not edits.findings.keys() <= allowed.keys()
    ):
        raise BadEdits("these edits belong to another result; reload the page and make them again")
    for name, value in edits.findings.items():
        if allowed[name] and value not in allowed[name]:
            raise BadEdits(f'"{value}" is not a value of {name}; choose one of: {", ".join(allowed[name])}')
    return before


def _corrected(correction: Correction, before: FrameOutcome, shape: tuple[int, ...]) -> tuple[Result, Review]:
    start, edits = correction.start, correction.edits
    result, mended, wound = _painted(correction, before, shape)
    stated = start.stated_for(before)
    findings = {finding.name: finding for finding in stated.findings}
    values = {name: finding.value for name, finding in findings.items()}
    set_now = {name: Finding(name, it) for name, it in edits.findings.items() if values.get(name) != it}
    is_burn = (edits.wound_label or wound_label(before)) == BURN
    zones = zones_in(wound) if wound is not None and is_burn else {}
    if zones:
        depth = depth_of([ZONES[label] for label in zones], cover_all=not np.any(wound == NO_ZONE))
        if edits.findings.get(BURN_DEPTH, depth) != depth:
            raise BadEdits(f'the zones make the depth "{depth}"; leave the depth out, or change the zones')
        set_now[BURN_DEPTH] = Finding(BURN_DEPTH, depth)
    elif zones_of(start) and BURN_DEPTH not in edits.findings:  # the depth goes with the zones that gave it
        set_now[BURN_DEPTH] = Finding(BURN_DEPTH, INDETERMINATE)
    segments = [*result.segments[:1], *(Segment(*zone) for zone in zones.items()), *result.segments[1:]]
    result = replace(result, segments=segments, findings=list((findings | set_now).values()))

    if start.subject == BURN and not cause.is_outlined(result.segments, BURN):
        has_new_depth = BURN_DEPTH in set_now and set_now[BURN_DEPTH].value != INDETERMINATE
        if has_new_depth and BURN not in before.outlined:
            raise BadEdits("a depth needs an outlined burn; paint one, or leave the depth out")
        result = cause.without_depth(result)
    # Otherwise the analyzer's own numbers and notes describe what has been overruled.
    if not (mended or set_now or edits.line or edits.spacing) and result.findings == tuple(stated.findings):
        result = replace(result, measurements=stated.analyzer_measurements, notes=stated.analyzer_notes)

    earlier = start.review or Review(reviewer="", signed_at=0)
    changed = {*earlier.changed, *set_now}
    confirmed = {*earlier.confirmed, *edits.findings} - changed
    comment = [Comment(author=correction.reviewer, text=edits.comment)] if edits.comment.strip() else []
    return result, Review(
        reviewer=correction.reviewer,
        signed_at=correction.signed_at,
        mended=earlier.mended or mended,
        changed=[finding.name for finding in result.findings if finding.name in changed],
        confirmed=[finding.name for finding in result.findings if finding.name in confirmed],
        comments=[*correction.comments, *comment],
        zones=list(zones),
    )


def _painted(
    correction: Correction, before: FrameOutcome, shape: tuple[int, ...]
) -> tuple[Result, bool, Layer | None]:
    """The outlines and regions after the steps, whether an outline has changed, and the wound's layer."""
    start, edits, wound = correction.start, correction.edits, wound_label(before)
    masks = read_all_masks(correction.segs)
    layers = {
        label: layer_of(masks, label, zones_of(start) if label == wound else ())
        if label in masks
        else np.zeros(shape, np.uint8)
        for label in paintable(start, before)
    }
    numbers = read_regions(correction.regions) if correction.regions else None
    on_photo = None
    if numbers is not None and edits.moves:
        on_photo = along_outline(numbers, before.region_tissues, layers[wound])
    painted = replay(edits, layers, wound, on_photo)
    after = {label: layer != OUTSIDE for label, layer in painted.items()}
    mended = any(not np.array_equal(after[label], layer != OUTSIDE) for label, layer in layers.items())

    moved = {move.region: move.tissue for move in edits.moves if move.tissue is not None}
    tissues = dict(enumerate(before.region_tissues)) | moved
    regions = None if numbers is None else Regions(numbers, [Tissue(it) for it in tissues.values()])
    result = Result([Segment(label, mask) for label, mask in after.items() if mask.any()], regions=regions)
    if edits.wound_label not in (None, wound) and cause.is_outlined(result.segments, *cause.LABELS):
        result, mended = cause.relabelled(result, str(edits.wound_label)), True
    return result, mended, painted.get(wound)
