"""An evaluation's files: the scores, a row for each image, and a page that needs nothing else to open."""

import csv
import math
from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from io import BytesIO
from pathlib import Path

import cv2
import jinja2
import numpy as np
import PIL.Image

from burnnode.api import BURN, Mask, Segment, Tissue
from burnnode.dicom import overlay
from burnnode.research.evaluation import tables
from burnnode.research.evaluation.cases import SKETCH_SIDE, Case, resized
from burnnode.research.evaluation.laser_doppler import ALL_POTENTIALS
from burnnode.research.evaluation.plots import plots
from burnnode.research.evaluation.references import Reference
from burnnode.research.evaluation.scores import Answers, Scores
from burnnode.research.evaluation.skin_tone import tone_of
from burnnode.research.manifest import ManifestError

SCORES_FILE, CASES_FILE, REPORT_FILE = "scores.json", "scores-per-image.csv", "report.html"
WORST_SHOWN = 8
TINTS = [(255, 0, 0), (255, 255, 0), (0, 0, 255)]  # of the healing potentials
FORMULA_STARTS = ("=", "+", "-", "@")


@dataclass(frozen=True)
class Exhibit:
    name: str
    caption: str
    jpeg: bytes | None


def write_report(scores: Scores, cases: Sequence[Case], out: Path) -> None:
    (out / SCORES_FILE).write_text(scores.model_dump_json(indent=2), encoding="utf-8")
    _write_cases(cases, out / CASES_FILE)
    pages = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    pages.filters["base64"] = lambda data: b64encode(data).decode()
    page = pages.from_string((files(__package__) / "report.html.jinja").read_text(encoding="utf-8")).render(
        scores=scores,
        scope=tables.scope(scores),
        tables=tables.tables(scores),
        plots=plots(scores, cases),
        worst_outlines=list(_worst_outlines(cases)),
        worst_classes=list(_worst_classes(cases)),
        worst_scans=list(_worst_scans(cases)),
        colours={
            "found": overlay.BURN_COLOUR,
            "true": overlay.OTHER_COLOURS[0],
            "potentials": dict(zip(tables.POTENTIALS.values(), TINTS, strict=True)),
        },
    )
    (out / REPORT_FILE).write_text(page, encoding="utf-8")


def _write_cases(cases: Sequence[Case], path: Path) -> None:
    rows = [{name: _cell(value) for name, value in _row(case).items()} for case in cases]
    with path.open("w", encoding="utf-8-sig", newline="") as file:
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
    """A spreadsheet would run text that starts as a formula does."""
    if isinstance(value, str):
        return f"'{value}" if value.lstrip().startswith(FORMULA_STARTS) else value
    return None if value is None or math.isnan(value) else round(value, 6)


def _worst_outlines(cases: Sequence[Case]) -> Iterator[Exhibit]:
    ranked = [(case.overlap["dice"], case) for case in cases if case.overlap and case.overlap["dice"] < 1]
    for dice, case in _worst(ranked):
        outlines = {BURN: _found(case), "truth": _truth(case.reference)} if case.sketch else {}
        yield _exhibit(case, f"Dice {dice:.2f}", outlines)


def _worst_classes(cases: Sequence[Case]) -> Iterator[Exhibit]:
    if not (answers := Answers.of(cases)):
        return
    rows = zip(answers.cases, answers.scores, answers.truth, answers.right, strict=True)
    for _, case in _worst([(row[truth] - row.max(), case) for case, row, truth, right in rows if not right]):
        top = max(case.class_scores.items(), key=lambda item: item[1], default=None)
        answer = f"top score {top[0]}, {top[1]:.2f}" if top else "no answer"
        yield _exhibit(case, f"Is {case.reference.label}; {answer}", {})


def _worst_scans(cases: Sequence[Case]) -> Iterator[Exhibit]:
    ranked = [(case.scan_overlaps[ALL_POTENTIALS]["jaccard"], case) for case in cases if case.scan_overlaps]
    for jaccard, case in _worst(ranked):
        assert case.reference.scan
        potentials = case.reference.scan.potentials(_truth(case.reference))
        del potentials[ALL_POTENTIALS]
        yield _exhibit(case, f"Jaccard {jaccard:.2f}", {BURN: _found(case)}, list(potentials.values()))


def _worst(ranked: Sequence[tuple[float, Case]]) -> list[tuple[float, Case]]:
    return sorted(ranked, key=lambda pair: pair[0])[:WORST_SHOWN]


def _found(case: Case) -> Mask:
    return np.asarray(PIL.Image.open(BytesIO(case.sketch or b""))) > 0


def _truth(reference: Reference) -> Mask:
    assert reference.example.read_mask
    return np.asarray(reference.example.read_mask() == Tissue.BURN)


def _exhibit(
    case: Case, caption: str, outlines: Mapping[str, Mask], potentials: Sequence[Mask] = ()
) -> Exhibit:
    if case.status != "ok":
        caption += f" ({case.reason or 'nothing found'})"
    try:
        photo = case.reference.example.read_image().pixels
    except ManifestError:
        return Exhibit(case.reference.name, caption, None)
    picture = overlay.fitted(photo, SKETCH_SIDE, SKETCH_SIDE)
    for potential, tint in zip(potentials, TINTS, strict=False):
        picture[resized(potential, picture.shape[1::-1])] = tint
    drawn = overlay.with_segments(picture, [Segment(*outline) for outline in outlines.items()])
    jpeg = cv2.imencode(".jpg", cv2.cvtColor(drawn, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 88])[1]
    return Exhibit(case.reference.name, caption, jpeg.tobytes())
