"""Signing off: a reviewer's correction becomes new, verified results. No plugin takes part."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from burnnode import wording
from burnnode.api import BURN, CannotAnalyze, Finding, Result, Segment
from burnnode.burn.body_surface import DEPTH, Body
from burnnode.config import SegGeometry
from burnnode.dicom import overlay
from burnnode.dicom.provenance import Provenance
from burnnode.dicom.source import Source
from burnnode.dicom.sr_text import write_text_report
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.imaging.photo import open_picture
from burnnode.imaging.pixels import Frame, read_frame
from burnnode.measure import shapes
from burnnode.measure.marker.scale import scaled
from burnnode.outcome import REPORT_FILE, Conclusion, Correction, FrameOutcome, Outcome, Review
from burnnode.results import measuring
from burnnode.results.files import ResultFiles
from burnnode.results.pictures import illustrate
from burnnode.runner import calls


def sign_off(
    source: Path,
    original: Outcome,
    correction: Correction,
    out: Path,
    key: str,
    predecessor: Path | None = None,
    *,
    seg_geometry: SegGeometry = "full",
) -> Outcome:
    """Write the verified results for one photo or frame into the empty folder `out`.

    `original` is the analyzer's own outcome. A correction that does not fit it is `refused`, with no files.
    """
    unanalyzed = FrameOutcome(status=original.status, number=correction.frame)
    before = next((it for it in original.frames if it.number == correction.frame), unanalyzed)
    try:
        frame = read_frame(source, before.number, original.kind)
        segments = _read_masks(correction, before, frame)
    except (UnreadableImage, CannotAnalyze) as error:
        return Outcome(**dict(calls.stopped_by(error)), algorithm=original.algorithm, kind=original.kind)

    # The grade that a reviewer sees for a clip is the clip's, not one frame's.
    stated = original if original.findings else before
    review = _review(stated.findings, correction)
    result = _corrected(stated, before, segments, correction, review)
    reference = Source.read(source)
    recorded = measuring.body_of(reference.header)
    body = Body(correction.height_cm or recorded.height_cm, correction.weight_kg or recorded.weight_kg)
    drawn = shapes.line_scale(correction.line) if correction.line else None
    image, scale_problem = scaled(replace(frame.image, scale=drawn or frame.image.scale))
    after = measuring.measured(result, frame.number, image.scale, body, scale_problem)
    after.notes[:0] = wording.review_notes(review, correction.comment)

    provenance = Provenance(original.algorithm, key, review)
    found = [segment for segment in segments if segment.label in after.outlined]
    with ResultFiles(out, reference, provenance, seg_geometry, predecessor) as files:
        photo = overlay.fitted(image.pixels)
        if after.scale_source:
            photo = overlay.with_scale(photo, image)
        pictures = illustrate(photo, Result(found), after, original.kind, provenance.signature)
        files.write_pictures(frame.number, pictures)
        if found:
            files.write_masks(frame.number, found, image.scale)
    outcome = Outcome(
        **dict(after.bare()),
        algorithm=original.algorithm,
        kind=original.kind,
        review=review,
        frames=[after],
        outputs=[*files.names, REPORT_FILE],
    )
    # The report treats the frame as an image by itself, so that it vouches for no other.
    alone = outcome.model_copy(update={"frames": [after.model_copy(update={"number": None})]})
    entry = (replace(reference, frame=frame.number), alone)
    write_text_report([entry], None, provenance, out / REPORT_FILE, predecessor)
    return outcome


def _read_masks(correction: Correction, before: FrameOutcome, frame: Frame) -> list[Segment]:
    if before.outlined and not correction.masks:
        raise CannotAnalyze("the correction has no mask; give the accepted one, or an empty one to reject it")
    rows, columns = frame.image.pixels.shape[:2]
    segments = []
    for label, path in correction.masks.items():
        mask = np.asarray(open_picture(path).convert("L")) > 0
        if mask.shape != (rows, columns):
            raise CannotAnalyze(
                f'mask "{label}" is {mask.shape[0]}x{mask.shape[1]} but the image is {rows}x{columns}'
            )
        segments.append(Segment(label, mask))
    return segments


def _review(findings: Sequence[Finding], correction: Correction) -> Review:
    values = {finding.name: finding.value for finding in findings}
    changed = [name for name, value in correction.findings.items() if values.get(name) != value]
    return Review(reviewer=correction.reviewer, mended=correction.mended, changed=changed)


def _corrected(
    stated: Conclusion, before: FrameOutcome, segments: list[Segment], correction: Correction, review: Review
) -> Result:
    findings = {finding.name: finding for finding in stated.findings}
    if BURN in before.outlined and not any(it.label == BURN and it.mask.any() for it in segments):
        findings.pop(DEPTH, None)  # a burn that was erased has no depth
    findings |= {
        name: Finding(name, value) for name, value in correction.findings.items() if name in review.changed
    }
    result = Result(segments, findings=list(findings.values()))
    if review.mended or review.changed or correction.line:
        return result  # the analyzer's own numbers and notes describe what has been overruled
    measurements, notes = measuring.analyzers_own(stated, before.outlined)
    return replace(result, measurements=measurements, notes=notes)
