"""A case's photo and mask as files with no metadata. `train` reads the very pixels that were reviewed."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from burnnode.api import Kind, Tissue
from burnnode.dicom.header import read_header
from burnnode.imaging.pixels import plain_jpeg, read_frame
from burnnode.imaging.png import write_png
from burnnode.records.frames import FrameResult
from burnnode.research.burned_in import may_have_text, without_burned_in_text
from burnnode.research.export.cases import Case
from burnnode.results.edits import Edits
from burnnode.results.painting import tissue_map
from burnnode.store.files import Files

PAINTED = 255


def write_pictures(case: Case, files: Files, out: Path) -> dict[str, str]:
    """Gives their paths within `out`, by the manifest's column; none if the case is held back."""
    name = str(case.image.id) if case.frame is None else f"{case.image.id}-{case.frame}"
    source = files.path(case.image.version.digest)
    header = read_header(source)
    kind: Kind = "photo" if case.scale is None else "bronchoscopy"
    if not may_have_text(header, kind) and (jpeg := plain_jpeg(source)):
        paths = {"image": f"images/{name}.jpg"}
        _place(out / paths["image"]).write_bytes(jpeg)
    else:
        photo = without_burned_in_text(read_frame(source, case.frame).image.pixels, header, kind)
        if photo is None:
            return {}
        paths = {"image": f"images/{name}.png"}
        write_png(photo, _place(out / paths["image"]))
    if case.outline:
        paths["mask"] = f"masks/{name}.png"
        write_png(_mask(case.outline, files), _place(out / paths["mask"]))
    return paths


def _place(path: Path) -> Path:
    path.parent.mkdir(exist_ok=True)
    return path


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
