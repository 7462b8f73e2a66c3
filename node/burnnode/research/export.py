"""Reviewed cases as manifests that `train` takes. Only pixels, masks, labels and pseudonyms leave."""

import csv
import getpass
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import PIL.Image
from numpy.typing import NDArray
from sqlalchemy import select

from burnnode.api import BURN, INDETERMINATE, Progress, Tissue
from burnnode.body_surface import DEPTH
from burnnode.dicom.pixels import read_frame
from burnnode.review.edits import Edits, tissue_map
from burnnode.review.pseudonyms import Pseudonyms
from burnnode.review.results import GRADE, FrameResult
from burnnode.review.spreadsheet import write_measurements
from burnnode.store.database import Store
from burnnode.store.files import Files
from burnnode.store.review_tables import Review
from burnnode.store.tables import Analysis, AuditEvent

PHOTOS, BURN_FREE, BRONCHOSCOPY = "manifest.csv", "burn-free.csv", "bronchoscopy.csv"
MEASUREMENTS = "measurements.csv"
PAINTED = 255


class ExportError(Exception):
    pass


@dataclass(frozen=True)
class _Case:
    """`top` is the highest value in the mask, if there is one."""

    cells: dict[str, str]
    is_photo: bool
    top: int | None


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
    pseudonyms = Pseudonyms(store)
    cases = [_write_case(store, it, pseudonyms, out) for it in progress.track(last.values(), "Exporting")]
    manifests = _sort_into_manifests([case for case in cases if case])
    for name, members in manifests.items():
        with (out / name).open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, ["image", "mask", "label", "patient"])
            writer.writeheader()
            writer.writerows(case.cells for case in members)
    return {out / name: len(members) for name, members in manifests.items()}


def _write_case(store: Store, review_id: int, pseudonyms: Pseudonyms, out: Path) -> _Case | None:
    """None if the review states neither a mask nor a label."""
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
        cells = {"patient": pseudonyms.of(image.study), "label": "" if label == INDETERMINATE else label}
    if mask is None and not cells["label"]:
        return None
    name = f"{image.id}.png" if review.frame is None else f"{image.id}-{review.frame}.png"
    for column, picture in (("image", pixels), ("mask", mask)):
        if picture is not None:
            cells[column] = f"{column}s/{name}"
            (out / f"{column}s").mkdir(exist_ok=True)
            PIL.Image.fromarray(picture).save(out / cells[column], compress_level=1)
    return _Case(cells, is_photo, None if mask is None else int(mask.max()))


def _mask(files: Files, signed: FrameResult, edits: Edits) -> NDArray[np.uint8] | None:
    burn = signed.masks(files).get(BURN)
    if burn is None:
        return np.zeros(signed.shape(files), np.uint8) if signed.is_burn_free else None
    original = FrameResult(signed.analysis, signed.frame)
    tissues = original.outcome.region_tissues if original.outcome else []
    if edits.tissues_checked and tissues and Tissue.NOT_BURN not in tissues:
        return tissue_map(edits, burn, original.regions(files), tissues)
    return burn * np.uint8(PAINTED)


def _sort_into_manifests(cases: list[_Case]) -> dict[str, list[_Case]]:
    """Beside masks that tell skin from background, an all-zero mask would be read as showing no skin."""
    tells_skin = any(case.top == Tissue.BURN for case in cases)
    manifests: dict[str, list[_Case]] = {}
    for case in cases:
        name = BURN_FREE if tells_skin and case.top == 0 else PHOTOS if case.is_photo else BRONCHOSCOPY
        manifests.setdefault(name, []).append(case)
    return manifests
