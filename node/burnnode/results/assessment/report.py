"""An assessment's numbers, as a verified structured report that viewers show as text."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from highdicom.sr import ContentItem
from pydicom import Dataset
from pydicom.sr.coding import Code

from burnnode.burn.airway import AIRWAY_GRADE, ais_words
from burnnode.burn.assessment import Assessment
from burnnode.dicom import codes, sr, sr_text
from burnnode.dicom.provenance import Provenance, Series, save
from burnnode.dicom.source import Source
from burnnode.outcome import Review
from burnnode.results.assessment import wording
from burnnode.results.assessment.contents import AssessmentContents, CitedPhoto

HEIGHT = Code("8302-2", "LN", "Body height")
WEIGHT = Code("29463-7", "LN", "Body weight")
PERCENT = codes.unit("%")
POINTS = codes.private("points")  # viewers would print UCUM's "1" after the number


def write_report(contents: AssessmentContents, study: Source, provenance: Provenance, path: Path) -> Source:
    assessment = contents.assessment
    sources = [replace(Source.read(photo.source), frame=photo.frame) for photo in contents.photos]
    cautions = [wording.CAUTION, *([wording.PHOTO_AREAS] if sources else [])]
    parts = {
        wording.TITLE: _conclusions(contents),
        "Percent of the body by depth": _depths(assessment),
        "Patient": _patient(assessment),
        "Regions": _regions(assessment),
        "Photos": map(_photo, contents.photos, sources, strict=True),
        "Limits of use": sr_text.comments(cautions),
    }
    sections = [
        sr_text.section(codes.private(title), items) for title, it in parts.items() if (items := list(it))
    ]
    report = sr.document(
        sr_text.root(sections),
        [study],
        [Review(reviewer=contents.signer, signed_at=contents.signed_at)],
        contents.predecessors,
        **provenance.new_instance(Series.ASSESSMENT, f"assessment ({codes.RESEARCH_USE.lower()})"),
    )
    _list_evidence(report, sources)
    save(report, study, path)
    return Source(report)


def _conclusions(contents: AssessmentContents) -> Iterator[ContentItem]:
    assessment = contents.assessment
    if assessment.tbsa is None:
        yield from sr_text.comments([wording.NO_TOTAL])
    else:
        yield _number(codes.private("TBSA"), assessment.tbsa, PERCENT)
        yield from sr_text.comments([wording.METHOD])
    if assessment.ais_grade is not None:
        yield sr_text.coded(codes.private(AIRWAY_GRADE), codes.private(ais_words(assessment.ais_grade)))
        if contents.airway_signer:
            yield sr_text.text(codes.private("Graded by"), contents.airway_signer)
    yield sr_text.text(codes.private("Inhalation injury"), wording.inhalation(assessment))
    if assessment.revised_baux is not None:
        yield _number(codes.private(wording.BAUX), assessment.revised_baux, POINTS)
    yield sr_text.text(codes.private("Signed by"), contents.signer)


def _depths(assessment: Assessment) -> Iterator[ContentItem]:
    for depth, percent in assessment.by_depth.items():
        yield _number(codes.depth(depth)._replace(meaning=wording.depth_name(depth)), percent, PERCENT)


def _patient(assessment: Assessment) -> Iterator[ContentItem]:
    if assessment.injured_on:
        yield sr_text.text(codes.private("Injured on"), wording.day(assessment.injured_on))
    if assessment.age_years is not None:
        yield _number(codes.private("Age at the injury, in years"), assessment.age_years, codes.unit("a"))
    for name, code, measured, unit in (
        ("Height", HEIGHT, assessment.height, "cm"),
        ("Weight", WEIGHT, assessment.weight, "kg"),
    ):
        if measured:
            yield _number(code, measured.value, codes.unit(unit))
            yield sr_text.text(codes.private(f"{name} taken on"), wording.day(measured.on))


def _regions(assessment: Assessment) -> Iterator[ContentItem]:
    for region, percents in wording.burnt_regions(assessment.chart).items():
        items = [
            _number(codes.private(f"{depth.label}, of this region"), percent, PERCENT)
            for depth, percent in percents.items()
        ]
        if assessment.age_years is not None:
            share = wording.region_tbsa(region, percents, assessment.age_years)
            items.append(_number(codes.private("Adds to the TBSA"), share, PERCENT))
        yield sr_text.section(codes.private(region.name), items)


def _photo(photo: CitedPhoto, source: Source) -> ContentItem:
    line = f"{wording.site(photo)}, {wording.taken(photo)}: {wording.outlined(photo)}. "
    [item] = sr_text.citing(source, [sr_text.text(codes.private("Photo"), line + wording.reviewed(photo))])
    return item


def _number(name: Code, value: float, unit: Code) -> ContentItem:
    return sr_text.number(name, float(wording.figure(value)), unit)


def _list_evidence(report: Dataset, sources: Sequence[Source]) -> None:
    """Only the cited photos, and those of other studies apart (PS3.3 C.17.2.3)."""
    del report.CurrentRequestedProcedureEvidenceSequence
    studies: dict[str, dict[str, list[Dataset]]] = defaultdict(lambda: defaultdict(list))
    for header in {it.header.SOPInstanceUID: it.header for it in sources}.values():
        studies[header.StudyInstanceUID][header.SeriesInstanceUID].append(Source(header).reference())
    for uid, series in studies.items():
        study = Dataset()
        study.StudyInstanceUID, study.ReferencedSeriesSequence = uid, []
        for series_uid, references in series.items():
            item = Dataset()
            item.SeriesInstanceUID, item.ReferencedSOPSequence = series_uid, references
            study.ReferencedSeriesSequence.append(item)
        kind = "CurrentRequestedProcedure" if uid == report.StudyInstanceUID else "PertinentOther"
        report.setdefault(f"{kind}EvidenceSequence", []).value.append(study)
