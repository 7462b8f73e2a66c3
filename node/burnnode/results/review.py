"""A reviewer's edits, applied to the result that they started from. No plugin takes part."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from burnnode.api import BURN, BURN_DEPTH, INDETERMINATE, Finding, Regions, Result, Segment, Tissue
from burnnode.burn import cause
from burnnode.burn.body_surface import Body
from burnnode.config import SegGeometry
from burnnode.dicom.provenance import Provenance
from burnnode.dicom.seg import read_masks
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.imaging.pixels import read_frame
from burnnode.measure import shapes
from burnnode.outcome import Comment, Facts, FrameOutcome, Framing, Outcome, Review
from burnnode.results import measuring
from burnnode.results.builder import Builder, open_source
from burnnode.results.choices import allowed_values, paintable, wound_label
from burnnode.results.edits import Correction, Stroke
from burnnode.results.files import ResultFiles
from burnnode.results.painting import on_grid, read_regions, replay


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
    if edits.line:
        frame = replace(frame, image=replace(frame.image, scale=shapes.line_scale(edits.line)))
    declaration = replace(
        start.declaration, findings=allowed_values(start, before)
    )  # a set value has no scores
    provenance = Provenance(start.algorithm, key, review, declaration)
    framing = Framing(kind=start.kind, subject=start.subject, burn_stated=True, review=review)
    with ResultFiles(out, source, provenance, geometry, facts, correction.predecessors) as files:
        builder = Builder(files, framing, facts, body)
        builder.add(frame, lambda _: result)
    return builder.outcome(builder.frames[0].bare(), builder.frames)


def _require_fitting(correction: Correction) -> FrameOutcome:
    start, edits = correction.start, correction.edits
    before = start.frame(correction.frame)
    if before is None or not before.succeeded:
        raise BadEdits("that frame has no result to review")
    labels, allowed = paintable(start, before), allowed_values(start, before)
    if (
        any(step.label not in labels for step in edits.steps if isinstance(step, Stroke))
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
    result, mended = _painted(correction, before, shape)
    stated = start.stated_for(before)
    findings = {finding.name: finding for finding in stated.findings}
    values = {name: finding.value for name, finding in findings.items()}
    set_now = {name: Finding(name, it) for name, it in edits.findings.items() if values.get(name) != it}
    result = replace(result, findings=list((findings | set_now).values()))

    if start.subject == BURN and not cause.is_outlined(result.segments, BURN):
        has_new_depth = BURN_DEPTH in set_now and set_now[BURN_DEPTH].value != INDETERMINATE
        if has_new_depth and BURN not in before.outlined:
            raise BadEdits("a depth needs an outlined burn; paint one, or leave the depth out")
        result = cause.without_depth(result)
    # Otherwise the analyzer's own numbers and notes describe what has been overruled.
    if not (mended or set_now or edits.line) and result.findings == tuple(stated.findings):
        result = replace(result, measurements=stated.analyzer_measurements, notes=stated.analyzer_notes)

    earlier = start.review or Review(reviewer="", signed_at=0)
    changed = {*earlier.changed, *set_now}
    comment = [Comment(author=correction.reviewer, text=edits.comment)] if edits.comment.strip() else []
    return result, Review(
        reviewer=correction.reviewer,
        signed_at=correction.signed_at,
        mended=earlier.mended or mended,
        changed=[finding.name for finding in result.findings if finding.name in changed],
        comments=[*correction.comments, *comment],
    )


def _painted(correction: Correction, before: FrameOutcome, shape: tuple[int, ...]) -> tuple[Result, bool]:
    """The masks and clusters after the steps, and whether an outline has changed."""
    edits, wound = correction.edits, wound_label(before)
    outlined = {label: mask for seg in correction.segs for label, mask in read_masks(seg).items()}
    empty = np.zeros(shape, np.bool_)
    masks = {label: outlined.get(label, empty) for label in paintable(correction.start, before)}
    numbers = read_regions(correction.regions) if correction.regions else None
    after = replay(
        edits, masks, wound, on_grid(numbers, shape) if numbers is not None and edits.moves else None
    )
    mended = any(not np.array_equal(after[label], mask) for label, mask in masks.items())

    tissues = dict(enumerate(before.region_tissues)) | {move.region: move.tissue for move in edits.moves}
    regions = None if numbers is None else Regions(numbers, [Tissue(it) for it in tissues.values()])
    result = Result([Segment(label, mask) for label, mask in after.items() if mask.any()], regions=regions)
    if edits.wound_label not in (None, wound) and cause.is_outlined(result.segments, *cause.LABELS):
        return cause.relabelled(result, str(edits.wound_label)), True
    return result, mended
