"""The text report's details: the analyzers' conclusions, and a section for each result on an image."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from highdicom.sr import ContentItem
from pydicom.sr.codedict import codes as standard
from pydicom.sr.coding import Code

from burnnode.api import Declaration, Finding
from burnnode.burn.airway import AIS, ais_words
from burnnode.burn.depths import in_prose
from burnnode.dicom import codes, sr_text
from burnnode.dicom.days import day_in_words
from burnnode.dicom.provenance import long_string
from burnnode.dicom.site import Site
from burnnode.dicom.source import Source
from burnnode.outcome import Conclusion, FrameOutcome, Outcome, without_folders
from burnnode.results import wording
from burnnode.results.contents import Contents, Entry
from burnnode.results.notes import Notes, Place
from burnnode.results.opening import BRONCHOSCOPY

UNCONFIRMED = codes.private("Stated by the analyzer, not confirmed by the reviewer")
CONCLUSIONS = standard.DCM.Conclusions


class Details:
    """The sections leave out `notes.shared()`. `names` are what the report's opening calls the images."""

    def __init__(self, contents: Contents, sources: Mapping[Path, Source], names: Mapping[Path, str]) -> None:
        self._contents, self._sources = contents, sources
        said = []
        for analyzer, summary in contents.summaries.items():
            is_airway = self._outcomes_of(analyzer)[0].kind != "photo"
            said.append((Place(BRONCHOSCOPY if is_airway else CONCLUSIONS.meaning), summary.notes))
        for entry in contents.entries:
            name, outcome, source = names[entry.source], entry.outcome, self._source_of(entry)
            is_still = outcome.kind != "photo" and len(contents.entries) > 1
            parts: list[tuple[str, Conclusion]] = [(source.name if is_still else "", outcome)]
            parts += [(replace(source, frame=it.number).name, it) for it in _further_frames(outcome, source)]
            for part, it in parts:
                said.append((Place(name, part), [*_absence(it, outcome, source), *_notes(it, outcome)]))
        self.notes = Notes(said)

    def sections(self) -> list[ContentItem]:
        conclusions = [self._conclusions(*it) for it in self._contents.summaries.items()]
        return [
            *filter(None, [self._airway_grade(), *conclusions]),
            *map(self._image, self._contents.entries),
        ]

    def _airway_grade(self) -> ContentItem | None:
        if not (graded := self._contents.airway):
            return None
        grade = sr_text.coded(codes.private("AIS grade"), codes.private(ais_words(graded.grade)))
        meaning = f"At bronchoscopy: {AIS[graded.grade].at_bronchoscopy}. This outranks any analyzer's grade."
        return sr_text.section(codes.private("Clinician's grade"), [grade, *sr_text.comments([meaning])])

    def _outcomes_of(self, analyzer: str) -> list[Outcome]:
        return [it.outcome for it in self._contents.entries if it.outcome.algorithm.name == analyzer]

    def _source_of(self, entry: Entry) -> Source:
        """A review vouches for one frame alone, and so treats that as an image by itself."""
        outcome = entry.outcome
        return replace(
            self._sources[entry.source], frame=outcome.frames[0].number if outcome.review else None
        )

    def _conclusions(self, analyzer: str, summary: Conclusion) -> ContentItem | None:
        outcomes = self._outcomes_of(analyzer)
        unsigned = next(it for it in outcomes if not it.review)
        items = list(_statements(summary, unsigned, self.notes.own(summary.notes)))
        if items and any(it.review for it in outcomes):
            items += sr_text.comments(
                ["This is the analyzer's conclusion. A signed-off result below outranks it."]
            )
        return sr_text.section(CONCLUSIONS, items) if items else None

    def _image(self, entry: Entry) -> ContentItem:
        outcome, source = entry.outcome, self._source_of(entry)

        def stated(conclusion: Conclusion) -> list[ContentItem]:
            absence = self.notes.own(_absence(conclusion, outcome, source))
            return [
                *(sr_text.text(standard.DCM.Finding, it) for it in absence),
                *_statements(conclusion, outcome, self.notes.own(_notes(conclusion, outcome))),
            ]

        is_summed_up = outcome.algorithm.name in self._contents.summaries
        frames = [
            sr_text.section(
                codes.private(f"Frame {frame.number}"),
                sr_text.citing(replace(source, frame=frame.number), items),
            )
            for frame in _further_frames(outcome, source)
            # Once the analyzer has summed a clip up, the bare figures that it went by would only bury that.
            if (frame.findings or frame.outlined or not is_summed_up) and (items := stated(frame))
        ]
        remarks = [
            *(wording.review_notes(outcome.review) if outcome.review else []),
            *_skipped(outcome, source),
            *(f"For comparison, {it.algorithm.title}: {wording.in_one_line(it, it)}" for it in entry.others),
        ]
        facts = {"Taken on": day_in_words(outcome.facts.taken), "Analyzed by": outcome.algorithm.title}
        items = [
            *stated(outcome),
            *sr_text.comments(remarks),
            *(sr_text.text(codes.private(name), words) for name, words in facts.items() if words),
        ]
        title = long_string(source.title(Site(outcome.facts.part, outcome.facts.side)))
        return sr_text.section(codes.private(title), [*sr_text.citing(source, items), *frames])


def _further_frames(outcome: Outcome, source: Source) -> list[FrameOutcome]:
    return [it for it in outcome.frames if it.number != source.frame and it.status != "refused"]


def _skipped(outcome: Outcome, source: Source) -> list[str]:
    numbers = defaultdict(list)
    for frame in outcome.frames:
        if frame.number != source.frame and frame.status == "refused":
            numbers[without_folders(str(frame.reason))].append(str(frame.number))
    return [f"Frames skipped ({why}): {', '.join(skipped)}" for why, skipped in numbers.items()]


def _absence(conclusion: Conclusion, outcome: Outcome, source: Source) -> list[str]:
    frame = conclusion if isinstance(conclusion, FrameOutcome) else outcome.frame(source.frame)
    return wording.nothing_found(frame, outcome) if frame else []


def _notes(conclusion: Conclusion, outcome: Outcome) -> list[str]:
    """Without the reviewer's own, which stay with the result whoever else has said the same."""
    reviewers = wording.review_notes(outcome.review) if outcome.review else []
    return [note for note in conclusion.notes if note not in reviewers]


def _statements(conclusion: Conclusion, outcome: Outcome, notes: list[str]) -> Iterator[ContentItem]:
    declaration = outcome.declaration
    if not conclusion.succeeded:
        reason = without_folders(str(conclusion.reason))
        yield sr_text.text(standard.DCM.Finding, f"Could not be analyzed, because: {reason}")
    yield from (_finding(it, outcome) for it in conclusion.findings if not outcome.is_unconfirmed(it))
    for it in conclusion.measurements:
        yield sr_text.number(codes.concept(it.name, declaration), it.value, codes.unit(it.unit))
    yield from sr_text.comments(notes)
    if unconfirmed := [_finding(it, outcome) for it in conclusion.findings if outcome.is_unconfirmed(it)]:
        yield sr_text.section(UNCONFIRMED, unconfirmed)
    for finding in conclusion.findings:
        scores = [
            sr_text.number(_value(finding.name, value, declaration), round(score, 4), codes.SCORE)
            for value, score in finding.scores.items()
        ]
        if scores:
            yield sr_text.section(codes.private(long_string(f"Scores: {finding.name}")), scores)


def _finding(finding: Finding, outcome: Outcome) -> ContentItem:
    value = _value(finding.name, finding.value, outcome.declaration)
    if (words := in_prose(finding, outcome.burn_stated)) != finding.value:
        value = value._replace(meaning=long_string(words))
    return sr_text.coded(codes.concept(finding.name, outcome.declaration), value)


def _value(name: str, value: str, declaration: Declaration) -> Code:
    """A depth keeps the words that the overlay and the console have for it."""
    code = codes.finding_value(name, value, declaration)
    return code if value in declaration.codes else code._replace(meaning=value)
