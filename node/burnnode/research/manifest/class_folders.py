"""A folder of images for each class, read as the rows of a manifest."""

import os
from collections.abc import Iterator
from pathlib import Path

from burnnode.dicom.header import is_dicom
from burnnode.escaping import escaped
from burnnode.imaging.photo import is_photo
from burnnode.research.manifest.spellings import split_named
from burnnode.research.manifest.table import COLUMNS, ManifestError, Row

# Unreadable formats are listed too, so that they give an error instead of being skipped.
IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".heic", ".heif", ".dcm", ".bmp", ".tif", ".tiff", ".webp", ".gif"}


def rows_of_folder(folder: Path) -> Iterator[Row]:
    """Images at [SPLIT/]LABEL/[PATIENT/]NAME."""
    for parent, children, names in os.walk(folder, followlinks=True):
        children[:] = sorted(child for child in children if not child.startswith((".", "__")))
        parts = list(Path(parent).relative_to(folder).parts)
        split = parts.pop(0) if parts and split_named(parts[0]) else ""
        for path in sorted(Path(parent, name) for name in names if not name.startswith(".")):
            if _is_image(path):
                if not parts:
                    raise ManifestError(f"{path} has no class; move it into a folder named for its label")
                _require_class(parts[0], folder)
                cells = {"label": parts[0], "patient": escaped("".join(parts[1:2])), "split": split}
                yield Row(str(folder), {"image": str(path.relative_to(folder)), **cells})


def _require_class(name: str, folder: Path) -> None:
    """Folders of images and of masks are what a manifest lists."""
    if escaped(name) != name:
        raise ManifestError(f"the name of {folder / name} is not UTF-8, so it cannot be a label; rename it")
    if COLUMNS.get(name.casefold()) in ("image", "mask"):
        sheets = sorted(folder.glob("*.csv"))
        with_masks = [it for it in sheets if b"mask" in it.read_bytes().partition(b"\n")[0].lower()]
        sheet = (
            " or ".join(map(str, with_masks or sheets)) or "a CSV manifest with the columns image and mask"
        )
        raise ManifestError(
            f"{folder} is read as a folder per class, and {name!r} is no class; give --data {sheet}"
        )


def _is_image(path: Path) -> bool:
    return (
        path.suffix.lower() in IMAGE_SUFFIXES
        or is_photo(path)
        or (is_dicom(path) and path.name != "DICOMDIR")
    )
