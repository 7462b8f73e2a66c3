"""`summary.csv` and `index.html`: all the results in an output folder, as a table and as a contact sheet."""

import hashlib
import json
import os
from collections.abc import Sequence
from importlib.resources import files
from io import StringIO
from itertools import count
from pathlib import Path
from urllib.parse import quote

import jinja2
from pydantic import BaseModel

from burnnode.batch.analyzed import Analyzed
from burnnode.batch.inputs import OVERVIEW_FILE
from burnnode.burn.depths import in_prose
from burnnode.dicom.codes import RESEARCH_USE
from burnnode.escaping import ESCAPE, to_json
from burnnode.records.columns import Row, beside, figures, write_table
from burnnode.results.wording import quantity

TABLE, SHEET = "summary.csv", "index.html"


class _Listed(BaseModel):
    """`line.outputs` are relative to the output folder, which may be moved."""

    real_input: Path
    line: Analyzed


class _Overview(BaseModel):
    listed: list[_Listed] = []
    digests: dict[str, str] = {}


def write_overview(out: Path, lines: Sequence[Analyzed]) -> list[Path]:
    """Earlier runs' results stay in it, for as long as they and their inputs exist."""
    record = out / OVERVIEW_FILE
    earlier = _Overview.model_validate(json.loads(record.read_bytes())) if record.exists() else _Overview()
    now = [_listed(line, out) for line in lines]
    again = {(it.real_input, it.line.analyzer) for it in now}
    kept = [
        it
        for it in earlier.listed
        if (it.real_input, it.line.analyzer) not in again
        and it.line.outputs
        and all(path.exists() for path in (it.real_input, out / it.line.outputs[0]))
    ]
    overview = _Overview(listed=[*kept, *now])
    shown = [it.line for it in overview.listed]
    out.mkdir(parents=True, exist_ok=True)
    for name, text in {TABLE: _table(shown), SHEET: _sheet(shown)}.items():
        path, content = _free_place(out / name, earlier), text.encode(errors=ESCAPE)
        path.write_bytes(content)
        overview.digests[path.name] = hashlib.sha256(content).hexdigest()
    (fresh := record.with_suffix(".new")).write_text(to_json(overview), encoding="utf-8")
    fresh.replace(record)
    return [out / name for name in overview.digests]


def _listed(line: Analyzed, out: Path) -> _Listed:
    outputs = [path.relative_to(out) for path in line.outputs]
    return _Listed(real_input=line.input.resolve(), line=line.model_copy(update={"outputs": outputs}))


def _free_place(path: Path, earlier: _Overview) -> Path:
    """A file that is the user's own, or that they have added notes to, is left alone."""
    places = (path.with_stem(f"{path.stem}-{n}") if n > 1 else path for n in count(1))
    return next(
        it
        for it in places
        if not it.exists() or hashlib.sha256(it.read_bytes()).hexdigest() == earlier.digests.get(it.name)
    )


def _table(lines: Sequence[Analyzed]) -> str:
    write_table(text := StringIO(), [_row(line) for line in lines])
    return text.getvalue()


def _row(line: Analyzed) -> Row:
    about = {
        "path": str(line.input),
        "analyzer": line.analyzer,
        "status": line.status,
        "reason": line.reason,
        "doubt": line.doubt,
        "results": str(line.outputs[0].parent) if line.outputs else None,
        "use": RESEARCH_USE,
    }
    return beside(about, figures(line.measurements, line.findings), "result")


def _sheet(lines: Sequence[Analyzed]) -> str:
    template = (files(__package__) / "sheet.html.jinja").read_text(encoding="utf-8")
    return jinja2.Template(template, autoescape=True, trim_blocks=True).render(
        tiles=sorted(enumerate(lines), key=lambda it: -it[1].doubt),
        overlay=_overlay,
        quantity=quantity,
        in_prose=in_prose,
    )


def _overlay(line: Analyzed) -> str | None:
    return next((quote(os.fsencode(it.as_posix())) for it in line.outputs if it.match("*overlay.png")), None)
