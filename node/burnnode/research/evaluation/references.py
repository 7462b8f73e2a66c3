"""Which images are scored, and what is known to be true of each."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from burnnode.api import Analyzer, Example, Progress, Tissue
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.escaping import escaped
from burnnode.research import splits
from burnnode.research.evaluation import laser_doppler
from burnnode.research.evaluation.laser_doppler import AlignedScan, Palette, PoorAlignment
from burnnode.research.evaluation.skin_tone import typology_angle
from burnnode.research.manifest import (
    ManifestError,
    label_key,
    other_columns,
    read_manifest,
    read_manifests,
    split_named,
)
from burnnode.research.manifest.mask_check import MaskCheck
from burnnode.runner.plugins import kind_for

EVERY_SPLIT = "all"
SCAN_COLUMN = "ldi"
MAX_LABELS = 64


@dataclass
class Reference:
    """`name` is the image's path from the manifests' folder. No pixels are kept."""

    example: Example
    name: str
    label: str | None
    scan_path: Path | None
    unreadable: str | None = None
    skin_angle: float | None = None
    scan: AlignedScan | None = None
    scan_problem: str | None = None


@dataclass(frozen=True)
class Selection:
    split: str
    references: list[Reference]
    warnings: list[str]


def select(
    analyzer: type[Analyzer], manifests: Sequence[Path], split: str | None, seed: int = 0
) -> Selection:
    """The rows of that split; by default `test`, else `val`, else all. Raises `ManifestError`."""
    everything = _read(analyzer, manifests)
    warnings = []
    if split_named(split or "") == "val" and not any(row.example.split == "val" for row in everything):
        everything = _split_as_in_training(everything, analyzer, manifests, seed)
        warnings.append(
            "No row is marked val, so the split is drawn. It is new only to a model that was trained "
            f"on the same --data with --seed {seed}, or on other images."
        )
    split = _choose_split(split, {row.example.split for row in everything})
    rows = [row for row in everything if split in (EVERY_SPLIT, row.example.split)]
    scored = [row for row in rows if row.label or row.example.read_mask]
    if not scored:
        others = ", ".join(other_columns(row.example for row in rows))
        remedy = f"rename one of the columns {others}" if others else "add a column of either name"
        raise ManifestError(f"no image has a mask or a label to score against; {remedy}")
    if (labels := len({label_key(row.label) for row in scored if row.label})) > MAX_LABELS:
        raise ManifestError(f"{labels} different labels are past the limit of {MAX_LABELS}; group them")

    examples = [row.example for row in scored]
    trained = {row.example.patient for row in everything if row.example.split == "train"}
    unseen = "other patients" if analyzer.cross_validates else "--split val"
    counts = {
        "Training rows say little about new patients": sum(example.split == "train" for example in examples),
        "Rows of patients who also have training rows flatter the scores": sum(
            example.split != "train" and example.patient in trained for example in examples
        ),
        f"Rows that have no split flatter a model that learnt from them; score it on {unseen}": sum(
            example.split is None for example in examples
        ),
        "Rows with neither mask nor label are left out": len(rows) - len(scored),
    }
    warnings += [f"{what} ({n} of {len(rows)} rows)." for what, n in counts.items() if n]
    return Selection(split, scored, warnings)


def examine(references: Sequence[Reference], palette: Palette, progress: Progress) -> MaskCheck:
    """Estimate skin tones and align scans. A bad mask or scan raises `ManifestError` before any analysis."""
    mask_check = MaskCheck()
    for reference in progress.track(references, "Reading the masks"):
        try:
            _examine(reference, palette, mask_check)
        except (UnreadableImage, ValueError) as error:
            raise ManifestError(f"the scan of {reference.name}: {error}") from error
    return mask_check


def _examine(reference: Reference, palette: Palette, mask_check: MaskCheck) -> None:
    example = reference.example
    if not example.read_mask:
        reference.scan_problem = "its row has no mask to outline the burn" if reference.scan_path else None
        return
    try:
        photo = example.read_image().pixels
    except ManifestError as error:
        reference.unreadable = str(error)
        reference.scan_problem = "its photo cannot be read" if reference.scan_path else None
        return
    tissues = example.read_mask()
    mask_check.add(example, photo, tissues)
    reference.skin_angle = typology_angle(photo, tissues == Tissue.SKIN)
    if reference.scan_path:
        landmarks = laser_doppler.read_landmarks(example.columns)
        try:
            reference.scan = laser_doppler.align(reference.scan_path, palette, tissues, landmarks)
        except PoorAlignment as problem:
            reference.scan_problem = str(problem)


def _read(analyzer: type[Analyzer], manifests: Sequence[Path]) -> list[Reference]:
    folders = {path: (path if path.is_dir() else path.parent).absolute() for path in manifests}
    top = os.path.commonpath([os.path.normpath(folder) for folder in folders.values()])
    rows = {}
    for manifest, folder in folders.items():
        for example in read_manifest(manifest, kind_for(analyzer)):
            label, scan = analyzer.label_of(example), example.columns.get(SCAN_COLUMN, "").replace("\\", "/")
            row = Reference(
                example, escaped(os.path.relpath(example.path, top)), label, folder / scan if scan else None
            )
            # A row that two manifests share counts once.
            rows[example.path, label_key(label or ""), bool(example.read_mask), example.split] = row
    return list(rows.values())


def _split_as_in_training(
    rows: Sequence[Reference], analyzer: type[Analyzer], manifests: Sequence[Path], seed: int
) -> list[Reference]:
    if analyzer.cross_validates:
        raise ManifestError(
            f"no row is marked val, and {analyzer.name} learns from all that are unmarked; "
            "mark some patients val or test, and train again"
        )
    learnt, held = splits.split(read_manifests(manifests, kind_for(analyzer)), seed)
    drawn = {example.path: "train" for example in learnt} | {example.path: "val" for example in held}
    return [
        replace(row, example=replace(row.example, split=drawn.get(row.example.path, row.example.split)))
        for row in rows
    ]


def _choose_split(asked: str | None, present: set[str | None]) -> str:
    if asked is None:
        return next((split for split in ("test", "val") if split in present), EVERY_SPLIT)
    if asked.casefold() == EVERY_SPLIT:
        return EVERY_SPLIT
    if (split := split_named(asked)) is None or split not in present:
        choices = ", ".join([*sorted(filter(None, present)), EVERY_SPLIT])
        raise ManifestError(f"no row has the split {asked!r}; give --split one of: {choices}")
    return split
