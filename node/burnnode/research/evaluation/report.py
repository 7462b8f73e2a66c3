"""An evaluation's files: the scores, a row for each image, and a page that needs nothing else to open."""

import csv
import math
from base64 import b64encode
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import jinja2

from burnnode.api import BURN
from burnnode.escaping import ESCAPE, to_json
from burnnode.records.cells import as_text
from burnnode.research.evaluation import tables, worst_cases
from burnnode.research.evaluation.cases import Case
from burnnode.research.evaluation.plots import plots
from burnnode.research.evaluation.scores import Scores
from burnnode.research.evaluation.skin_tone import tone_of
from burnnode.results import overlay

SCORES_FILE, CASES_FILE, REPORT_FILE = "scores.json", "scores-per-image.csv", "report.html"


def write_report(scores: Scores, cases: Sequence[Case], out: Path) -> None:
    (out / SCORES_FILE).write_text(to_json(scores, indent=2), encoding="utf-8")
    _write_cases(cases, out / CASES_FILE)
    pages = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    pages.filters["base64"] = lambda data: b64encode(data).decode()
    page = pages.from_string((files(__package__) / "report.html.jinja").read_text(encoding="utf-8")).render(
        scores=scores,
        scope=tables.scope(scores),
        tables=tables.tables(scores),
        plots=plots(scores, cases),
        worst_outlines=list(worst_cases.worst_outlines(cases)),
        worst_classes=list(worst_cases.worst_classes(cases)),
        worst_scans=list(worst_cases.worst_scans(cases)),
        colours={
            "found": overlay.WOUND_COLOURS[BURN],
            "true": overlay.OTHER_COLOURS[0],
            "potentials": dict(zip(tables.POTENTIALS.values(), worst_cases.TINTS, strict=True)),
        },
    )
    (out / REPORT_FILE).write_text(page, encoding="utf-8", errors=ESCAPE)


def _write_cases(cases: Sequence[Case], path: Path) -> None:
    rows = [{name: _cell(value) for name, value in _row(case).items()} for case in cases]
    with path.open("w", encoding="utf-8-sig", errors=ESCAPE, newline="") as file:
        columns = dict.fromkeys(name for row in rows for name in row)
        writer = csv.DictWriter(file, columns, quoting=csv.QUOTE_NONNUMERIC)
        writer.writeheader()
        writer.writerows(rows)


def _row(case: Case) -> dict[str, str | float | None]:
    reference = case.reference
    return {
        "image": reference.name,
        "patient": reference.example.patient,
        "status": case.status,
        "reason": case.reason,
        "seconds": case.seconds,
        "skin_angle": reference.skin_angle,
        "skin_tone": tone_of(reference.skin_angle),
        "label": reference.label,
        "finding": case.finding.value if case.finding else None,
        **{f"score_{label}": score for label, score in case.class_scores.items()},
        **(case.overlap or {}),
        **({"ldi_problem": reference.scan_problem} if reference.scan_path else {}),
        **{f"ldi_{name}_jaccard": overlap["jaccard"] for name, overlap in case.scan_overlaps.items()},
    }


def _cell(value: str | float | None) -> str | float | None:
    if isinstance(value, str):
        return as_text(value)
    return None if value is None or math.isnan(value) else round(value, 6)
