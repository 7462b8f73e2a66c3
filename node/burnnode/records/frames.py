"""One frame of a revision, with its files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from burnnode.api import BURN, Finding, Mask
from burnnode.burn.cause import LABELS
from burnnode.dicom.attributes import whole_number
from burnnode.dicom.header import read_header
from burnnode.dicom.seg import read_all_masks
from burnnode.outcome import FrameOutcome, Role
from burnnode.results.measuring import wound_cm2
from burnnode.results.painting import on_grid, read_regions
from burnnode.store.files import Files
from burnnode.store.tables import ResultFile, Revision


@dataclass(frozen=True)
class FrameResult:
    revision: Revision
    frame: int | None

    @classmethod
    def of(cls, revision: Revision) -> FrameResult:
        """A review's own frame, or an analyzer's result on the whole image."""
        return cls(revision, revision.frame)

    @property
    def outcome(self) -> FrameOutcome | None:
        return self.revision.outcome.frame(self.frame)

    @property
    def can_be_reviewed(self) -> bool:
        return self.outcome is not None and self.outcome.succeeded

    @property
    def findings(self) -> list[Finding]:
        return self.revision.outcome.stated_for(self.outcome).findings if self.outcome else []

    @property
    def signed_findings(self) -> list[Finding]:
        """Those that a reviewer chose or confirmed. No other is a person's label."""
        outcome = self.revision.outcome
        return [it for it in self.findings if outcome.review and not outcome.is_unconfirmed(it)]

    @property
    def outlined(self) -> list[str]:
        return self.outcome.outlined if self.outcome else []

    @property
    def wound_label(self) -> str | None:
        return next((label for label in LABELS if label in self.outlined), None)

    @property
    def is_burn_free(self) -> bool:
        """Only a reviewer can say so."""
        return bool(self.revision.reviewer) and self.revision.subject == BURN and not self.wound_label

    @property
    def area_cm2(self) -> float | None:
        """Of the burn or wound."""
        if self.is_burn_free:
            return 0.0
        return wound_cm2(self.outcome) if self.outcome else None

    def files(self, *roles: Role) -> list[ResultFile]:
        return [it for it in self.revision.files if it.role in roles and it.frame == self.frame]

    def paths(self, files: Files, role: Role) -> list[Path]:
        return [files.checked(file.digest) for file in self.files(role)]

    def shape(self, files: Files) -> tuple[int, int]:
        header = read_header(files.checked(self.revision.version.digest))
        return whole_number(header, "Rows"), whole_number(header, "Columns")

    def regions(self, files: Files) -> NDArray[Any]:
        """Each pixel's cluster number, on the image's grid."""
        return on_grid(read_regions(self.paths(files, Role.REGIONS)[0]), self.shape(files))

    def masks(self, files: Files) -> dict[str, Mask]:
        return read_all_masks(self.paths(files, Role.SEG))
