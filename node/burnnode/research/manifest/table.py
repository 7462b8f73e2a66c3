"""The rows of a manifest, however a spreadsheet or a person saved it."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from io import StringIO
from itertools import islice, zip_longest
from pathlib import Path

MAX_BYTES = 64 << 20
MAX_TITLE_ROWS = 50
SEPARATORS = ",;\t|"
BLANKS = {"", "-", "n/a", "#n/a", "na", "nan", "null"}

# A `patient_id` that was taken for some other column would leak patients between splits.
COLUMNS = {
    spelling: name
    for name, others in {
        "image": ["images", "image_path", "image_file"],
        "mask": ["masks", "mask_path", "mask_file"],
        "label": ["labels"],
        "patient": ["patients", "patient_id", "patientid"],
        "split": [],
    }.items()
    for spelling in [name, *others]
}


class ManifestError(Exception):
    """The data cannot be used as it is. The message names the place, the value and the fix."""


@dataclass(frozen=True)
class Row:
    """`place` says where it stands, for messages. Column names are lower case, with _ for spaces.

    `typed` has the same names and values as they stand in the file.
    """

    place: str
    cells: dict[str, str]
    typed: dict[str, str] = field(default_factory=dict)

    def error(self, problem: str) -> ManifestError:
        return ManifestError(f"{self.place}: {problem}")


def read_rows(
    path: Path, keys: Sequence[str] = ("image",), example: str = "image,mask,label,patient"
) -> Iterator[Row]:
    """The header is the row that has one of the `keys`."""
    content = _read_text(path)
    separator, header_line, titles = _find_header(path, content, keys, example)
    names = _names(titles)
    for line, cells in _split(path, content, separator):
        if line <= header_line or not any(cells) or _names(cells) == names:
            continue
        values = ["" if cell.casefold() in BLANKS else cell for cell in cells] + [""] * len(names)
        row = Row(
            f"{path}, line {line}",
            {name: values[index] for index, name in enumerate(names) if name},
            {title: cell for title, cell in zip_longest(titles, cells, fillvalue="") if title},
        )
        if surplus := next(filter(None, cells[len(names) :]), None):
            raise row.error(f"{surplus!r} is past the last column; quote any value that holds {separator!r}")
        if any(rest.count(separator) >= len(names) - 1 for cell in cells for rest in cell.split("\n")[1:]):
            raise row.error("a quote is not closed, and takes in the rows after it; close or remove it")
        yield row


def meaning_of(title: str) -> str:
    """The name under which a column is in `Row.cells`."""
    name = re.sub(r"[\s_-]+", "_", title.casefold().strip("# "))
    return COLUMNS.get(name, name)


def _read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ManifestError(f"{path} is past the limit of {MAX_BYTES >> 20} MiB; split it into several")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise ManifestError(f"{path} cannot be read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise ManifestError(f'{path} is not UTF-8 text; save it as "CSV UTF-8"') from error


def _find_header(path: Path, content: str, keys: Sequence[str], example: str) -> tuple[str, int, list[str]]:
    """The separator and the row that together give the most known column names."""
    candidates = [
        (separator, line, cells)
        for separator in SEPARATORS
        for line, cells in islice(_split(path, content, separator), MAX_TITLE_ROWS)
        if set(keys) & set(_names(cells))
    ]
    if not candidates:
        raise ManifestError(
            f"{path} has no column named image; it must be UTF-8 CSV with a header such as {example}"
        )
    separator, line, titles = max(
        candidates, key=lambda found: (len(COLUMNS.keys() & _names(found[2])), len(found[2]))
    )
    names = _names(titles)
    if repeated := [name for name in names if name and names.count(name) > 1]:
        raise ManifestError(f"{path}, line {line}: two columns mean {repeated[0]!r}; rename or remove one")
    return separator, line, titles


def _split(path: Path, content: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(StringIO(content), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise ManifestError(f"{path}, line {line}: {error}; look for a quote that is not closed") from error


def _names(cells: list[str]) -> list[str]:
    return [meaning_of(cell) for cell in cells]
