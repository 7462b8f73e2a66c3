"""What a reviewer can change in a result, and the correction that their edits amount to."""

from pathlib import Path

import cv2
import numpy as np

from burnnode.api import BURN, INDETERMINATE
from burnnode.burn.body_surface import DEPTH
from burnnode.measure.shapes import as_bytes
from burnnode.outcome import Correction
from burnnode.review.edits import Edits, Stroke, replay
from burnnode.review.results import GRADE, FrameResult
from burnnode.store.files import Files

DEPTHS = ("superficial", "partial-thickness", "full-thickness")
ONE_BIT = [cv2.IMWRITE_PNG_BILEVEL, 1]  # half the time of eight, to write and to read


def paintable(result: FrameResult) -> list[str]:
    """In a photo a burn can always be painted, even if the analyzer outlined none."""
    can_burn = result.is_photo or result.region_tissues
    return list(dict.fromkeys([*([BURN] if can_burn else []), *result.outlined]))


def choices(result: FrameResult) -> dict[str, list[str]]:
    """The values that each finding can take. With none listed, the value is typed."""
    values = {DEPTH: [*DEPTHS, INDETERMINATE]} if result.is_photo else {GRADE: []}
    for finding in result.findings:
        known = list(finding.scores) or values.get(finding.name)
        values[finding.name] = list(dict.fromkeys([*known, finding.value, INDETERMINATE])) if known else []
    return values


def fits(edits: Edits, result: FrameResult) -> bool:
    labels, values = paintable(result), choices(result)
    return (
        all(step.label in labels for step in edits.steps if isinstance(step, Stroke))
        and all(move.region < len(result.region_tissues) for move in edits.moves)
        and edits.findings.keys() <= values.keys()
        and all(value in values[name] for name, value in edits.findings.items() if values[name])
    )


def correction(edits: Edits, result: FrameResult, reviewer: str, files: Files, folder: Path) -> Correction:
    """Its masks are written into `folder`. Raises `ValidationError`."""
    outlined, empty = result.masks(files), np.zeros(result.shape(files), np.bool_)
    before = {label: outlined.get(label, empty) for label in paintable(result)}
    after = replay(edits, before, result.regions(files) if edits.moves else None)
    kept = [label for label, mask in after.items() if label in outlined or mask.any()]
    paths = {label: folder / f"{number}.png" for number, label in enumerate(kept)}
    for label, path in paths.items():
        path.write_bytes(cv2.imencode(".png", as_bytes(after[label]), ONE_BIT)[1].data)
    return Correction(
        reviewer=reviewer,
        frame=result.frame,
        masks=paths,
        mended=any(not np.array_equal(after[label], before[label]) for label in kept),
        **edits.model_dump(include={"findings", "line", "height_cm", "weight_kg", "comment"}),
    )
