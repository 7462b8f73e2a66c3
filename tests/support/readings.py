"""What a person reads off a text report, the console's pages and an export."""

import csv
import re
from datetime import datetime

import cv2

from burnnode.cli.terminal import TerminalProgress
from burnnode.research.export import export_reviews
from tests.support.archive import words_of
from tests.support.record_model import Result


def references(dataset):
    """The UIDs that it draws on. A report may also name one that it replaces, which is not among them."""
    elements = (it for it in dataset if it.keyword != "PredecessorDocumentsSequence")
    nested = (inner for it in elements if it.VR == "SQ" for item in it.value for inner in item.iterall())
    return {it.value for it in nested if it.keyword == "ReferencedSOPInstanceUID"}


def report_on_burns(report):
    """Each result on a burn with its image's number, and the numbers of those that it calls withdrawn."""
    results = []
    for section in report.ContentSequence:
        if number := re.search(r"\(series 1 image (\d+)\)", _name(section)):
            items = {_name(it): it for it in section.ContentSequence}
            if not items["Analyzed by"].TextValue.startswith("classifier"):
                area = items.get("Burn area")
                result = Result(
                    area and _area(area.MeasuredValueSequence[0].NumericValue),
                    "Signed off by" in words_of(section),
                    _side(_name(section)),
                    _day(items["Taken on"].TextValue),
                )
                results.append((int(number[1]), result))
    withdrawn = re.findall(r"image (\d+) are withdrawn", words_of(report))
    return sorted(results), set(map(int, withdrawn))


def opening(report):
    """The result on a burn that each of the report's first lines gives."""
    return [
        (
            0.0
            if said.startswith("no burn")
            else (area := re.match(r"([\d.]+) cm²", said)) and _area(area[1]),
            "signed off" in said,
            _side(_name(line)),
        )
        for line in report.ContentSequence[0].ContentSequence
        for said in [line.TextValue.partition(" | ")[0]]
    ]


def outlines(report):
    """Each region of an outline report as (its image's UID, its area, whether it is signed)."""
    found = []
    for group in report.ContentSequence[-1].ContentSequence:
        items = {_name(it): it for it in group.ContentSequence}
        [image] = references(items["Image Region"])
        area = _area(items["Area"].MeasuredValueSequence[0].NumericValue)
        found.append((image, area, items["Comment"].TextValue.startswith("Signed off by")))
    return found


def cards(page):
    """Each result on a study's page as (analyzer, state, area, the revision that its button opens)."""
    found = []
    for card in re.findall(r'<article class="card flush result">(.*?)</article>', page, re.DOTALL):
        if title := re.search(r'<span>(\w+) <span class="muted">.*?"pill[^"]*">([^<]+)', card, re.DOTALL):
            area = re.search(r"Burn area</dt>\s*<dd>([\d.]+) cm²", card)
            button = re.search(r"/revisions/(\d+)/review", card)
            found.append((*title.groups(), area and _area(area[1]), button and int(button[1])))
    return found


def healing(page):
    """Each photo's result by its image's id, and each dot as (side, area, whether it is signed)."""
    photos, dots = {}, []
    for section in page.split('<h2 class="split">')[1:]:
        side = _side(section)
        strip = r'image=(\d+)">.*?<b>(.*?)</b>\s*<small>(.*?)</small>\s*<small>(.*?)</small>'
        for image, area, day, by in re.findall(strip, section, re.DOTALL):
            area = _area(area.removesuffix(" cm²")) if "cm²" in area else None
            photos[int(image)] = Result(area, "signed off" in by.lower(), side, _day(day))
        for style, area in re.findall(r'<circle class="(\w*)".*?<title>([\d.]+) cm²', section):
            dots.append((side, _area(area), style == "reviewed"))
    return photos, sorted(dots)


def export(store, out):
    """The spreadsheet's rows on burns, and the pixels in each training mask by its image's id."""
    export_reviews(store, out, TerminalProgress())
    with (out / "measurements.csv").open(encoding="utf-8-sig") as file:
        rows = [it for it in csv.DictReader(file) if it["name"] == "Burn area" or it["status"] == "refused"]
    masks = {int(it.stem): cv2.countNonZero(cv2.imread(str(it), 0)) for it in out.glob("masks/*")}
    return [it | {"value": _area(it["value"]) if it["value"] else None} for it in rows], masks


def _name(item):
    return item.ConceptNameCodeSequence[0].CodeMeaning


def _area(value):
    return float(f"{float(value):.4g}")


def _side(words):
    return re.search(r"(Left|Right) hand", words)[1][0]


def _day(words):
    return f"{datetime.strptime(words, '%d %b %Y'):%Y%m%d}"
