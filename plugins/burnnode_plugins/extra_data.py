"""Pictures that a burn analyzer trains on besides its manifests: other wounds, and those with no wound."""

import csv
import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, NamedTuple, Self

import numpy as np
import PIL.Image
import PIL.ImageOps
from numpy.typing import NDArray
from pydantic import BeforeValidator, DirectoryPath, FilePath

import burnnode as bn

MAX_SIDE = 672
SUFFIXES = {".jpg", ".jpeg", ".png"}


def _listed(given: object) -> object:
    if isinstance(given, str | Path):
        return [given] if given and Path(given).exists() else list(filter(None, str(given).split(",")))
    return given or []


Sources = Annotated[tuple[DirectoryPath | FilePath, ...], BeforeValidator(_listed)]


class ExtraOptions(bn.Options):
    """Each takes folders of JPEG or PNG pictures, or CSV manifests, with commas between them."""

    negatives: Sources = ()
    """Pictures that hold no wound, such as rooms or healthy skin. They also serve as backgrounds."""
    faces: Sources = ()
    """Portraits of healthy people, centred, against a pale wall. Burns are pasted on some."""
    endoscopy: Sources = ()
    """Views from inside the body. `dense` needs them to tell endoscopy from photos in routing."""
    other_wounds: Sources = ()
    """Wounds that are not burns. A manifest's `mask` column may outline them, in white on black.

    `dense` needs 20 of them and 20 burn patients to learn `Wound`. `bam` and `tensor` use those with a mask.
    """


class Extra(NamedTuple):
    """`tissues` marks a traced wound as `bn.Tissue.BURN`, whatever its cause."""

    pixels: bn.Pixels
    tissues: NDArray[np.uint8] | None = None


@dataclass(frozen=True)
class Extras:
    negatives: Sequence[Extra] = field(default_factory=list)
    faces: Sequence[Extra] = field(default_factory=list)
    endoscopy: Sequence[Extra] = field(default_factory=list)
    other_wounds: Sequence[Extra] = field(default_factory=list)

    @classmethod
    def read(cls, options: ExtraOptions) -> tuple[Self, Self]:
        """Those to train on, and those that are held back to score the model."""
        parts = {name: list(map(read, getattr(options, name))) for name in ExtraOptions.model_fields}
        trained, held_back = (
            cls(**{name: [it for part in each for it in part[side]] for name, each in parts.items()})
            for side in (0, 1)
        )
        return trained, held_back

    @property
    def without_wounds(self) -> list[bn.Pixels]:
        return [extra.pixels for extra in (*self.negatives, *self.faces, *self.endoscopy)]

    def digest(self) -> str:
        """For the names of checkpoints, whose key covers the options but not what their folders hold."""
        digest = hashlib.sha256()
        for extras in vars(self).values():
            for array in (array for extra in extras for array in extra if array is not None):
                digest.update(array.tobytes())
        return digest.hexdigest()[:8]


def read(source: Path) -> tuple[list[Extra], list[Extra]]:
    """Those to train on, and those to hold back.

    A manifest's `split` decides. Without one, the last quarter is held back, since neighbours by name are
    often frames of one video.
    """
    manifest = source / "manifest.csv" if source.is_dir() else source
    if manifest.exists():
        rows = list(_rows(manifest))
    else:
        rows = [{"image": str(path.relative_to(source))} for path in sorted(source.rglob("[!.]*"))]
        rows = [row for row in rows if Path(row["image"]).suffix.lower() in SUFFIXES]
    if not rows:
        raise bn.CannotTrain(f"{source} holds no JPEG or PNG pictures")
    extras = [_extra(manifest.parent, row) for row in rows]
    splits = [row.get("split", "").lower() for row in rows]
    if not any(splits):
        kept = len(extras) - len(extras) // 4
        return extras[:kept], extras[kept:]
    return (
        [extra for extra, split in zip(extras, splits, strict=True) if split in ("", "train", "training")],
        [extra for extra, split in zip(extras, splits, strict=True) if split.startswith(("val", "dev"))],
    )


def _rows(manifest: Path) -> Iterator[dict[str, str]]:
    with manifest.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        for row in csv.DictReader(file, restval=""):
            cells = {name.strip().lower(): cell.strip() for name, cell in row.items() if name}
            if "image" not in cells:
                raise bn.CannotTrain(
                    f"{manifest} has no `image` column; expected a comma-separated manifest, or a folder"
                )
            if cells["image"]:
                yield cells


def _extra(folder: Path, row: dict[str, str]) -> Extra:
    picture = _open(folder / row["image"], "RGB")
    if not row.get("mask"):
        return Extra(np.array(picture))
    mask = np.array(_open(folder / row["mask"], "L").resize(picture.size))
    tissues = np.where(mask > mask.max() / 2, bn.Tissue.BURN, bn.Tissue.NOT_BURN)
    return Extra(np.array(picture), tissues.astype(np.uint8))


def _open(path: Path, mode: str) -> PIL.Image.Image:
    try:
        with PIL.Image.open(path) as picture:
            picture.thumbnail((MAX_SIDE, MAX_SIDE))
            return PIL.ImageOps.exif_transpose(picture).convert(mode)
    except (OSError, PIL.Image.DecompressionBombError) as error:
        raise bn.CannotTrain(f"{path} cannot be read ({error}); replace or remove it") from error
