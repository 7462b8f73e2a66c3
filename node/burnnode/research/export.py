"""Reviewed cases as manifests that `train` takes. Only pixels, masks, labels and pseudonyms leave."""

import csv
import getpass
from pathlib import Path

import numpy as np
import PIL.Image
from numpy.typing import NDArray
from sqlalchemy import select

from burnnode.api import BURN, INDETERMINATE, Progress, Tissue
from burnnode.body_surface import DEPTH
from burnnode.dicom.pixels import read_frame
from burnnode.review.edits import Edits, tissue_map
from burnnode.review.pseudonyms import Pseudonym, pseudonyms
from burnnode.review.results import GRADE, FrameResult
from burnnode.review.spreadsheet import write_measurements
from burnnode.store.database import Store
from burnnode.store.files import Files
from burnnode.store.review_tables import Review
from burnnode.store.tables import Analysis, AuditEvent

PHOTOS, BRONCHOSCOPY, MEASUREMENTS = "manifest.csv", "bronchoscopy.csv", "measurements.csv"
PAINTED = 255


class ExportError(Exception):
    pass


def export_reviews(store: Store, out: Path, progress: Progress) -> dict[Path, int]:
    """Fill the new or empty folder `out`. Gives each manifest with its number of cases."""
    out.mkdir(mode=0o700, parents=True, exist_ok=True)
    if any(out.iterdir()):
        raise ExportError(f"{out} is not empty; give a new folder, so that no older case stays among these")
    with store.writing() as session:
        session.add(AuditEvent(action="exported", actor=getpass.getuser(), detail="reviews and measurements"))
        reviews = select(Analysis.image_id, Review.frame, Review.id).join(Review).order_by(Review.id)
        last = {(image, frame): review for image, frame, review in session.execute(reviews)}
    with (out / MEASUREMENTS).open("w", encoding="utf-8", newline="") as file:
        write_measurements(store, file)
    named = pseudonyms(store)
    manifests: dict[str, list[dict[str, str]]] = {}
    for review_id in progress.track(last.values(), "Exporting"):
        if case := _write_case(store, review_id, named, out):
            name, cells = case
            manifests.setdefault(name, []).append(cells)
    for name, members in manifests.items():
        with (out / name).open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, ["image", "mask", "label", "patient"])
            writer.writeheader()
            writer.writerows(members)
    return {out / name: len(members) for name, members in manifests.items()}


def _write_case(
    store: Store, review_id: int, named: dict[int, Pseudonym], out: Path
) -> tuple[str, dict[str, str]] | None:
    """Gives its manifest and its row there; None if the review states neither a mask nor a label."""
    with store.reading() as session:
        review = session.get_one(Review, review_id)
        image = review.analysis.image
        signed = FrameResult(review.analysis, review.frame, review)
        assert signed.whole
        is_photo = signed.whole.kind == "photo"
        pixels = read_frame(store.files.path(image.digest), review.frame).image.pixels
        mask = _mask(store.files, signed, Edits.model_validate(review.edits)) if is_photo else None
        label = next(
            (it.value for it in signed.whole.findings if it.name == (DEPTH if is_photo else GRADE)), ""
        )
        cells = {"patient": named[image.study_id].group, "label": "" if label == INDETERMINATE else label}
    if mask is None and not cells["label"]:
        return None
    name = f"{image.id}.png" if review.frame is None else f"{image.id}-{review.frame}.png"
    for column, picture in (("image", pixels), ("mask", mask)):
        if picture is not None:
            cells[column] = f"{column}s/{name}"
            (out / f"{column}s").mkdir(exist_ok=True)
            PIL.Image.fromarray(picture).save(out / cells[column], compress_level=1)
    return PHOTOS if is_photo else BRONCHOSCOPY, cells


def _mask(files: Files, signed: FrameResult, edits: Edits) -> NDArray[np.uint8] | None:
    burn = signed.masks(files).get(BURN)
    if burn is None:
        return np.zeros(signed.shape(files), np.uint8) if signed.is_burn_free else None
    original = FrameResult(signed.analysis, signed.frame)
    tissues = original.outcome.region_tissues if original.outcome else []
    if edits.tissues_checked and tissues and Tissue.NOT_BURN not in tissues:
        return tissue_map(edits, burn, original.regions(files), tissues)
    return burn * np.uint8(PAINTED)
