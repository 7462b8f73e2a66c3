"""The words and figures that an assessment's report and its page share."""

from datetime import date

from burnnode.burn.assessment import Assessment
from burnnode.burn.cause import LABELS
from burnnode.burn.chart import REGIONS, Chart, Region
from burnnode.burn.depths import Depth
from burnnode.dicom.codes import RESEARCH_USE, area_name
from burnnode.dicom.days import day_in_words
from burnnode.measure.shapes import SQUARE_CM
from burnnode.results.assessment.contents import CitedPhoto
from burnnode.results.wording import NOT_FOR_CARE, quantity

TITLE = "Burn assessment"
CAUTION = f"{RESEARCH_USE}. {NOT_FOR_CARE}"
METHOD = "From the signed Lund-Browder chart, without superficial burns."
NO_TOTAL = "No total, because the age at the injury is not known."
PHOTO_AREAS = "Areas in photos are not added, and are no part of the %TBSA."
BAUX = "Revised Baux score"


def inhalation(assessment: Assessment) -> str:
    stated = {True: "Yes", False: "No", None: "Not stated"}[assessment.inhalation_injury]
    return f"{stated}, despite AIS {assessment.ais_grade}" if assessment.differs_from_grade else stated


def figure(value: float) -> str:
    """Two decimals, in which every whole region's share is exact. Halves round up, as by hand."""
    return f"{round(value + 1e-9, 2):g}"


def day(on: date) -> str:
    return day_in_words(f"{on:%Y%m%d}")


def burnt_regions(chart: Chart) -> dict[Region, dict[Depth, float]]:
    """Head to toe, with only the depths that each has."""
    every = {region: chart.burnt.get(key, {}) for key, region in REGIONS.items()}
    return {
        region: {depth: percents[depth] for depth in Depth if percents.get(depth)}
        for region, percents in every.items()
        if any(percents.values())
    }


def region_tbsa(region: Region, percents: dict[Depth, float], age_years: int) -> float:
    return Chart(burnt={region.key: percents}).tbsa(age_years)


def site(photo: CitedPhoto) -> str:
    return photo.site.words or "Site not stated"


def taken(photo: CitedPhoto) -> str:
    return day_in_words(photo.taken) or "date not known"


def outlined(photo: CitedPhoto) -> str:
    """Such as "Burn 229 cm²". A count of pixels would tell a clinician nothing."""
    frame = photo.outcome.frame(photo.frame)
    if frame is None or not frame.succeeded:
        return "Not analyzed"
    areas = {it.name: quantity(it) for it in frame.measurements if it.unit == SQUARE_CM}
    found = [f"{it} {areas.get(area_name(it), '(no scale)')}" for it in LABELS if it in frame.outlined]
    return ", ".join(found) or "Nothing outlined"


def reviewed(photo: CitedPhoto) -> str:
    return f"Signed by {photo.outcome.review.reviewer}" if photo.outcome.review else "Not reviewed"


def depth_name(depth: Depth) -> str:
    return f"{depth.label} (not counted)" if depth is Depth.SUPERFICIAL else depth.label
