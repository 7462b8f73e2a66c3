"""From what an analyzer or a reviewer says of a frame to its figures, pictures and DICOM objects."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from burnnode.api import Image, Result
from burnnode.burn.body_surface import Body
from burnnode.dicom.days import time_taken
from burnnode.dicom.site import Site
from burnnode.dicom.source import Source
from burnnode.imaging.pixels import Frame
from burnnode.measure.shapes import scale_within
from burnnode.outcome import Conclusion, Facts, FrameOutcome, Framing, Outcome
from burnnode.results.files import ResultFiles
from burnnode.results.judging import judge_frame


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
        """See `judge_frame`."""
        judged = judge_frame(frame, judge, self.framing, self.body)
        self.framing, result = judged.framing, judged.result
        self.frames.append(judged.outcome)
        title = replace(self.files.source, frame=frame.number).title(Site.of(self.files.source.header))
        drawn = judged.pictures(title, self.files.provenance.signature)
        (self.files.shelve_pictures if self.shelve else self.files.write_pictures)(frame.number, drawn)
        if result.segments:
            is_zoned = self.framing.review and self.framing.review.zones
            scale = scale_within(result.segments[0].mask, judged.scale) if is_zoned else judged.scale
            self.files.write_masks(frame.number, result.segments, scale)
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
