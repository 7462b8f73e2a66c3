"""Labelled images, from a CSV manifest or a folder per class, as `Example`s."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from burnnode.api import Example, Finding, Image, Kind
from burnnode.dicom.header import is_dicom
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.imaging.photo import read_photo
from burnnode.imaging.pixels import read_frames
from burnnode.research.manifest.class_folders import rows_of_folder
from burnnode.research.manifest.masks import MaskSet, united
from burnnode.research.manifest.spellings import caseless, label_key, split_named, without_decimals
from burnnode.research.manifest.table import COLUMNS, ManifestError, Row, read_rows

__all__ = [
    "ManifestError",
    "ManifestExample",
    "label_key",
    "other_columns",
    "read_manifest",
    "read_manifests",
    "split_named",
    "without_decimals",
]

RECORD_NUMBER = "mrn"  # names the patient where no other column does


@dataclass(frozen=True, eq=False, kw_only=True)
class ManifestExample(Example):
    """`place` names its row, for messages. `mask_warning` says what looks wrong in its mask's files."""

    place: str
    mask_warning: Callable[[], str | None]


def read_manifest(path: Path, kind: Kind = "photo") -> list[Example]:
    """Raises `ManifestError`, as do each example's `read_image` and `read_mask`."""
    return read_manifests([path], kind)


def read_manifests(paths: Iterable[Path], kind: Kind = "photo") -> list[Example]:
    """Several manifests as one set, in which each label and each patient has one spelling."""
    examples = [example for path in paths for example in _read(Path(path), kind)]
    labels = _usual_spellings([example.label or "" for example in examples])
    return [replace(example, label=labels[label_key(example.label or "")] or None) for example in examples]


def other_columns(examples: Iterable[Example]) -> list[str]:
    """Those that mean nothing to the reader, and are only handed on."""
    return sorted({name for example in examples for name in example.columns} - {RECORD_NUMBER})


def _read(path: Path, kind: Kind) -> list[Example]:
    if (path / "manifest.csv").is_file():
        path /= "manifest.csv"
    folder, rows = (path, rows_of_folder(path)) if path.is_dir() else (path.parent, read_rows(path))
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


def _locate(row: Row, column: str, folder: Path) -> Path:
    if not (written := row.cells[column]):
        raise row.error(f"the {column} is empty; give its path, or remove the row")
    path = folder / written.replace("\\", "/")
    if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises if the name is too long
        raise row.error(f"there is no {column} {written!r}; give its path from {folder.resolve()}")
    return Path(os.path.abspath(path))  # noqa: PTH100 - a link keeps the name that the manifest gave


def _example(files: _Files) -> Example:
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
    return ManifestExample(
        place=f"{row.place} ({row.cells['image']})",
        mask_warning=files.mask_warning,
        path=files.image,
        patient=caseless(without_decimals(patient)) or str(files.image),
        read_image=files.read_image,
        read_mask=files.read_mask if files.masks else None,
        label=label,
        split=split_named(split),
        columns={name: value for name, value in row.cells.items() if name not in COLUMNS},
    )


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

    def mask_warning(self) -> str | None:
        return self.mask_set.warning(list(self.masks), self._shape())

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
