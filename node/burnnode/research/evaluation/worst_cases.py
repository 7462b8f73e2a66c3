"""The report's pictures of the cases that went worst."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from io import BytesIO

import cv2
import numpy as np
import PIL.Image

from burnnode.api import BURN, Mask, Segment, Tissue
from burnnode.research.evaluation.cases import THUMBNAIL_SIDE, Case, resized
from burnnode.research.evaluation.laser_doppler import ALL_POTENTIALS
from burnnode.research.evaluation.references import Reference
from burnnode.research.evaluation.scores import Predictions
from burnnode.research.manifest import ManifestError
from burnnode.results import overlay

WORST_SHOWN = 8
TINTS = [(255, 0, 0), (255, 255, 0), (0, 0, 255)]  # of the healing potentials


@dataclass(frozen=True)
class Thumbnail:
    name: str
    caption: str
    jpeg: bytes | None


def worst_outlines(cases: Sequence[Case]) -> Iterator[Thumbnail]:
    ranked = [(case.overlap["dice"], case) for case in cases if case.overlap and case.overlap["dice"] < 1]
    for dice, case in _worst(ranked):
        outlines = {BURN: _found(case), "truth": _truth(case.reference)} if case.outline_png else {}
        yield _thumbnail(case, f"Dice {dice:.2f}", outlines)


def worst_classes(cases: Sequence[Case]) -> Iterator[Thumbnail]:
    if not (predictions := Predictions.of(cases)):
        return
    rows = zip(predictions.cases, predictions.scores, predictions.truth, predictions.right, strict=True)
    for _, case in _worst([(row[truth] - row.max(), case) for case, row, truth, right in rows if not right]):
        top = max(case.class_scores.items(), key=lambda item: item[1], default=None)
        answer = f"top score {top[0]}, {top[1]:.2f}" if top else "no answer"
        yield _thumbnail(case, f"Is {case.reference.label}; {answer}", {})


def worst_scans(cases: Sequence[Case]) -> Iterator[Thumbnail]:
    ranked = [(case.scan_overlaps[ALL_POTENTIALS]["jaccard"], case) for case in cases if case.scan_overlaps]
    for jaccard, case in _worst(ranked):
        assert case.reference.scan
        potentials = case.reference.scan.potentials(_truth(case.reference))
        del potentials[ALL_POTENTIALS]
        yield _thumbnail(case, f"Jaccard {jaccard:.2f}", {BURN: _found(case)}, list(potentials.values()))


def _worst(ranked: Sequence[tuple[float, Case]]) -> list[tuple[float, Case]]:
    return sorted(ranked, key=lambda pair: pair[0])[:WORST_SHOWN]


def _found(case: Case) -> Mask:
    return np.asarray(PIL.Image.open(BytesIO(case.outline_png or b""))) > 0


def _truth(reference: Reference) -> Mask:
    assert reference.example.read_mask
    return np.asarray(reference.example.read_mask() == Tissue.BURN)


def _thumbnail(
    case: Case, caption: str, outlines: Mapping[str, Mask], potentials: Sequence[Mask] = ()
) -> Thumbnail:
    if case.status != "ok":
        caption += f" ({case.reason or 'nothing found'})"
    try:
        photo = case.reference.example.read_image().pixels
    except ManifestError:
        return Thumbnail(case.reference.name, caption, None)
    picture = overlay.fitted(photo, THUMBNAIL_SIDE, THUMBNAIL_SIDE)
    for potential, tint in zip(potentials, TINTS, strict=False):
        picture[resized(potential, picture.shape[1::-1])] = tint
    drawn = overlay.with_segments(picture, [Segment(*outline) for outline in outlines.items()])
    jpeg = cv2.imencode(".jpg", cv2.cvtColor(drawn, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 88])[1]
    return Thumbnail(case.reference.name, caption, jpeg.tobytes())
