"""Reviewed cases as manifests that `train` takes. Only pixels, masks, labels and pseudonyms leave."""

import csv
import getpass
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select
from sqlalchemy.orm import selectinload

from burnnode.api import BURN, BURN_DEPTH, INDETERMINATE, WOUND, Progress, Tissue
from burnnode.burn.airway import AIRWAY_GRADE, AIS_SCALE, scale_of
from burnnode.burn.depths import training_label
from burnnode.dicom.header import read_header
from burnnode.imaging.pixels import read_frame
from burnnode.outcome import Role
from burnnode.records.airway import key_frames
from burnnode.records.current import WITH_REVISIONS, airway_grade, current
from burnnode.records.frames import FrameResult
from burnnode.records.identifiable import why_identifiable
from burnnode.records.pseudonyms import pseudonyms
from burnnode.records.spreadsheet import history, standing, write_measurements
from burnnode.research.burned_in import without_burned_in_text
from burnnode.results.edits import Edits
from burnnode.results.painting import tissue_map
from burnnode.store.database import Store
from burnnode.store.files import Files
from burnnode.store.tables import AuditEvent, Image, Revision, Study

PHOTOS, WOUNDS, BRONCHOSCOPY = "manifest.csv", "wounds.csv", "bronchoscopy.csv"
AIRWAY = "airway.csv"
MEASUREMENTS, REVISIONS = "measurements.csv", "revisions.csv"
PAINTED = 255
MAX_THREADS = 4  # each holds a photo twice over


class ExportError(Exception):
    """The message says what to do instead."""


@dataclass(frozen=True)
class Exported:
    """Each manifest with its number of cases, and the number `held_back` for burned-in annotation.

    `damaged` has the images that are left out because a stored file of theirs is damaged or missing.
    """

    manifests: dict[Path, int]
    held_back: int
    damaged: list[int]
    identifiable: list[int]


@dataclass(frozen=True)
class _Case:
    """One photo or frame. Its outline and its label may come from reviews of different subjects."""

    manifest: str
    image: Image
    frame: int | None
    outline: FrameResult | None
    label: str
    scale: str | None = None
    """Of an airway's grade; None for a photo."""


def export_reviews(store: Store, out: Path, progress: Progress) -> Exported:
    """Fill the new or empty folder `out`."""
    out.mkdir(mode=0o700, parents=True, exist_ok=True)
    if any(out.iterdir()):
        raise ExportError(f"{out} is not empty; give a new folder, so that no older case stays among these")
    with store.writing() as session:
        session.add(AuditEvent(action="exported", actor=getpass.getuser(), detail="reviews and measurements"))
    cases = [case for case in _cases(store) if case.outline or case.label]
    signed = {(case.image.id, case.frame) for case in cases}  # a frame's own grade outranks the examination's
    cases += [case for case in _graded_frames(store) if (case.image.id, case.frame) not in signed]
    named = pseudonyms(store)
    cases = [case for case in cases if case.image.study_id in named]  # unless it has left meanwhile
    damaged = [case.image.id for case in cases if _is_damaged(case, store.files)]
    cases = [case for case in cases if case.image.id not in damaged]
    identifiable = sorted({case.image.id for case in cases if why_identifiable(case.image, store.files)})
    cases = [case for case in cases if case.image.id not in identifiable]
    for name, results in {MEASUREMENTS: standing, REVISIONS: history}.items():
        with (out / name).open("w", encoding="utf-8", newline="") as file:
            write_measurements(store, named, file, results)
    manifests: dict[Path, list[dict[str, str]]] = {}
    with ThreadPoolExecutor(min(MAX_THREADS, os.cpu_count() or 1)) as threads:
        written = threads.map(lambda case: _write_pictures(case, store.files, out), cases)
        for case, paths in zip(cases, progress.track(written, "Exporting", len(cases)), strict=True):
            if paths:
                row = paths | {"label": case.label, "patient": named[case.image.study_id].group}
                row |= {} if case.scale is None else {"scale": case.scale}
                manifests.setdefault(out / case.manifest, []).append(row)
    for path, rows in manifests.items():
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(dict.fromkeys(["image", "mask", *rows[0]])))
            writer.writeheader()
            writer.writerows(rows)
    counts = {path: len(rows) for path, rows in manifests.items()}
    return Exported(counts, len(cases) - sum(counts.values()), damaged, identifiable)


def _cases(store: Store) -> Iterator[_Case]:
    whole = (
        selectinload(Image.revisions)
        .undefer(Revision.edits)
        .options(selectinload(Revision.files), selectinload(Revision.version))
    )
    reviewed = select(Image).where(Image.revisions.any(Revision.reviewer.is_not(None))).order_by(Image.id)
    with store.reading() as session:
        images = session.scalars(reviewed.options(*WITH_REVISIONS, whole)).all()
    for image in images:
        reviews = sorted(
            (review for it in current(image) for review in it.signed.values()), key=lambda it: it.id
        )
        for frame in dict.fromkeys(review.frame for review in reviews):
            signed = [FrameResult.of(review) for review in reviews if review.frame == frame]
            outline = next((it for it in signed if it.revision.subject == BURN), None)
            if signed[-1].revision.outcome.kind != "photo":
                grades = signed[-1].revision.outcome.declaration.findings.get(AIRWAY_GRADE, [])
                scale = scale_of(it for it in grades if it != INDETERMINATE)
                yield _Case(BRONCHOSCOPY, image, frame, None, _last_value(signed, AIRWAY_GRADE), scale)
            elif outline and outline.wound_label != BURN:
                yield _Case(WOUNDS if outline.wound_label == WOUND else PHOTOS, image, frame, outline, "")
            else:
                yield _Case(PHOTOS, image, frame, outline, training_label(_last_value(signed, BURN_DEPTH)))


def _graded_frames(store: Store) -> Iterator[_Case]:
    """The key frames that a clinician saw when they graded the examination."""
    with store.reading() as session:
        for study in session.scalars(select(Study).where(Study.airway_grades.any()).order_by(Study.id)).all():
            if graded := airway_grade(study):
                for image in (it for it in study.images if it.id in graded.image_ids):
                    for key in key_frames(image):
                        yield _Case(AIRWAY, image, key.frame, None, str(graded.grade), AIS_SCALE)


def _is_damaged(case: _Case, files: Files) -> bool:
    masks = case.outline.files(Role.SEG, Role.REGIONS) if case.outline else []
    return any(map(files.damage_of, [case.image.version.digest, *(file.digest for file in masks)]))


def _last_value(signed: Sequence[FrameResult], name: str) -> str:
    value = {finding.name: finding.value for it in signed for finding in it.findings}.get(name, "")
    return "" if value == INDETERMINATE else value


def _write_pictures(case: _Case, files: Files, out: Path) -> dict[str, str]:
    """Gives their paths within `out`, by the manifest's column; none if the case is held back."""
    name = f"{case.image.id}.png" if case.frame is None else f"{case.image.id}-{case.frame}.png"
    paths = {"image": f"images/{name}"}
    source = files.path(case.image.version.digest)
    photo = without_burned_in_text(
        read_frame(source, case.frame).image.pixels,
        read_header(source),
        "photo" if case.scale is None else "bronchoscopy",
    )
    if photo is None:
        return {}
    _write_png(cv2.cvtColor(photo, cv2.COLOR_RGB2BGR), out / paths["image"])
    if case.outline:
        paths["mask"] = f"masks/{name}"
        _write_png(_mask(case.outline, files), out / paths["mask"])
    return paths


def _write_png(picture: cv2.typing.MatLike, path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(cv2.imencode(".png", picture)[1].data)


def _mask(signed: FrameResult, files: Files) -> NDArray[np.uint8]:
    if not (signed.wound_label and signed.outcome):
        return np.zeros(signed.shape(files), np.uint8)
    wound, tissues = signed.masks(files)[signed.wound_label], signed.outcome.region_tissues
    if (
        Edits.model_validate(signed.revision.edits).tissues_checked
        and tissues
        and Tissue.NOT_BURN not in tissues
    ):
        return tissue_map(wound, signed.regions(files), tissues)
    return wound * np.uint8(PAINTED)
