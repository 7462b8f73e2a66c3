"""From what an analyzer or a reviewer says of a frame to its figures, pictures and DICOM objects."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from burnnode.api import BURN, Image, Result
from burnnode.burn.body_surface import Body
from burnnode.burn.cause import LABELS, subject_of
from burnnode.dicom.days import time_taken
from burnnode.dicom.site import Site
from burnnode.dicom.source import Source
from burnnode.imaging.pixels import Frame
from burnnode.measure.marker.scale import scaled
from burnnode.outcome import Conclusion, Facts, FrameOutcome, Framing, Outcome
from burnnode.results import measuring, overlay, wording
from burnnode.results.files import ResultFiles
from burnnode.results.pictures import illustrate


def open_source(path: Path, facts: Facts | None) -> tuple[Source, Facts]:
    """The header with the record's corrections. A file that is in no record is taken at its word."""
    source = Source.read(path)
    facts = facts or Facts(**Site.of(source.header)._asdict(), taken=time_taken(source.header))
    Site(facts.part, facts.side).write_to(source.header)
    return source, facts


@dataclass
class Builder:
    """`shelve` holds each frame's pictures back, until it is known which are the key frames."""

    files: ResultFiles
    framing: Framing
    facts: Facts
    body: Body
    shelve: bool = False
    frames: list[FrameOutcome] = field(default_factory=list)

    def add(self, frame: Frame, judge: Callable[[Image], Result]) -> None:
        """`judge` is given the image with its scale. What it raises is passed on."""
        image, scale_problem = scaled(frame.image)
        photo = overlay.fitted(image.pixels, aspect=frame.aspect)  # first, as a plugin may draw on them
        result = judge(image)
        subject = subject_of(self.framing.subject, [segment.label for segment in result.segments])
        self.framing = self.framing.model_copy(update={"subject": subject})
        review = self.framing.review
        zones = review.zones if review else []
        outcome = measuring.measured(result, frame.number, image.scale, self.body, scale_problem, zones)
        if review:
            outcome.notes[:0] = wording.review_notes(review)
            if subject == BURN and set(LABELS).isdisjoint(outcome.outlined):
                outcome.measurements.insert(len(outcome.outlined), measuring.no_burn(image.scale))
        self.frames.append(outcome)

        if outcome.scale_source:
            photo = overlay.with_scale(photo, image)
        found = [segment for segment in result.segments if segment.label in outcome.outlined]
        title = replace(self.files.source, frame=frame.number).title(Site.of(self.files.source.header))
        signature = self.files.provenance.signature
        drawn = illustrate(
            photo, replace(result, segments=found), outcome, image.scale, self.framing, title, signature
        )
        (self.files.shelve_pictures if self.shelve else self.files.write_pictures)(frame.number, drawn)
        if found:
            self.files.write_masks(frame.number, found, image.scale)
        if result.regions:
            self.files.write_regions(frame.number, result.regions)

    def outcome(self, conclusion: Conclusion, frames: Sequence[FrameOutcome]) -> Outcome:
        provenance = self.files.provenance
        return Outcome(
            **dict(conclusion),
            **dict(self.framing),
            algorithm=provenance.algorithm,
            declaration=provenance.declaration,
            facts=self.facts,
            frames=list(frames),
            files=self.files.written,
        )
