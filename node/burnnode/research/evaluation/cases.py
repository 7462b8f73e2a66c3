"""Running one image through the deployed analysis, and scoring its results against the reference."""

import math
from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import PIL.Image

from burnnode.api import BURN, WOUND, Finding, Mask, Tissue, Unavailable
from burnnode.batch.analyzed import Analyzed
from burnnode.batch.inputs import OUTCOME_FILE, find_inputs
from burnnode.batch.run import Batch
from burnnode.dicom.seg import read_all_masks
from burnnode.outcome import Algorithm, Outcome, Status
from burnnode.research import metrics
from burnnode.research.evaluation.references import Reference
from burnnode.research.manifest import ManifestError, label_key
from burnnode.runner.pool import AnalyzerPool

Overlap = dict[str, float]

THUMBNAIL_SIDE = 320
# Without its photo a mask has no grid, so all that is known is that the burn was missed.
UNREADABLE_OVERLAP = metrics.overlap(np.array([True]), np.array([False])) | {"accuracy": math.nan}


@dataclass
class Case:
    """`outline_png` is a small PNG of the outline. `scan_overlaps` has the healing potentials in the burn."""

    reference: Reference
    status: Status
    reason: str | None
    seconds: float
    algorithm: Algorithm | None
    finding: Finding | None
    segment: str | None = None
    overlap: Overlap | None = None
    burn_free: bool = False
    outline_png: bytes | None = None
    scan_overlaps: dict[str, Overlap] = field(default_factory=dict)

    @property
    def class_scores(self) -> dict[str, float]:
        """By `label_key`. A finding without scores is taken as certain."""
        scores = (self.finding.scores or {self.finding.value: 1.0}) if self.finding else {}
        return {label_key(label): score for label, score in scores.items()}


def run_cases(
    pool: AnalyzerPool, analyzer: str, references: Sequence[Reference], megapixels: float | None
) -> Iterator[Case]:
    """In order. Each image's files are gone before its worker takes the next."""
    labels = {label_key(reference.label) for reference in references if reference.label}

    def run(reference: Reference) -> Case:
        with TemporaryDirectory(prefix="burnnode-") as name:
            folder = Path(name)
            inputs = find_inputs([_input(reference, megapixels, folder)])
            [analyzed] = Batch(pool, inputs, folder / "out", [analyzer])
            record = next(folder.rglob(OUTCOME_FILE), None)
            outcome = Outcome.model_validate_json(record.read_bytes()) if record else None
            algorithm = outcome.algorithm if outcome else None
            finding = max(analyzed.findings, key=lambda it: _labels_named(it, labels), default=None)
            case = Case(reference, analyzed.status, analyzed.reason, analyzed.seconds, algorithm, finding)
            _compare_masks(case, analyzed, bool(outcome and outcome.subject == BURN), megapixels)
            return case

    return pool.map(run, references)


def _input(reference: Reference, megapixels: float | None, folder: Path) -> Path:
    if megapixels:
        with suppress(ManifestError):  # the analyzer then refuses the file itself
            photo = PIL.Image.fromarray(reference.example.read_image().pixels)
            size = _size(photo.height, photo.width, megapixels)
            photo.resize(size, PIL.Image.Resampling.BICUBIC).save(folder / "photo.png", compress_level=0)
            return folder / "photo.png"
    return reference.example.path


def _labels_named(finding: Finding, labels: Set[str]) -> int:
    return len(labels & set(map(label_key, [finding.value, *finding.scores])))


def _compare_masks(case: Case, analyzed: Analyzed, is_about_burn: bool, megapixels: float | None) -> None:
    reference = case.reference
    if not reference.example.read_mask:
        return
    if reference.unreadable:
        case.overlap, case.reason = UNREADABLE_OVERLAP, case.reason or reference.unreadable
        return
    truth = reference.example.read_mask() == Tissue.BURN
    if megapixels:
        truth = resized(truth, _size(len(truth), truth.shape[1], megapixels))
    case.segment, found = _outline(analyzed, is_about_burn) or (None, np.zeros_like(truth))
    case.overlap, case.burn_free = metrics.overlap(truth, found), not truth.any()
    outline_png = resized(found, _size(len(found), found.shape[1], THUMBNAIL_SIDE**2 / 1e6))
    case.outline_png = cv2.imencode(".png", outline_png.view(np.uint8), [cv2.IMWRITE_PNG_BILEVEL, 1])[
        1
    ].tobytes()
    if reference.scan:
        potentials = reference.scan.potentials(truth)
        case.scan_overlaps = {name: metrics.overlap(it, found) for name, it in potentials.items() if it.any()}


def _outline(analyzed: Analyzed, is_about_burn: bool) -> tuple[str, Mask] | None:
    """Burn and Wound together, or else the only segment. An empty Burn is in no SEG."""
    segs = [path for path in analyzed.outputs if path.match("seg*.dcm")]
    masks = read_all_masks(segs)
    if labels := [label for label in (BURN, WOUND) if label in masks]:
        return labels[0], np.any([masks[label] for label in labels], axis=0)
    if not masks or is_about_burn:
        return None
    if len(masks) > 1:
        raise Unavailable(f'{analyzed.analyzer} outlines {", ".join(masks)}; label the one to score "{BURN}"')
    return masks.popitem()


def _size(rows: int, columns: int, megapixels: float) -> tuple[int, int]:
    zoom = math.sqrt(megapixels * 1e6 / (rows * columns))
    return max(1, round(columns * zoom)), max(1, round(rows * zoom))


def resized(mask: Mask, size: Sequence[int]) -> Mask:
    """To (columns, rows)."""
    return np.asarray(cv2.resize(mask.view(np.uint8) * np.uint8(255), size) > 127)
