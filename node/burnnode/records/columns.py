"""A result's figures as the columns of one row, and such rows as a CSV file that a spreadsheet opens."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import filterfalse
from typing import TextIO

from burnnode.api import Finding, Measurement
from burnnode.outcome import Framing
from burnnode.records.cells import as_text

Row = Mapping[str, object]


def figures(measurements: Iterable[Measurement], findings: Iterable[Finding]) -> dict[str, object]:
    """A unit is part of its column's name, so that no column mixes cm2 with pixels."""
    row: dict[str, object] = {column_name(it.name, it.unit): it.value for it in measurements}
    for finding in findings:
        row[column_name(finding.name)] = finding.value
        row |= {column_name(f"{finding.name} score {it}"): round(p, 4) for it, p in finding.scores.items()}
    return row


def attributed_figures(measurements: Iterable[Measurement], findings: Sequence[Finding], of: Framing) -> Row:
    """In a signed row, what the reviewer did not confirm has columns of its own: `unconfirmed_burn_depth`."""
    unconfirmed = figures([], filter(of.is_unconfirmed, findings))
    row = figures(measurements, filterfalse(of.is_unconfirmed, findings))
    return row | {f"unconfirmed_{name}": cell for name, cell in unconfirmed.items()}


def column_name(name: str, unit: str = "1") -> str:
    """`burn_area_cm2`: a name that R and pandas take as it is."""
    words = f"{name} {'' if unit == '1' else unit}".replace("%", " percent ")
    return "_".join(re.findall(r"[^\W_]+", words.lower())) or "figure"


def beside(row: Row, more: Row, prefix: str) -> dict[str, object]:
    """Both rows' columns. One of `more` whose name is taken gets the prefix."""
    return {**row, **{f"{prefix}_{name}" if name in row else name: cell for name, cell in more.items()}}


def write_table(file: TextIO, rows: Sequence[Row], first_columns: Sequence[str] = ()) -> None:
    """With every column that any row has."""
    columns = list(dict.fromkeys([*first_columns, *(name for row in rows for name in row)]))
    write_rows(file, columns, ([row.get(name) for name in columns] for row in rows))


def write_rows(file: TextIO, columns: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    file.write("\N{BYTE ORDER MARK}")  # without it, Excel does not read UTF-8
    writer = csv.writer(file)
    writer.writerow(map(as_text, columns))
    writer.writerows([as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
