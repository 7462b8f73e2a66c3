"""The summary: an assessment on one page."""

from collections.abc import Iterator
from datetime import datetime
from math import ceil

from burnnode.api import Pixels
from burnnode.burn.airway import ais_words
from burnnode.burn.assessment import Assessment, Measured
from burnnode.burn.chart import AGE_COLUMNS, age_column
from burnnode.burn.depths import Depth
from burnnode.dicom.days import day_in_words
from burnnode.dicom.patient import Demographics
from burnnode.dicom.provenance import NODE
from burnnode.results.assessment import wording
from burnnode.results.assessment.contents import AssessmentContents
from burnnode.results.assessment.photos import draw_photos
from burnnode.results.assessment.shading import draw_figures, draw_swatch
from burnnode.results.assessment.sheet import GREY, LEFT, RIGHT, UNPRINTABLE, Sheet, new_sheet

COLUMN = 122  # where the numbers start, to the right of the figures
REGION_COLUMNS = 5
FOOT = 280

_SEXES = {"F": "Female", "M": "Male", "O": "Other sex"}


def draw_page(contents: AssessmentContents, patient: Demographics) -> tuple[bytes, Pixels]:
    """As a PDF, and as a picture."""
    assessment = contents.assessment
    with new_sheet() as sheet:
        _heading(sheet, patient)
        draw_figures(sheet, assessment, LEFT, 37, 96)
        _totals(sheet, assessment)
        for row, (name, words) in enumerate(_facts(contents)):
            sheet.text(COLUMN, 96 + 5.5 * row, name, 8, colour=GREY)
            sheet.text(COLUMN + 31, 96 + 5.5 * row, words, 8.5, RIGHT - COLUMN - 31)
        draw_photos(sheet, contents.photos, _regions(sheet, assessment, 143), FOOT - 2)
        _foot(sheet, contents)
        return sheet.render(wording.TITLE)


def _heading(sheet: Sheet, patient: Demographics) -> None:
    sheet.text(LEFT, 15, wording.TITLE, 11, bold=True, colour=GREY)
    sheet.text(RIGHT, 15, wording.CAUTION, 8.5, bold=True, colour="#a33b00", align="right")
    # DICOM holds a name in up to three scripts.
    names = [Demographics(name=group).name_in_words for group in patient.name.split("=")]
    sheet.text(LEFT, 24, " / ".join(filter(None, names)) or "Name not stated", 16, bold=True)
    facts = [
        f"Born {day_in_words(patient.birth_date)}" if patient.birth_date else "Birth date not stated",
        _SEXES.get(patient.sex),
        f"ID {patient.patient_id or 'not stated'}",
        patient.issuer and f"issued by {patient.issuer}",
    ]
    sheet.text(LEFT, 30.5, " · ".join(filter(None, facts)), 10)
    sheet.rule(34)


def _totals(sheet: Sheet, assessment: Assessment) -> None:
    width = RIGHT - COLUMN
    if assessment.tbsa is None:
        sheet.text(COLUMN, 47, "No %TBSA", 24, width, bold=True)
    else:
        sheet.text(COLUMN, 47, f"{wording.figure(assessment.tbsa)}% TBSA", 24, width, bold=True)
    sheet.text(COLUMN, 52.5, wording.NO_TOTAL if assessment.tbsa is None else wording.METHOD, 7, width)
    by_depth = assessment.by_depth
    for row, depth in enumerate(reversed(Depth)):
        y = 61 + 6 * row
        draw_swatch(sheet, depth, COLUMN, y)
        sheet.text(COLUMN + 9, y, wording.depth_name(depth), 8.5)
        if by_depth:
            percent = f"{wording.figure(by_depth[depth])}%"
            sheet.text(RIGHT, y, percent, 9.5, bold=depth is not Depth.SUPERFICIAL, align="right")
    sheet.rule(89.5, COLUMN)


def _facts(contents: AssessmentContents) -> Iterator[tuple[str, str]]:
    it = contents.assessment
    yield "Injured on", wording.day(it.injured_on) if it.injured_on else "Not stated"
    yield "Age at the injury", _age(it.age_years)
    yield "Height", _measured(it.height, "cm")
    yield "Weight", _measured(it.weight, "kg")
    yield "Inhalation injury", wording.inhalation(it)
    yield "Airway grade", "Not graded" if it.ais_grade is None else ais_words(it.ais_grade)
    if it.ais_grade is not None and contents.airway_signer:
        yield "Graded by", contents.airway_signer
    if it.revised_baux is not None:
        yield wording.BAUX, wording.figure(it.revised_baux)


def _age(years: int | None) -> str:
    if years is None:
        return "Not known"
    return f"{years or 'Under 1'} year{'s' * (years > 1)} ({AGE_COLUMNS[age_column(years)]} chart)"


def _measured(measured: Measured | None, unit: str) -> str:
    return (
        f"{wording.figure(measured.value)} {unit} on {wording.day(measured.on)}" if measured else "Not stated"
    )


def _regions(sheet: Sheet, assessment: Assessment, top: float) -> float:
    """Gives the baseline of what follows."""
    regions, age = wording.burnt_regions(assessment.chart), assessment.age_years
    sheet.text(LEFT, top, "Regions" if age is None else "%TBSA by region", 9, bold=True)
    remark = "Shading shows how much of a region is burnt, not where in it."
    sheet.text(RIGHT, top, remark if regions else "The chart is empty.", 7, colour=GREY, align="right")
    rows, pitch = ceil(len(regions) / REGION_COLUMNS), (RIGHT - LEFT + 3) / REGION_COLUMNS
    for index, (region, percents) in enumerate(regions.items()):
        x, y = LEFT + pitch * (index // rows), top + 4.2 + 3.1 * (index % rows)
        share = "" if age is None else f": {wording.figure(wording.region_tbsa(region, percents, age))}"
        if percents.keys() == {Depth.SUPERFICIAL}:
            share = ": superficial"
        sheet.text(x, y, region.name + share, 7, pitch - 3)
    return top + 3.1 * rows + 7.5


def _foot(sheet: Sheet, contents: AssessmentContents) -> None:
    signed = datetime.fromtimestamp(contents.signed_at).astimezone()
    sheet.rule(FOOT)
    sheet.text(LEFT, FOOT + 4.5, f"Signed by {contents.signer}", 9, 95, bold=True)
    sheet.text(
        RIGHT, FOOT + 4.5, f"{wording.day(signed)}, {signed:%H:%M %Z} · {NODE.title}", 8, align="right"
    )
    remarks = ["This replaces an earlier assessment."] if contents.predecessors else []
    if sheet.lacks_letters:
        remarks.append(
            f"{UNPRINTABLE} stands for a letter that cannot be printed here. "
            "Identify the patient by ID and birth date."
        )
    sheet.text(LEFT, FOOT + 8.5, " ".join(remarks), 7.5)
