"""A study's two reports: its outlines, and in words what stands for each image and what was taken back."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from highdicom.sr import ContentItem
from pydicom.sr.codedict import codes as standard

from burnnode.dicom import codes, sr, sr_text
from burnnode.dicom.provenance import NODE, Provenance, Series, long_string, save
from burnnode.dicom.source import Source
from burnnode.dicom.sr_outline import Outlined, read_outlines, write_outlines
from burnnode.results import wording
from burnnode.results.contents import Contents, Notice
from burnnode.results.details import Details
from burnnode.results.opening import names_of, opening_lines


def write_report(contents: Contents, path: Path, key: str, predecessors: Sequence[Path] = ()) -> None:
    """It is verified only if a person has signed every result in it."""
    sources = {entry.source: Source.read(entry.source) for entry in contents.entries}
    outcomes = [entry.outcome for entry in contents.entries]
    makers = list({it.algorithm.model_dump_json(): Provenance(it.algorithm, key) for it in outcomes}.values())
    names = names_of(contents, sources)
    details = Details(contents, sources, names)
    lines = [
        sr_text.text(codes.private(long_string(name)), it) for name, it in opening_lines(contents, names)
    ]
    sections = [sr_text.section(standard.DCM.Summary, lines)] if lines else []
    sections += [_withdrawals(contents.notices)] if contents.notices else []
    cautions = [*_cautions(contents), *details.notes.shared()]
    sections.append(sr_text.section(codes.private("Limits of use"), sr_text.comments(cautions)))
    sections += details.sections()
    sections += [sr_text.section(codes.private("Analyzer"), sr.algorithm_identification(it)) for it in makers]

    reviews = contents.reviews if contents.is_verified else []
    provenance = Provenance(outcomes[0].algorithm if outcomes else NODE, key, next(iter(reviews), None))
    title = "revised report" if predecessors and not reviews else "report"
    instance = provenance.new_instance(Series.REPORT, f"{title} ({codes.RESEARCH_USE.lower()})")
    instance["contributing_equipment"] += [maker.equipment for maker in makers[1:]]
    cited = list(sources.values()) or [Source.read(contents.notices[0].source)]
    report = sr.document(sr_text.root(sections), cited, reviews, predecessors, **instance)
    if not sources:
        del report.CurrentRequestedProcedureEvidenceSequence  # it has no result, and so cites no image
    save(report, Source.read(contents.header) if contents.header else cited[-1], path)


def write_outline_report(contents: Contents, path: Path, key: str, predecessors: Sequence[Path] = ()) -> None:
    """From each result's own outline files, so that no photo or mask is decoded again."""
    outlined = []
    for entry in contents.entries:
        source, outcome = Source.read(entry.source), entry.outcome
        provenance = Provenance(outcome.algorithm, key, outcome.review, outcome.declaration)
        for frame, regions in map(read_outlines, entry.outlines):
            outlined.append(Outlined(replace(source, frame=frame), regions, provenance))
    header = Source.read(contents.header) if contents.header else outlined[-1].source
    write_outlines(outlined, header, "revised outlines" if predecessors else "outlines", path, predecessors)


def _cautions(contents: Contents) -> list[str]:
    cautions = [f"{codes.RESEARCH_USE}. {wording.NOT_FOR_CARE}"]
    if contents.left_out:
        cautions.append(f"Images left out because the node's copy is damaged: {contents.left_out}.")
    cautions += [caution for entry in contents.entries for caution in wording.cautions_of(entry.outcome)]
    return list(dict.fromkeys(cautions))


def _withdrawals(notices: Sequence[Notice]) -> ContentItem:
    sentences = [
        f"The results for {it.image} are withdrawn and must not be used. Reason: {it.reason}"
        for it in notices
    ]
    return sr_text.section(codes.private("Withdrawn"), sr_text.comments(sentences))
