"""The text report: what stands for each image of a study, and which images were taken back."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from highdicom.sr import ContentItem
from pydicom.sr.codedict import codes as standard

from burnnode.burn.depths import in_prose
from burnnode.dicom import codes, sr, sr_text
from burnnode.dicom.days import day_in_words
from burnnode.dicom.provenance import NODE, Provenance, Series, long_string, save
from burnnode.dicom.site import Site
from burnnode.dicom.source import Source
from burnnode.outcome import Conclusion, Outcome, without_folders
from burnnode.results import wording
from burnnode.results.contents import Contents, Entry, Notice


def write_report(contents: Contents, path: Path, key: str, predecessors: Sequence[Path] = ()) -> None:
    """It is verified only if a person has signed every result in it."""
    entries = [(Source.read(entry.source), entry) for entry in contents.entries]
    outcomes = [entry.outcome for entry in contents.entries]
    makers = list({it.algorithm.model_dump_json(): Provenance(it.algorithm, key) for it in outcomes}.values())
    sections = [_withdrawals(contents.notices)] if contents.notices else []
    for analyzer, summary in contents.summaries.items():
        sections.append(_conclusions(summary, [it for it in outcomes if it.algorithm.name == analyzer]))
    sections.append(sr_text.section(codes.private("Limits of use"), sr_text.comments(_cautions(contents))))
    sections += [_image_section(source, entry) for source, entry in entries]
    sections += [sr_text.section(codes.private("Analyzer"), sr.algorithm_identification(it)) for it in makers]

    reviews = [it.review for it in outcomes if it.review and contents.is_verified]
    provenance = Provenance(outcomes[0].algorithm if outcomes else NODE, key, next(iter(reviews), None))
    title = "revised report" if predecessors and not reviews else "report"
    instance = provenance.new_instance(Series.REPORT, f"{title} ({codes.RESEARCH_USE.lower()})")
    instance["contributing_equipment"] += [maker.equipment for maker in makers[1:]]
    sources = [source for source, _ in entries] or [Source.read(contents.notices[0].source)]
    report = sr.document(sr_text.root(sections), sources, reviews, predecessors, **instance)
    if not entries:
        del report.CurrentRequestedProcedureEvidenceSequence  # it has no result, and so cites no image
    save(report, Source.read(contents.header) if contents.header else sources[-1], path)


def _cautions(contents: Contents) -> list[str]:
    outcomes = [entry.outcome for entry in contents.entries]
    first = f"{codes.RESEARCH_USE}. {wording.NOT_FOR_CARE}"
    if outcomes and not contents.is_verified:
        first += f" {wording.PARTLY_CHECKED if any(it.review for it in outcomes) else wording.UNCHECKED}"
    lost = (
        [f"Images left out because the node's copy is damaged: {contents.left_out}."]
        if contents.left_out
        else []
    )
    return [first, *lost, *dict.fromkeys(caution for it in outcomes for caution in wording.cautions_of(it))]


def _withdrawals(notices: Sequence[Notice]) -> ContentItem:
    sentences = [
        f"The results for {it.image} are withdrawn and must not be used. Reason: {it.reason}"
        for it in notices
    ]
    return sr_text.section(codes.private("Withdrawn"), sr_text.comments(sentences))


def _conclusions(summary: Conclusion, outcomes: Sequence[Outcome]) -> ContentItem:
    unsigned = next(it for it in outcomes if not it.review)
    items = list(_statements(summary, unsigned))
    if any(it.review for it in outcomes):
        items += sr_text.comments(
            ["This is the analyzer's conclusion. A signed-off result below outranks it."]
        )
    return sr_text.section(standard.DCM.Conclusions, items)


def _image_section(source: Source, entry: Entry) -> ContentItem:
    outcome = entry.outcome
    if outcome.review:  # it vouches for one frame alone, and so treats that as an image by itself
        source = replace(source, frame=outcome.frames[0].number)
    absences, frames, skipped = [], [], defaultdict(list)
    for frame in outcome.frames:
        absence = [sr_text.text(standard.DCM.Finding, it) for it in wording.nothing_found(frame, outcome)]
        if frame.number == source.frame:
            absences += absence
        elif frame.status == "refused":
            skipped[without_folders(str(frame.reason))].append(str(frame.number))
        else:
            items = sr_text.citing(
                replace(source, frame=frame.number), [*absence, *_statements(frame, outcome)]
            )
            frames.append(sr_text.section(codes.private(f"Frame {frame.number}"), items))
    remarks = [f"Frames skipped ({why}): {', '.join(numbers)}" for why, numbers in skipped.items()]
    remarks += [f"For comparison, {it.algorithm.title}: {wording.in_one_line(it, it)}" for it in entry.others]
    facts = {
        "Body site": Site(outcome.facts.part, outcome.facts.side).words,
        "Taken on": day_in_words(outcome.facts.taken),
        "Analyzed by": outcome.algorithm.title,
    }
    items = [
        *sr_text.citing(source, [*absences, *_statements(outcome, outcome)]),
        *sr_text.comments(remarks),
        *(sr_text.text(codes.private(name), words) for name, words in facts.items() if words),
    ]
    return sr_text.section(codes.private(source.name.capitalize()), [*items, *frames])


def _statements(conclusion: Conclusion, outcome: Outcome) -> Iterator[ContentItem]:
    declaration = outcome.declaration
    if not conclusion.succeeded:
        reason = without_folders(str(conclusion.reason))
        yield sr_text.text(standard.DCM.Finding, f"Could not be analyzed, because: {reason}")
    for finding in conclusion.findings:
        value = codes.finding_value(finding.name, finding.value, declaration)
        words = in_prose(finding, outcome.burn_stated)
        if words != finding.value or finding.value not in declaration.codes:
            value = value._replace(meaning=long_string(words))
        yield sr_text.coded(codes.concept(finding.name, declaration), value)
        if outcome.review and finding.name in outcome.review.changed:
            yield from sr_text.comments([f"{finding.name} is the reviewer's judgement, and has no score."])
    for it in conclusion.measurements:
        yield sr_text.number(codes.concept(it.name, declaration), it.value, codes.unit(it.unit))
    yield from sr_text.comments(conclusion.notes)
    for finding in conclusion.findings:
        scores = [
            sr_text.number(codes.concept(value, declaration), round(score, 4), codes.SCORE)
            for value, score in finding.scores.items()
        ]
        if scores:
            yield sr_text.section(codes.private(long_string(f"Scores: {finding.name}")), scores)
