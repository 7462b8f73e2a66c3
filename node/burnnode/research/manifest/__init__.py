"""Labelled images, from a CSV manifest or a folder per class, as `Example`s."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from burnnode.api import Example, Finding, Image, Kind
from burnnode.dicom.header import is_dicom
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.escaping import escaped
from burnnode.imaging.photo import is_photo, read_photo
from burnnode.imaging.pixels import read_frames
from burnnode.research.manifest.masks import MaskSet, united
from burnnode.research.manifest.table import COLUMNS, ManifestError, Row, read_rows

__all__ = [
    "Listed",
    "ManifestError",
    "label_key",
    "other_columns",
    "read_manifest",
    "read_manifests",
    "split_named",
    "without_decimals",
]

SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validate", "validation", "dev"], "val"),
    **dict.fromkeys(["test", "testing", "holdout"], "test"),
}
RECORD_NUMBER = "mrn"  # names the patient where no other column does
# Formats that cannot be read are here too, so that they are refused aloud and not left out in silence.
IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".heic", ".heif", ".dcm", ".bmp", ".tif", ".tiff", ".webp", ".gif"}


@dataclass(frozen=True, eq=False, kw_only=True)
class Listed(Example):
    """`place` names its row, for messages. `mask_doubt` says what looks wrong in its mask's files."""

    place: str
    mask_doubt: Callable[[], str | None]


def read_manifest(path: Path, kind: Kind = "photo") -> list[Example]:
    """Raises `ManifestError`, as do each example's `read_image` and `read_mask`."""
    return read_manifests([path], kind)


def read_manifests(paths: Iterable[Path], kind: Kind = "photo") -> list[Example]:
    """Several manifests as one set, in which each label and each patient has one spelling."""
    examples = [example for path in paths for example in _read(Path(path), kind)]
    labels = _usual_spellings([example.label or "" for example in examples])
    return [replace(example, label=labels[label_key(example.label or "")] or None) for example in examples]


def label_key(label: str) -> str:
    """Equal for spellings of one label, such as `Full thickness` and `full-thickness`."""
    return re.sub(r"(?<=\w)[\s_-]+(?=\w)", "-", _folded(label).removesuffix("."))


def other_columns(examples: Iterable[Example]) -> list[str]:
    """Those that mean nothing to the reader, and are only handed on."""
    return sorted({name for example in examples for name in example.columns} - {RECORD_NUMBER})


def split_named(spelling: str) -> str | None:
    """`train`, `val` or `test`, or None if it is none of them."""
    return SPLITS.get(re.sub(r"[\W_]|set$", "", _folded(spelling)))


def _folded(text: str) -> str:
    """Without case, and with one encoding of each letter: macOS and Windows save accents differently."""
    return unicodedata.normalize("NFKC", text).casefold()


def _read(path: Path, kind: Kind) -> list[Example]:
    if (path / "manifest.csv").is_file():
        path /= "manifest.csv"
    folder, rows = (path, _rows_of_folder(path)) if path.is_dir() else (path.parent, read_rows(path))
    by_image: dict[Path, Row] = {}
    masks: dict[Path, dict[Path, Row]] = defaultdict(dict)  # tools export a file for each region
    for row in rows:
        first = by_image.setdefault(image := _locate(row, "image", folder), row)
        _require_same_values(row, first)
        if row.cells.get("mask"):
            masks[image].setdefault(_locate(row, "mask", folder), row)
    if not by_image:
        raise ManifestError(
            f"{path} has no images; give a CSV manifest, or a folder of images for each class"
        )
    mask_set = MaskSet([mask for of_image in masks.values() for mask in of_image])
    return [_example(_Files(row, kind, image, masks[image], mask_set)) for image, row in by_image.items()]


def _require_same_values(row: Row, first: Row) -> None:
    """The rows of one image may differ only in their masks."""
    for name, value in row.cells.items():
        if name not in ("image", "mask") and label_key(value) != label_key(first.cells[name]):
            raise row.error(
                f"{row.cells['image']!r} has other values at {first.place}: its {name} is "
                f"{first.cells[name]!r} there and {value!r} here; make them agree, or keep one of the two"
            )


def _rows_of_folder(folder: Path) -> Iterator[Row]:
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


def _locate(row: Row, column: str, folder: Path) -> Path:
    if not (written := row.cells[column]):
        raise row.error(f"the {column} is empty; give its path, or remove the row")
    path = folder / written.replace("\\", "/")
    if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises if the name is too long
        raise row.error(f"there is no {column} {written!r}; give its path from {folder.resolve()}")
    return Path(os.path.abspath(path))  # noqa: PTH100 - a link keeps the name that the manifest gave


def _example(files: "_Files") -> Example:
    row = files.row
    label, split, record = (row.cells.get(name, "") for name in ("label", "split", RECORD_NUMBER))
    patient = row.cells.get("patient", record)
    if split and not split_named(split):
        raise row.error(f"the split is {split!r}; write train, val or test, or leave it empty")
    if label:
        try:
            Finding("label", label := without_decimals(label))
        except ValueError as error:
            raise row.error(f"the label cannot go into a report: {error}") from None
    return Listed(
        place=f"{row.place} ({row.cells['image']})",
        mask_doubt=files.mask_doubt,
        path=files.image,
        patient=_folded(without_decimals(patient)) or str(files.image),
        read_image=files.read_image,
        read_mask=files.read_mask if files.masks else None,
        label=label,
        split=split_named(split),
        columns={name: value for name, value in row.cells.items() if name not in COLUMNS},
    )


def without_decimals(cell: str) -> str:
    """A column of whole numbers with a gap in it is often saved as 1.0, 2.0."""
    return re.sub(r"^(\d+)[.,]00?$", r"\1", " ".join(cell.split()))


def _usual_spellings(labels: Sequence[str]) -> dict[str, str]:
    counts = Counter(labels)
    return {label_key(label): label for label in sorted(counts, key=lambda label: (counts[label], label))}


@dataclass
class _Files:
    row: Row
    kind: Kind
    image: Path
    masks: dict[Path, Row]
    mask_set: MaskSet
    shape: tuple[int, ...] | None = None

    def read_image(self) -> Image:
        try:
            image = self._decode()
        except UnreadableImage as error:
            raise self.row.error(f"image {self.row.cells['image']!r}: {error}") from error
        self.shape = image.pixels.shape
        return image

    def read_mask(self) -> NDArray[np.uint8]:
        return reduce(united, map(self._read_one, self.masks))

    def mask_doubt(self) -> str | None:
        return self.mask_set.doubt(list(self.masks), self._shape())

    def _read_one(self, mask: Path) -> NDArray[np.uint8]:
        try:
            return self.mask_set.read(mask, self._shape())
        except UnreadableImage as error:
            row = self.masks[mask]
            raise row.error(f"mask {row.cells['mask']!r}: {error}") from error

    def _shape(self) -> tuple[int, ...]:
        return self.shape or self.read_image().pixels.shape

    def _decode(self) -> Image:
        if not is_dicom(self.image):
            return Image(read_photo(self.image), self.kind)
        frame = next(read_frames(self.image, self.kind))
        if frame.number is not None:
            raise UnreadableImage("it has several frames; export the ones that the row describes as stills")
        return frame.image
