"""A study's tables and plots, as files."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from burnnode.research import metrics
from burnnode.research.experiments import MIN_PATIENTS, Results, Row

TABLES_FILE, SCORES_FILE, PLOTS_FILE = "study.md", "study.json", "study.png"
MEASURES = ("precision", "sensitivity", "specificity", "accuracy", "f1")
NOT_RUN = "not run: the budget ran out"


def write_study(results: Results, out: Path) -> str:
    """Gives the tables, as Markdown."""
    records = [_record(results, row) for row in results.rows]
    tables = {record["table"]: [it for it in records if it["table"] == record["table"]] for record in records}
    content = {"folds": results.folds, "patients": results.patients, "rows": records}
    (out / SCORES_FILE).write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")
    page = "\n".join(_lines(results, tables)) + "\n"
    (out / TABLES_FILE).write_text(page, encoding="utf-8")
    with mpl.rc_context({"text.parse_math": False, "font.size": 9}):
        figure = Figure((11, len(tables) + 0.4 * len(records) + 0.5), layout="constrained")
        for panels, (title, rows) in zip(
            figure.subplots(len(tables), 2, squeeze=False), tables.items(), strict=True
        ):
            _plot_measures(panels[0], title, rows)
            _plot_classes(panels[1], results, rows)
        figure.savefig(out / PLOTS_FILE, dpi=120)
    return page


def _record(results: Results, row: Row) -> dict[str, Any]:
    record: dict[str, Any] = {
        "table": row.experiment.table,
        "name": row.experiment.name,
        "trials": row.trials,
        "remarks": [*row.experiment.remarks, *([] if row.trials else [NOT_RUN])],
        "chosen": [dict(choice.setting) for choice in row.choices.values()],
        "classes": {},
    }
    if row.trials:
        truth, scores = results.predictions_of(row)
        record |= {name: _number(value) for name, value in metrics.class_summary(truth, scores).items()}
        measures = metrics.per_class(metrics.confusion_matrix(truth, scores))
        for index, label in enumerate(results.patients):
            record["classes"][label] = {name: _number(values[index]) for name, values in measures.items()}
    return record


def _number(value: float) -> float | None:
    return None if np.isnan(value) else round(float(value), 4)


def _lines(results: Results, tables: dict[str, list[dict[str, Any]]]) -> Iterator[str]:
    yield (
        f"Research use only. {len(results.examples)} images were scored in {results.folds} folds by "
        "patient. Measures other than accuracy are means over the classes."
    )
    for label, count in results.patients.items():
        if count < MIN_PATIENTS:
            yield f"Class {label} has only one patient, which is too few to be scored."
    for title, records in tables.items():
        yield from ["", f"## {title}", ""]
        rows = [["Model", *(name.capitalize() for name in MEASURES), "Settings tried", "Remarks"]]
        for record in records:
            values = ["-" if record.get(name) is None else f"{record[name]:.1%}" for name in MEASURES]
            rows.append([record["name"], *values, str(record["trials"]), "; ".join(record["remarks"])])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        rows.insert(1, ["-" * width for width in widths])
        yield from ("| " + " | ".join(map(str.ljust, row, widths, strict=True)) + " |" for row in rows)


def _plot_measures(axes: Axes, title: str, records: Sequence[dict[str, Any]]) -> None:
    for offset, name in [(-0.26, "accuracy"), (0, "sensitivity"), (0.26, "specificity")]:
        values = np.array([record.get(name) for record in records], float)
        axes.barh(np.arange(len(records)) + offset, values, 0.26, label=name.capitalize())
    # A plot may travel without its table, so it carries the remarks too.
    axes.set_yticks(range(len(records)), [", ".join([it["name"], *it["remarks"]]) for it in records], size=8)
    axes.set(title=title, xlim=(0, 1), ylim=(len(records) - 0.5, -0.5))
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.08), ncols=3, frameon=False)


def _plot_classes(axes: Axes, results: Results, records: Sequence[dict[str, Any]]) -> None:
    labels = list(results.patients)
    shares = np.array(
        [[it["classes"].get(label, {}).get("recall") for label in labels] for it in records], float
    )
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for (row, column), share in np.ndenumerate(shares):
        words, ink = "-" if np.isnan(share) else f"{share:.0%}", "white" if share > 0.5 else "black"
        axes.text(column, row, words, ha="center", va="center", color=ink)
    axes.set_xticks(range(len(labels)), [f"{label} ({count})" for label, count in results.patients.items()])
    axes.set(title="Images classed rightly", xlabel="Class (patients)", yticks=[])
