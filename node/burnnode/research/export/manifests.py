"""The manifest of exported cases. A cohort's has its file names and its case list's columns too."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

from burnnode.records.cells import as_text
from burnnode.records.pseudonyms import Pseudonym
from burnnode.research.export.cases import Case
from burnnode.research.manifest import split_named
from burnnode.research.manifest.table import BLANKS, meaning_of

OWN_COLUMNS = ("image", "mask", "label", "patient", "scale", "file")


def write_manifest(
    path: Path, cases: Sequence[tuple[Case, dict[str, str]]], named: Mapping[int, Pseudonym]
) -> None:
    """Each case comes with its pictures' paths."""
    titles = _titles([case.image.imported.columns for case, _ in cases if case.image.imported])
    rows = []
    for case, paths in cases:
        row = paths | {"label": case.label, "patient": named[case.image.study_id].group}
        row |= {} if case.scale is None else {"scale": case.scale}
        if file := case.image.imported:
            row |= {"file": file.name} | {titles[typed]: cell for typed, cell in file.columns.items()}
        rows.append({title: as_text(cell) for title, cell in row.items()})
    with path.open("w", encoding="utf-8", newline="") as out:
        writer = csv.DictWriter(out, dict.fromkeys(["image", "mask", *(it for row in rows for it in row)]))
        writer.writeheader()
        writer.writerows(rows)


def _titles(listed: Sequence[Mapping[str, str]]) -> dict[str, str]:
    """A column of the case list that `train` would misread gets a prefix. Spellings of one are joined."""
    splits = (cell for row in listed for title, cell in row.items() if meaning_of(title) == "split")
    is_split_usable = all(split_named(it) or it.casefold() in BLANKS for it in splits)
    taken = {*OWN_COLUMNS, *([] if is_split_usable else ["split"])}
    by_meaning: dict[str, str] = {}
    titles = {}
    for typed in (title for row in listed for title in row):
        title = f"listed_{typed}" if meaning_of(typed) in taken else typed
        titles[typed] = by_meaning.setdefault(meaning_of(title), as_text(title))
    return titles
