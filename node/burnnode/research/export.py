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
from sqlalchemy.orm import joinedload, selectinload

from burnnode.api import BURN, INDETERMINATE, Progress, Tissue
from burnnode.burn.body_surface import DEPTH
from burnnode.imaging.pixels import read_frame
from burnnode.review.edits import Edits, tissue_map
from burnnode.review.pseudonyms import pseudonyms
from burnnode.review.results import GRADE, FrameResult, last_outline, standing_reviews
from burnnode.review.spreadsheet import write_measurements
from burnnode.store.database import Store
from burnnode.store.files import Files
from burnnode.store.review_tables import Review
from burnnode.store.tables import Analysis, AuditEvent, ReceivedImage

PHOTOS, BRONCHOSCOPY, MEASUREMENTS = "manifest.csv", "bronchoscopy.csv", "measurements.csv"
PAINTED = 255
MAX_THREADS = 4  # each holds a photo twice over


class ExportError(Exception):
    """The message says what to do instead."""


@dataclass(frozen=True)
class _Case:
    """One photo or frame. Its outline and its label may come from reviews of different analyzers."""

    manifest: str
    image: ReceivedImage
    frame: int | None
    outline: FrameResult | None
    label: str


def export_reviews(store: Store, out: Path, progress: Progress) -> dict[Path, int]:
    """Fill the new or empty folder `out`. Gives each manifest with its number of cases."""
    out.mkdir(mode=0o700, parents=True, exist_ok=True)
    if any(out.iterdir()):
        raise ExportError(f"{out} is not empty; give a new folder, so that no older case stays among these")
    with store.writing() as session:
        session.add(AuditEvent(action="exported", actor=getpass.getuser(), detail="reviews and measurements"))
    cases = [case for case in _cases(store) if case.outline or case.label]
    named = pseudonyms(store)
    with (out / MEASUREMENTS).open("w", encoding="utf-8", newline="") as file:
        write_measurements(store, named, file)
    manifests: dict[Path, list[dict[str, str]]] = {}
    with ThreadPoolExecutor(min(MAX_THREADS, os.cpu_count() or 1)) as threads:
        written = threads.map(lambda case: _write_pictures(case, store.files, out), cases)
        for case, paths in zip(cases, progress.track(written, "Exporting", len(cases)), strict=True):
            row = paths | {"label": case.label, "patient": named[case.image.study_id].group}
            manifests.setdefault(out / case.manifest, []).append(row)
    for path, rows in manifests.items():
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, ["image", "mask", "label", "patient"])
            writer.writeheader()
            writer.writerows(rows)
    return {path: len(rows) for path, rows in manifests.items()}


def _cases(store: Store) -> Iterator[_Case]:
    analysis = joinedload(Review.analysis).options(joinedload(Analysis.image), selectinload(Analysis.files))
    with store.reading() as session:
        by_image = standing_reviews(session, select(Review).options(analysis, selectinload(Review.files)))
    for reviews in by_image.values():
        image = reviews[0].analysis.image
        for frame in dict.fromkeys(it.frame for it in reviews):
            signed = [it for it in reviews if it.frame == frame]
            if not signed[-1].is_photo:
                yield _Case(BRONCHOSCOPY, image, frame, None, _last_value(signed, GRADE))
            elif (outline := last_outline(signed)) and outline.is_burn_free:
                yield _Case(PHOTOS, image, frame, outline, "")
            else:
                yield _Case(PHOTOS, image, frame, outline, _last_value(signed, DEPTH))


def _last_value(signed: Sequence[FrameResult], name: str) -> str:
    value = {finding.name: finding.value for it in signed for finding in it.findings}.get(name, "")
    return "" if value == INDETERMINATE else value


def _write_pictures(case: _Case, files: Files, out: Path) -> dict[str, str]:
    """Gives their paths within `out`, by the manifest's column."""
    name = f"{case.image.id}.png" if case.frame is None else f"{case.image.id}-{case.frame}.png"
    paths = {"image": f"images/{name}"}
    photo = read_frame(files.path(case.image.digest), case.frame).image.pixels
    _write_png(cv2.cvtColor(photo, cv2.COLOR_RGB2BGR), out / paths["image"])
    if case.outline:
        paths["mask"] = f"masks/{name}"
        _write_png(_mask(case.outline, files), out / paths["mask"])
    return paths


def _write_png(picture: cv2.typing.MatLike, path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(cv2.imencode(".png", picture)[1].data)


def _mask(signed: FrameResult, files: Files) -> NDArray[np.uint8]:
    assert signed.review
    if signed.is_burn_free:
        return np.zeros(signed.shape(files), np.uint8)
    burn, tissues = signed.masks(files)[BURN], signed.original.region_tissues
    edits = Edits.model_validate(signed.review.edits)
    if edits.tissues_checked and tissues and Tissue.NOT_BURN not in tissues:
        return tissue_map(edits, burn, signed.original.regions(files), tissues)
    return burn * np.uint8(PAINTED)
