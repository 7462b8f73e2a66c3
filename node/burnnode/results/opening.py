"""The lines that open a text report: one for each photo, and one for a bronchoscopy."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from burnnode.api import BURN, BURN_DEPTH, INDETERMINATE, WOUND, Finding
from burnnode.burn.airway import ais_words
from burnnode.burn.depths import NO_ZONE_AREA, Depth, in_prose
from burnnode.dicom.codes import area_name
from burnnode.dicom.days import day_in_words
from burnnode.dicom.site import Site
from burnnode.dicom.source import Source
from burnnode.measure.shapes import PIXELS
from burnnode.outcome import Conclusion, FrameOutcome, Outcome
from burnnode.results import wording
from burnnode.results.contents import Contents

BRONCHOSCOPY = "Bronchoscopy"

_ZONES = [depth.label for depth in Depth]


def names_of(contents: Contents, sources: Mapping[Path, Source]) -> dict[Path, str]:
    """What a reader calls each image: its site, with as much more as tells it from the other photos."""
    photos = {it.source: it.outcome.facts for it in contents.entries if it.outcome.kind == "photo"}
    sites = {path: Site(facts.part, facts.side) for path, facts in photos.items()}
    counts = Counter(sites.values())
    names = {
        path: site.words if site.words and counts[site] == 1 else sources[path].title(site)
        for path, site in sites.items()
    }
    days = {path: day for path, facts in photos.items() if (day := day_in_words(facts.taken))}
    if len(set(days.values())) > 1:
        names |= {path: f"{names[path]}, {day}" for path, day in days.items()}
    return {it.source: names.get(it.source, BRONCHOSCOPY) for it in contents.entries}


def opening_lines(contents: Contents, names: Mapping[Path, str]) -> list[tuple[str, str]]:
    """Each as a name and what is said of it."""
    photos: defaultdict[Path, list[Outcome]] = defaultdict(list)
    airway: list[Outcome] = []
    for entry in contents.entries:
        (photos[entry.source] if entry.outcome.kind == "photo" else airway).append(entry.outcome)
    lines = [(names[path], _photo(outcomes)) for path, outcomes in photos.items()]
    if graded := contents.airway:
        analyzed = {it.source for it in contents.entries if it.outcome.succeeded}
        later = analyzed - {*photos, *graded.sources}
        said = f"inhalation injury {ais_words(graded.grade)}; {wording.signed_by(graded.review)}"
        return [*lines, (BRONCHOSCOPY, said + ("; more images have come since" if later else ""))]
    return [*lines, (BRONCHOSCOPY, _airway(airway, contents.summaries))] if airway else lines


def _photo(outcomes: Sequence[Outcome]) -> str:
    """A photo has several if it was analyzed for several subjects, or if some of its frames are signed."""
    said = ["; ".join([*_result(it), wording.signed_by(it.review)]) for it in outcomes if it.succeeded]
    return " | ".join(said) or wording.NOT_ANALYZED


def _result(outcome: Outcome) -> Iterator[str]:
    if len(outcome.frames) != 1:
        outlined = sum(bool(frame.outlined) for frame in outcome.frames)
        yield f"{len(outcome.frames)} frames, {outlined} with an outline"
        yield from (_finding(it, outcome) for it in outcome.findings)
        return
    [frame] = outcome.frames
    if frame.number:
        yield f"frame {frame.number}"
    zones = [label for label in frame.outlined if label in _ZONES]
    yield from _areas(frame, [label for label in frame.outlined if label not in zones], outcome)
    if zones:
        yield ", ".join(f"{label.lower()} {_area(frame, label)}".strip() for label in zones)
        rest = [it for it in frame.measurements if it.name == NO_ZONE_AREA]
        yield from (f"{'the rest' if it.unit == PIXELS else wording.quantity(it)} in no zone" for it in rest)
    findings = outcome.stated_for(frame).findings
    yield from (_finding(it, outcome) for it in findings if not (zones and it.name == BURN_DEPTH))


def _areas(frame: FrameOutcome, labels: Sequence[str], outcome: Outcome) -> Iterator[str]:
    if outcome.subject == BURN:
        labels = [label for label in labels if label in (BURN, WOUND)]
        if not labels:
            yield "no burn" if outcome.review else "nothing outlined (a burn is not excluded)"
    elif frame.status == "no-finding":
        yield "nothing outlined"
    for label in labels:
        area = _area(frame, label) or "area unknown (no scale)"
        yield area if label == BURN else f"{label.lower()} {area}"


def _area(frame: FrameOutcome, label: str) -> str:
    """Empty without a scale, as a count of pixels tells a reader nothing."""
    area = next(it for it in frame.measurements if it.name == area_name(label))
    return "" if area.unit == PIXELS else wording.quantity(area)


def _finding(finding: Finding, outcome: Outcome) -> str:
    words = in_prose(finding, outcome.burn_stated)
    if finding.name != BURN_DEPTH:
        words = f"{finding.name[0].lower()}{finding.name[1:]} {words}"
    else:
        words = f"depth {words}" if words == INDETERMINATE else words.replace("-", " ")
    return words + wording.attribution(finding, outcome)


def _airway(outcomes: Sequence[Outcome], summaries: Mapping[str, Conclusion]) -> str:
    """A person's grade outranks the analyzer's conclusion, and that its grade for any one image."""
    analyzed = [it for it in outcomes if it.succeeded]
    graded: list[tuple[Conclusion, Outcome]] = [(it, it) for it in analyzed if it.review and it.findings]
    graded = graded or [(summaries.get(it.algorithm.name, it), it) for it in analyzed if not it.review]
    said = [
        "; ".join([*(_finding(it, outcome) for it in conclusion.findings), wording.signed_by(outcome.review)])
        for conclusion, outcome in graded
        if conclusion.findings
    ]
    return " | ".join(dict.fromkeys(said)) or ("not graded" if analyzed else wording.NOT_ANALYZED)
