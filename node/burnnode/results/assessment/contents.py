"""What a signed assessment's documents are to say."""

from pathlib import Path

from pydantic import BaseModel

from burnnode.burn.assessment import Assessment
from burnnode.dicom.site import Site
from burnnode.outcome import Outcome


class CitedPhoto(BaseModel):
    """The image in the file `source`, with the result that stands for it. `segs` hold its outlines."""

    source: Path
    site: Site = Site()
    taken: str = ""
    """YYYYMMDD, and perhaps the time."""
    outcome: Outcome
    segs: list[Path] = []
    frame: int | None = None
    """Of a multi-frame object, the frame that `segs` are of."""


class AssessmentContents(BaseModel):
    """The photos may be of any of the patient's studies."""

    assessment: Assessment
    header: Path
    """The DICOM file whose patient and study attributes the documents take."""
    birth_date: str = ""
    """The one that the age is from. The page shows it, whatever that header says."""
    signer: str
    signed_at: float
    photos: list[CitedPhoto] = []
    airway_signer: str | None = None
    predecessors: list[Path] = []
    """The structured reports of the assessments that this one supersedes."""
