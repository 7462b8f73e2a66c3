"""What a report is to say."""

from pathlib import Path

from pydantic import BaseModel

from burnnode.outcome import Conclusion, Outcome, Review

REPORT_FILE = "report.dcm"


class Entry(BaseModel):
    """One result on the image in the file `source`. `others` are other analyzers' on the same subject."""

    source: Path
    outcome: Outcome
    others: list[Outcome] = []
    outlines: list[Path] = []
    """For the outline report: the result's own outline files."""


class Notice(BaseModel):
    """An image whose earlier results are withdrawn. The file `source` names its patient and study."""

    source: Path
    image: str
    reason: str


class AirwayGrading(BaseModel):
    """A clinician's AIS grade for the examination whose images are the files `sources`."""

    grade: int
    review: Review
    sources: list[Path]


class Contents(BaseModel):
    """All of one study and one patient. `summaries` are analyzers' conclusions from several images."""

    entries: list[Entry] = []
    notices: list[Notice] = []
    header: Path | None = None
    """The file whose patient and study attributes the report takes, if not the last entry's."""
    left_out: int = 0
    """How many images have no entry because their stored files are damaged."""
    summaries: dict[str, Conclusion] = {}
    airway: AirwayGrading | None = None

    @property
    def is_verified(self) -> bool:
        return bool(self.entries) and all(map(self._is_vouched_for, self.entries))

    @property
    def reviews(self) -> list[Review]:
        signed = [*(entry.outcome for entry in self.entries), self.airway]
        return [it.review for it in signed if it and it.review]

    def _is_vouched_for(self, entry: Entry) -> bool:
        """A clinician's grade covers key frames, but not a model's own grade beside it."""
        is_graded = self.airway is not None and entry.source in self.airway.sources
        return bool(entry.outcome.review) or (
            is_graded and not any(it.findings for it in entry.outcome.frames)
        )
