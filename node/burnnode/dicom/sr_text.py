"""The text report: all that one analyzer concluded about a study, which viewers show as a page of text."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import highdicom as hd
from highdicom.sr import ContentItem, ContentSequence
from pydicom.sr.codedict import codes as standard
from pydicom.sr.coding import Code

from burnnode.api import BURN
from burnnode.dicom import codes, sr
from burnnode.dicom.provenance import Provenance, Series, long_string, printable, save
from burnnode.dicom.source import Source
from burnnode.outcome import Conclusion, Outcome
from burnnode.wording import ASSUMES_BURN, NOT_FOR_CARE, UNCHECKED, nothing_found

CONTAINS = hd.sr.RelationshipTypeValues.CONTAINS


def write_text_report(
    entries: Sequence[tuple[Source, Outcome]],
    summary: Conclusion | None,
    provenance: Provenance,
    path: Path,
    predecessor: Path | None,
) -> None:
    sources = [source for source, _ in entries]
    cautions = [f"{codes.RESEARCH_USE}. {NOT_FOR_CARE}" + ("" if provenance.review else f" {UNCHECKED}")]
    if any(BURN in frame.outlined for _, outcome in entries for frame in outcome.frames):
        cautions.append(ASSUMES_BURN)

    sections = [_section(standard.DCM.Conclusions, [*_statements(summary)])] if summary else []
    sections.append(_section(codes.private("Limits of use"), _comments(cautions)))
    sections += [_object_section(source, outcome) for source, outcome in entries]
    sections.append(_section(codes.private("Analyzer"), sr.algorithm_identification(provenance)))
    root = hd.sr.ContainerContentItem(codes.TEXT_REPORT, is_content_continuous=False)
    root.ContentSequence = ContentSequence(sections)

    title = "revised report" if predecessor and not provenance.review else "report"
    instance = provenance.new_instance(Series.REPORT, f"{title} ({codes.RESEARCH_USE.lower()})")
    save(sr.document(root, sources, provenance.review, predecessor, **instance), sources[0], path)


def _object_section(source: Source, outcome: Outcome) -> ContentItem:
    absences, frames, skipped = [], [], defaultdict(list)
    for frame in outcome.frames:
        absence = [_text(standard.DCM.Finding, words) for words in nothing_found(frame, outcome.kind)]
        if frame.number is None:
            absences += absence
        elif frame.status == "refused":
            skipped[frame.reason].append(str(frame.number))
        else:
            items = _citing(replace(source, frame=frame.number), [*absence, *_statements(frame)])
            frames.append(_section(codes.private(f"Frame {frame.number}"), items))
    skips = _comments(f"Frames skipped ({why}): {', '.join(numbers)}" for why, numbers in skipped.items())
    changed = outcome.review.changed if outcome.review else []
    items = _citing(source, [*absences, *_statements(outcome, changed)])
    return _section(codes.private(source.name.capitalize()), [*items, *skips, *frames])


def _statements(conclusion: Conclusion, reviewers: Sequence[str] = ()) -> Iterator[ContentItem]:
    """`reviewers` names the findings that a reviewer set."""
    if conclusion.status in ("refused", "failed"):
        yield _text(standard.DCM.Finding, f"Could not be analyzed, because: {conclusion.reason}")
    for finding in conclusion.findings:
        yield hd.sr.CodeContentItem(codes.private(finding.name), codes.private(finding.value), CONTAINS)
        if finding.name in reviewers:
            yield from _comments([f"{finding.name} is the reviewer's judgement, and has no score."])
    for measurement in conclusion.measurements:
        yield _number(measurement.name, measurement.value, codes.unit(measurement.unit))
    yield from _comments(conclusion.notes)
    for finding in conclusion.findings:
        if scores := [
            _number(value, round(score, 4), codes.SCORE) for value, score in finding.scores.items()
        ]:
            yield _section(codes.private(long_string(f"Scores: {finding.name}")), scores)


def _citing(source: Source, statements: Sequence[ContentItem]) -> Sequence[ContentItem]:
    """Hang the image under the first statement. On a line of its own, OHIF calls it "not supported"."""
    image = hd.sr.ImageContentItem(
        standard.DCM.SourceOfMeasurement,
        source.header.SOPClassUID,
        source.header.SOPInstanceUID,
        source.frame,
        relationship_type="INFERRED FROM",
    )
    statements = statements or _comments(["Analyzed, with nothing to state."])
    statements[0].ContentSequence = ContentSequence([image])
    return statements


def _section(title: Code, items: Sequence[ContentItem] | ContentSequence) -> ContentItem:
    # OHIF runs the items of a continuous container together.
    section = hd.sr.ContainerContentItem(title, is_content_continuous=False, relationship_type=CONTAINS)
    if items:
        section.ContentSequence = ContentSequence(items)
    return section


def _number(name: str, value: float, unit: Code) -> ContentItem:
    item = hd.sr.NumContentItem(codes.private(name), value, unit, relationship_type=CONTAINS)
    item.MeasuredValueSequence[0].NumericValue = f"{value:.9g}"  # viewers show this text as it is
    return item


def _comments(notes: Iterable[str]) -> list[ContentItem]:
    return [_text(standard.DCM.Comment, note) for note in notes if printable(note)]


def _text(name: Code, words: str) -> ContentItem:
    return hd.sr.TextContentItem(name, printable(words), CONTAINS)
