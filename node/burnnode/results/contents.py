"""What a report is to say."""

from pathlib import Path

from pydantic import BaseModel

from burnnode.outcome import Conclusion, Outcome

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


class Contents(BaseModel):
    """All of one study and one patient. `summaries` are analyzers' conclusions from several images."""

    entries: list[Entry] = []
    notices: list[Notice] = []
    header: Path | None = None
    """The file whose patient and study attributes the report takes, if not the last entry's."""
    left_out: int = 0
    """How many images have no entry because their stored files are damaged."""
    summaries: dict[str, Conclusion] = {}

    @property
    def is_verified(self) -> bool:
        return bool(self.entries) and all(entry.outcome.review for entry in self.entries)
