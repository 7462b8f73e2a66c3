"""What `import` is asked to bring in: the files in folders, or those that a case list names."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from burnnode.batch.inputs import find_inputs
from burnnode.dicom.head_and_neck import names_head_or_neck
from burnnode.dicom.header import is_dicom
from burnnode.dicom.patient import Demographics
from burnnode.dicom.site import PARTS, Site
from burnnode.dicom.spelling import folded, is_latin
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.dicom.visit import require_day_taken, require_fits_dicom
from burnnode.escaping import escaped
from burnnode.imaging.containers import is_video
from burnnode.imaging.photo import is_photo
from burnnode.intake.importing import Case, Imported, ImportStatus
from burnnode.records.cohorts import CaseRow
from burnnode.records.patients import identifies
from burnnode.research import typed_days
from burnnode.research.manifest import RECORD_NUMBER, without_decimals
from burnnode.research.manifest.class_folders import IMAGE_SUFFIXES
from burnnode.research.manifest.table import ManifestError, Row, read_rows

# The first of each that the list has is used.
FILE = ("image", "file", "path", "file_path", "filepath", "filename", "file_name", "image_name", "photo")
PATIENT = ("patient", RECORD_NUMBER, "subject_id", "subject", "participant_id", "participant")
DAY = ("date", "photo_date", "date_taken", "taken", "image_date", "study_date")
PART = ("body_site", "body_part", "site")
SIDE = ("side", "laterality")

MAX_PART_LENGTH = 16
SIDES = {
    **dict.fromkeys(["l", "lt", "left"], "L"),
    **dict.fromkeys(["r", "rt", "right"], "R"),
    **dict.fromkeys(["b", "both", "bilateral"], "B"),
    **dict.fromkeys(["", "none", "midline", "central", "unknown"], ""),
}


def find_cases(
    paths: Sequence[Path], manifest: Path | None, order: typed_days.DateOrder | None = None
) -> tuple[list[Case], list[Imported]]:
    """Also gives what is left out. Raises `ManifestError` if the list as a whole cannot be used."""
    if missing := next((path for path in paths if not path.exists()), None):
        raise ManifestError(f"there is no file or folder {missing}")
    found = _found(paths)
    if manifest is None:
        return found, []
    rows = list(read_rows(manifest, FILE, "image,patient,date,site,side"))
    if not rows:
        raise ManifestError(f"{manifest} has no rows; give one for each image")
    try:
        order = order or typed_days.order_of(_cell(row, DAY) for row in rows)
    except ValueError as error:
        raise ManifestError(f"nothing was imported from {manifest}, as {error}") from None
    files = _Files([*filter(Path.is_dir, paths), manifest.parent], found)
    cases, left_out, listed = [], [], set()
    for row in rows:
        try:
            listed.add((path := files.named(name := _cell(row, FILE))).resolve())
            cases.append(Case(path, name, _case_row(row, order)))
        except ValueError as error:
            left_out.append(Imported(row.place, ImportStatus.REFUSED, str(error)))
    unlisted = (it.name for it in found if it.path.resolve() not in listed)
    return cases, left_out + [
        Imported(name, ImportStatus.SKIPPED, "the manifest has no row for it") for name in unlisted
    ]


def _found(paths: Sequence[Path]) -> list[Case]:
    """Named from their folder, and with that folder's own name if there are several."""
    folders = sum(path.is_dir() for path in paths)
    cases = {}
    for given in paths:
        for path, name, named in find_inputs([given]):
            if named or _may_be_image(path):
                name = given.resolve().name / name if folders > 1 and not named else name
                cases[path.resolve()] = Case(path, escaped(name.as_posix()))
    return list(cases.values())


def _may_be_image(path: Path) -> bool:
    with suppress(UnreadableImage):
        return path.suffix.lower() in IMAGE_SUFFIXES or is_dicom(path) or is_photo(path) or is_video(path)
    return True  # so that it is refused rather than missed


class _Files:
    """A case list often has only a file's name, or its path on another machine."""

    def __init__(self, folders: Sequence[Path], found: Sequence[Case]) -> None:
        self._folders = folders
        self._by_name: defaultdict[str, list[Path]] = defaultdict(list)
        for case in found:
            for name in {case.path.name, case.path.stem}:
                self._by_name[_folded(name)].append(case.path)

    def named(self, written: str) -> Path:
        if not written:
            raise ValueError("it names no image; give its path, or remove the row")
        typed = PurePosixPath(written.replace("\\", "/"))
        exact = {path.resolve() for folder in self._folders if os.path.isfile(path := folder / typed)}  # noqa: PTH113
        fitting = sorted(exact) or [
            path for path in self._by_name[_folded(typed.name)] if _agree(typed.parent, path.resolve().parent)
        ]
        if len(fitting) > 1:
            raise ValueError(f"{written!r} may be {fitting[0]} or {fitting[1]}; give more of its path")
        if not fitting:
            raise ValueError(f"there is no image {written!r} in {' or '.join(map(str, self._folders))}")
        return fitting[0]


def _agree(typed: PurePosixPath, folder: Path) -> bool:
    """Cameras use names again, so a missing IMG_1.jpg must not be taken from another patient's folder."""
    return not typed.name or _folded(typed.name) == _folded(folder.name)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _cell(row: Row, names: Sequence[str]) -> str:
    return next((row.cells[name] for name in names if name in row.cells), "")


def _site(typed: str, side: str) -> Site:
    """DICOM holds 16 plain letters. Of a longer text, the one part that it names is taken, or else none."""
    if not is_latin(typed):
        raise ValueError(f"the site is {typed!r}; write it in Latin letters, such as Face or Forearm")
    words = re.findall(r"[A-Z0-9]+", folded(typed).upper())
    sides = sorted({"LEFT", "RIGHT"}.intersection(words))
    if len(sides) == 2:
        sides, side = [], "B"
    if len(part := " ".join(it for it in words if it not in ("LEFT", "RIGHT"))) > MAX_PART_LENGTH:
        named = {it for it in PARTS if it in words or f"{it}S" in words}
        # The head and neck must stay known as such, or a face would pass into a pseudonymous export.
        part = "HEADNECK" if names_head_or_neck(typed) else named.pop() if len(named) == 1 else ""
    return Site.typed(" ".join([*sides, part]), side)


def _case_row(row: Row, order: typed_days.DateOrder) -> CaseRow:
    """Raises `ValueError`."""
    patient, typed_day, side = without_decimals(_cell(row, PATIENT)), _cell(row, DAY), _cell(row, SIDE)
    if patient := patient if identifies(patient) or patient.isdigit() else "":
        require_fits_dicom(Demographics(patient))
    day = typed_days.parse(typed_day, order)
    if typed_day and not day:
        raise ValueError(f"{typed_day!r} is not a date; write it as YYYY-MM-DD")
    if side.casefold() not in SIDES:
        raise ValueError(f"the side is {side!r}; write left, right or both, or leave it empty")
    site = _site(_cell(row, PART), SIDES[side.casefold()])
    return CaseRow(
        patient,
        day and require_day_taken(day, Demographics()),
        site,
        row.typed,
        without_decimals(row.cells.get(RECORD_NUMBER, "")),
    )
